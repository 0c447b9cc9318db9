//===- PlainTypes.cpp - Futures and buffers become values -----------------===//

#include "Import/Functions.h"

#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;
using namespace mlir::topt;

static bool startsFuture(Operation *op) {
  if (op->getName().getStringRef() != "stablehlo.async_start" ||
      op->getNumResults() != 1 || op->getNumRegions() != 1)
    return false;
  Type type = op->getResult(0).getType();
  return isa<OpaqueType>(type) ||
         type.getDialect().getNamespace() == "stablehlo";
}

static bool makesBuffer(Operation *op) {
  if (op->getName().getStringRef() != "stablehlo.custom_call")
    return false;
  auto target = op->getAttrOfType<StringAttr>("call_target_name");
  return target && (target == "Pin" || target == "CreateBuffer");
}

void topt::makeTypesPlain(ModuleOp module) {
  DenseMap<Type, Type> futures;
  bool hasBuffers = false;
  module.walk([&](Operation *op) {
    hasBuffers |= makesBuffer(op);
    if (!startsFuture(op))
      return;
    TypeRange parts = op->getRegion(0).front().back().getOperandTypes();
    futures[op->getResult(0).getType()] =
        TupleType::get(op->getContext(), parts);
  });
  if (futures.empty() && !hasBuffers)
    return;

  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [&](Type type) -> AttrTypeReplacer::ReplaceFnResult<Type> {
        if (Type parts = futures.lookup(type))
          return {{parts, WalkResult::skip()}};
        // A buffer has one use, and an op that writes it gives a new one.
        if (auto buffer = dyn_cast<MemRefType>(type); buffer && hasBuffers)
          return {{RankedTensorType::get(buffer.getShape(),
                                         buffer.getElementType()),
                   WalkResult::skip()}};
        return std::nullopt;
      });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}
