//===- Dialect.cpp - The topt dialect -------------------------------------===//

#include "Dialect/Topt/Version.h"
#include "TensorOpt/Dialect/Ops.h"

#include "mlir/Transforms/InliningUtils.h"

#include "TensorOpt/Dialect/Dialect.cpp.inc"
#include "TensorOpt/Dialect/Enums.cpp.inc"

namespace mlir::topt {
namespace {

struct Inlining : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Region *, Region *source, bool,
                       IRMapping &) const final {
    return source->hasOneBlock();
  }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

struct Bytecode : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(BytecodeVersion);
  }
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version <= BytecodeVersion)
      return std::make_unique<StoredVersion>(version);
    reader.emitError("the file has version ")
        << version << " of the topt dialect, but this release reads only up to "
        << BytecodeVersion;
    return nullptr;
  }
};

} // namespace

uint64_t getStoredVersion(DialectBytecodeReader &reader) {
  FailureOr<const DialectVersion *> version =
      reader.getDialectVersion<ToptDialect>();
  return succeeded(version)
             ? static_cast<const StoredVersion *>(*version)->number
             : 0;
}

void ToptDialect::initialize() {
  registerElementwiseOps();
  registerShapeOps();
  registerIndexingOps();
  registerDynamicOps();
  registerReductionOps();
  registerLinearAlgebraOps();
  registerControlFlowOps();
  addInterfaces<Bytecode, Inlining>();
}

Operation *ToptDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location location) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, location, elements);
}

} // namespace mlir::topt
