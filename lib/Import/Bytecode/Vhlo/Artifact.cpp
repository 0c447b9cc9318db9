//===- Artifact.cpp - Reading StableHLO's portable artifacts --------------===//

#include "Import/Bytecode/Vhlo/Artifact.h"

#include "Import/Bytecode/Vhlo/Ops.h"
#include "Import/Bytecode/Vhlo/Respell.h"
#include "Import/OpNames.h"
#include "Import/Source.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::topt::vhlo {
namespace {

/// What one of the file's op names stands for.
struct OpKind {
  OperationName name;
  /// Nothing for an op that is in no table.
  std::optional<SmallVector<StringRef>> properties;
  /// Empty unless it is VHLO's.
  StringRef mnemonic;
};

/// Builds the ops of a file, as StableHLO's.
class OpReader {
public:
  OpReader(Container &container, Location fileLoc)
      : container(container), context(fileLoc.getContext()),
        decoder(container, context), kinds(container.opNames.size()),
        valuesLeft(container.ops.size()), fileLoc(fileLoc), lastLoc(fileLoc) {}

  OwningOpRef<ModuleOp> readModule();

private:
  /// Null after a problem.
  const OpKind *getKind(Cursor &in, uint64_t index);
  void readProperties(Cursor &in, const OpKind &kind, NamedAttrList &into);
  void readOp(Cursor &in, Block &block, bool isInFunction);
  void readRegions(Cursor &in, OperationState &state);
  void readRegion(Cursor &in, Region &region, bool isFunction);
  void readBlock(Cursor &in, Block &block, bool isFunction);
  void skipUseOrders(Cursor &in, size_t numValues);
  void define(Cursor &in, ValueRange defined);

  Container &container;
  MLIRContext *context;
  Decoder decoder;
  std::vector<std::optional<OpKind>> kinds;
  /// By number, those of the open regions since the last isolated one. One that
  /// is still to be defined is null.
  std::vector<Value> values;
  size_t nextValue = 0;
  /// Each takes a byte, so damaged counts cannot ask for more than this.
  uint64_t valuesLeft;
  unsigned depth = 0;
  Location fileLoc, lastLoc;
};

} // namespace

const OpKind *OpReader::getKind(Cursor &in, uint64_t index) {
  auto [dialect, name] = in.at(container.opNames, index);
  if (!in.isSound())
    return nullptr;
  if (kinds[index])
    return &*kinds[index];

  auto properties = findProperties(dialect, name);
  std::string full = (dialect + "." + name).str();
  StringRef mnemonic;
  if (dialect == "vhlo") {
    if (!properties)
      container.refuseUnknown("the op '" + full + "'");
    mnemonic = name.rsplit('_').first;
    dialect = mnemonic == "func" || mnemonic == "call" ? "func" : "stablehlo";
    full = (dialect + "." + mnemonic).str();
  } else if (!properties && !isForeignDialect(dialect)) {
    in.refuse("'" + full +
              "' cannot be read from a portable artifact, since its dialect "
              "has no stable encoding; give the program as text");
  }
  if (!in.isSound())
    return nullptr;
  context->getOrLoadDialect(dialect);
  return &kinds[index].emplace(
      OpKind{OperationName(full, context), properties, mnemonic});
}

void OpReader::readProperties(Cursor &in, const OpKind &kind,
                              NamedAttrList &into) {
  Cursor stored = container.open(in.at(container.properties, in.number()));
  // Shardy's ops change between releases, and only say where values live.
  bool isShardy = kind.name.getDialectNamespace() == "sdy";
  if (!kind.properties) {
    if (!isShardy)
      in.refuse("'" + kind.name.getStringRef() +
                "' cannot be read from a portable artifact, since its "
                "attributes have no stable encoding; give the program as text");
    return;
  }
  for (StringRef name : *kind.properties)
    if (Attribute value = name.consume_back("?")
                              ? decoder.optionalAttribute(stored)
                              : decoder.attribute(stored))
      into.set(name, value);
  if (!isShardy)
    stored.requireEnd();
}

