//===- Bytecode.cpp - Reading bytecode that may nest too deep -------------===//

#include "Import/Bytecode/Bytecode.h"

#include "Import/Bytecode/Vhlo/Artifact.h"
#include "Import/Diagnostics.h"
#include "Import/Source.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace mlir::topt;

namespace {

/// Tells whether IR nests within a number of levels, and recurses no further.
class DepthGauge {
public:
  bool fits(Operation *op, unsigned levels) {
    Attribute properties = op->getPropertiesAsAttribute();
    if (!fits(Attribute(op->getLoc())) ||
        !fits(Attribute(op->getRawDictionaryAttrs())) ||
        (properties && !fits(properties)) || !fits(op->getResultTypes()))
      return false;
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (levels == 0 || !fits(block.getArgumentTypes()) ||
            !llvm::all_of(block,
                          [&](Operation &in) { return fits(&in, levels - 1); }))
          return false;
    return true;
  }

private:
  bool fits(Attribute attribute) {
    return measure(attribute, 0) <= maxBracketDepth;
  }
  bool fits(TypeRange types) {
    return llvm::all_of(
        types, [&](Type type) { return measure(type, 0) <= maxBracketDepth; });
  }

  /// The height of an attribute or type that lies `depth` inside another.
  template <typename Element>
  unsigned measure(Element element, unsigned depth) {
    if (depth > maxBracketDepth)
      return depth;
    auto [known, isNew] = heights.try_emplace(element.getAsOpaquePointer());
    if (!isNew)
      return known->second;
    unsigned height = 0;
    auto include = [&](auto part) {
      height = std::max(height, 1 + measure(part, depth + 1));
    };
    element.walkImmediateSubElements(include, include);
    return heights[element.getAsOpaquePointer()] = height;
  }

  DenseMap<const void *, unsigned> heights;
};

} // namespace

/// Gives no module if the bytecode cannot be read, and fails if it is too deep.
static FailureOr<OwningOpRef<ModuleOp>>
readUnverified(const llvm::SourceMgr &sources, MLIRContext *context) {
  // The depth shows only after reading, and both reading and destroying
  // recurse.
  FailureOr<OwningOpRef<ModuleOp>> result;
  llvm::thread reader(std::optional(kBytecodeStackBytes), [&] {
    OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
        sources, ParserConfig(context, /*verifyAfterParse=*/false));
    if (!module || DepthGauge().fits(*module, maxBracketDepth)) {
      result = std::move(module);
      return;
    }
    StringRef name = sources.getMemoryBuffer(1)->getBufferIdentifier();
    emitError(FileLineColLoc::get(context, name, 1, 1),
              "regions or attributes nest more than ")
        << maxBracketDepth << " deep";
  });
  reader.join();
  return result;
}

OwningOpRef<ModuleOp> topt::parseBytecode(const llvm::SourceMgr &sources,
                                          MLIRContext *context) {
  if (llvm::MemoryBufferRef source = *sources.getMemoryBuffer(1);
      isPortableArtifact(source))
    return readPortableArtifact(source, context);
  FailureOr<OwningOpRef<ModuleOp>> module = readUnverified(sources, context);
  if (failed(module) || !*module || failed(verify(**module)))
    return nullptr;
  return std::move(*module);
}

llvm::Error topt::checkBytecodeDepth(llvm::MemoryBufferRef bytecode,
                                     const DialectRegistry &registry) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(bytecode),
                             SMLoc());
  DiagnosticCollector diagnostics(context, sources);
  return failed(readUnverified(sources, &context)) ? diagnostics.takeError()
                                                   : llvm::Error::success();
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
topt::transcodeArtifact(llvm::MemoryBufferRef artifact,
                        const DialectRegistry &registry) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(artifact, false),
                             SMLoc());
  DiagnosticCollector diagnostics(context, sources);
  OwningOpRef<ModuleOp> module = readPortableArtifact(artifact, &context);
  std::string bytecode;
  llvm::raw_string_ostream os(bytecode);
  if (!module || failed(writeBytecodeToFile(*module, os)))
    return diagnostics.takeError();
  return llvm::MemoryBuffer::getMemBufferCopy(bytecode,
                                              artifact.getBufferIdentifier());
}