void OpReader::readOp(Cursor &in, Block &block, bool isInFunction) {
  namespace Mask = bytecode::OpEncodingMask;
  uint64_t nameIndex = in.number();
  uint8_t mask = in.byte();
  Location loc = decoder.location(in);
  if (in.isSound())
    lastLoc = loc;
  const OpKind *kind = getKind(in, nameIndex);
  if (!kind)
    return;

  OperationState state(loc, kind->name);
  if (kind->mnemonic == "return" && isInFunction)
    state.name = OperationName("func.return", context);
  if (mask & Mask::kHasAttrs)
    state.attributes = decoder.dictionary(in);
  if (mask & Mask::kHasProperties)
    readProperties(in, *kind, state.attributes);
  if (!kind->mnemonic.empty()) {
    for (StringRef name : *kind->properties)
      in.require(bool(state.attributes.get(name)),
                 "an op lacks its '" + name + "'");
    if (in.isSound())
      respell(kind->mnemonic, *kind->properties, state.attributes, decoder);
  }
  if (mask & Mask::kHasResults)
    in.repeat(in.number(), [&] { state.addTypes(decoder.type(in)); });
  if (mask & Mask::kHasOperands)
    in.repeat(in.number(), [&] {
      state.operands.push_back(in.at(values, in.number()));
      in.require(bool(state.operands.back()),
                 "a value is used before it is defined");
    });
  in.require(!(mask & Mask::kHasSuccessors), "an op branches to a block");
  if (mask & Mask::kHasUseListOrders)
    skipUseOrders(in, state.types.size());
  if (mask & Mask::kHasInlineRegions)
    readRegions(in, state);
  if (!in.isSound())
    return;

  // These stand between VHLO's types and other dialects', which are one here.
  if (state.name.getTypeID() == TypeID::get<UnrealizedConversionCastOp>() &&
      llvm::equal(ValueRange(state.operands).getTypes(), state.types))
    return define(in, state.operands);
  block.push_back(Operation::create(state));
  define(in, block.back().getResults());
}

void OpReader::readRegions(Cursor &in, OperationState &state) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > maxBracketDepth)
    return in.refuse("regions nest more than " + Twine(maxBracketDepth) +
                     " deep");
  auto [count, isIsolated] = in.flagged();
  bool isFunction = state.name.getStringRef() == "func.func";
  auto readAll = [&, count = count](Cursor &from) {
    from.repeat(count,
                [&] { readRegion(from, *state.addRegion(), isFunction); });
  };
  if (!isIsolated)
    return readAll(in);

  std::vector<Value> outer = std::exchange(values, {});
  if (container.has(bytecode::kLazyLoading)) {
    auto [id, contents] = container.readSection(in);
    Cursor section = container.open(contents);
    section.require(id == bytecode::Section::kIR, "a region is misplaced");
    readAll(section);
    section.requireEnd();
  } else {
    readAll(in);
  }
  values = std::move(outer);
}

void OpReader::readRegion(Cursor &in, Region &region, bool isFunction) {
  uint64_t numBlocks = in.number();
  if (numBlocks == 0)
    return;
  uint64_t numValues = in.number();
  if (!in.require(numBlocks == 1, "a region has several blocks") ||
      !in.require(numValues <= valuesLeft, "its values are miscounted"))
    return;
  valuesLeft -= numValues;
  size_t first = values.size();
  llvm::SaveAndRestore inside(nextValue, first);
  values.resize(first + numValues);
  readBlock(in, region.emplaceBlock(), isFunction);
  in.require(nextValue == values.size(), "its values are miscounted");
  values.resize(first);
}

void OpReader::readBlock(Cursor &in, Block &block, bool isFunction) {
  auto [numOps, hasArguments] = in.flagged();
  if (hasArguments) {
    in.repeat(in.number(), [&] {
      auto [index, hasLocation] =
          container.has(bytecode::kElideUnknownBlockArgLocation)
              ? in.flagged()
              : std::pair(in.number(), true);
      block.addArgument(decoder.getType(index), hasLocation
                                                    ? decoder.location(in)
                                                    : UnknownLoc::get(context));
    });
    define(in, block.getArguments());
    if (container.has(bytecode::kUseListOrdering) && in.byte())
      skipUseOrders(in, block.getNumArguments());
  }
  in.repeat(numOps, [&] { readOp(in, block, isFunction); });
}

/// The order of the uses of a value is no part of a program's meaning.
void OpReader::skipUseOrders(Cursor &in, size_t numValues) {
  in.repeat(numValues > 1 ? in.number() : 1, [&] {
    if (numValues > 1)
      in.number();
    in.repeat(in.flagged().first, [&] { in.number(); });
  });
}

void OpReader::define(Cursor &in, ValueRange defined) {
  if (in.require(defined.size() <= values.size() - nextValue,
                 "its values are miscounted"))
    for (Value value : defined)
      values[nextValue++] = value;
}

OwningOpRef<ModuleOp> OpReader::readModule() {
  Cursor in = container.open(container.ops);
  Block top;
  readBlock(in, top, /*isFunction=*/false);
  in.requireEnd();
  if (in.require(llvm::hasSingleElement(top) && isa<ModuleOp>(top.front()),
                 "it does not hold one module")) {
    auto module = cast<ModuleOp>(top.front());
    module->remove();
    return module;
  }
  InFlightDiagnostic error = emitError(fileLoc, container.problem);
  if (lastLoc != fileLoc && lastLoc->findInstanceOf<FileLineColLoc>())
    error.attachNote(lastLoc) << "the last op that was read came from here";
  return nullptr;
}

/// The artifact in the FlatBuffer that `Exported.serialize()` gives, or else
/// `file` itself.
static StringRef unwrapExport(StringRef file) {
  // What lies outside the file reads as zero.
  auto load = [&]<typename Word>(uint64_t at, Word zero) -> int64_t {
    return file.substr(at).size() < sizeof(Word)
               ? zero
               : llvm::support::endian::read<Word>(file.data() + at,
                                                   llvm::endianness::little);
  };
  constexpr int64_t kArtifactField = 13;
  int64_t table = load(0, uint32_t());
  int64_t offsets = table - load(table, int32_t());
  int64_t field = table + load(offsets + 4 + 2 * kArtifactField, uint16_t());
  int64_t vector = field + load(field, uint32_t());
  StringRef inside = file.substr(vector + 4, load(vector, uint32_t()));
  return !file.starts_with(magicNumber) && inside.starts_with(magicNumber)
             ? inside
             : file;
}

} // namespace mlir::topt::vhlo

bool mlir::topt::isPortableArtifact(llvm::MemoryBufferRef source) {
  StringRef file = vhlo::unwrapExport(source.getBuffer());
  if (!file.starts_with(vhlo::magicNumber) || hasChecksum(file))
    return false;
  // The dialect's name shows one whose producer's name is damaged.
  return file.substr(vhlo::magicNumber.size() + 1)
             .starts_with(vhlo::producerPrefix) ||
         file.contains(StringLiteral::withInnerNUL("\0vhlo\0"));
}

mlir::OwningOpRef<mlir::ModuleOp>
mlir::topt::readPortableArtifact(llvm::MemoryBufferRef source,
                                 MLIRContext *context) {
  for (StringRef dialect : {"func", "stablehlo", "sdy"})
    context->getOrLoadDialect(dialect);
  vhlo::Container container(vhlo::unwrapExport(source.getBuffer()));
  Location fileLoc =
      FileLineColLoc::get(context, source.getBufferIdentifier(), 1, 0);
  OwningOpRef<ModuleOp> module =
      vhlo::OpReader(container, fileLoc).readModule();
  return module && succeeded(verify(*module)) ? std::move(module) : nullptr;
}
