//===- CheckStructure.cpp - Checks of a program as it was parsed ----------===//

#include "Import/Functions.h"
#include "Import/Importer.h"

using namespace mlir;
using namespace mlir::topt;

static bool isStablehlo(Operation *op, ArrayRef<StringRef> mnemonics) {
  StringRef name = op->getName().getStringRef();
  return name.consume_front("stablehlo.") &&
         llvm::is_contained(mnemonics, name);
}

static bool yieldsForbiddenTuple(Operation *op) {
  return isStablehlo(op, {"map", "reduce", "reduce_window", "scatter",
                          "select_and_scatter", "sort"}) &&
         llvm::any_of(op->getRegions(), [](Region &region) {
           return llvm::any_of(region.front().back().getOperandTypes(),
                               llvm::IsaPred<TupleType>);
         });
}

static bool hasPlainShapeOperand(Operation *op) {
  if (op->getNumOperands() == 0 ||
      !isStablehlo(op, {"dynamic_broadcast_in_dim", "dynamic_iota",
                        "dynamic_reshape", "rng"}))
    return true;
  auto type = dyn_cast<TensorType>(op->getOperands().back().getType());
  return type && type.hasStaticShape() && type.getRank() == 1;
}

static bool hasFittingBounds(Operation *op) {
  auto fits = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    auto encoding = dyn_cast_if_present<OpaqueAttr>(
        tensor ? tensor.getEncoding() : Attribute());
    if (!encoding)
      return true;
    StringRef text = encoding.getAttrData();
    return tensor.getRank() == 0 || !text.contains("bounds") ||
           llvm::count(text, ',') + 1 == tensor.getRank();
  };
  auto function = dyn_cast<func::FuncOp>(op);
  return function ? llvm::all_of(function.getArgumentTypes(), fits)
                  : llvm::all_of(op->getResultTypes(), fits);
}

LogicalResult topt::checkStructure(ModuleOp module) {
  DenseSet<Operation *> seen;
  auto check = [&](Operation *op) -> WalkResult {
    auto error = [&] { return emitError(op->getLoc(), "'") << op->getName(); };
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp();
          source && isForeign(source->getParentOp()) && !seen.contains(source))
        return error() << "' uses a value before it is defined";
    if (!hasFittingBounds(op))
      return error() << "' has a type without one bound for each dimension";
    if (isForeign(op->getParentOp()))
      seen.insert(op);
    if (!isForeign(op) || op->getName().getDialectNamespace() == "tf")
      return WalkResult::advance();
    for (Region &region : op->getRegions())
      if (!region.hasOneBlock() || region.front().empty() ||
          !isForeign(&region.front().back()) ||
          region.front().back().getName().stripDialect() != "return" ||
          region.front().back().getNumResults() != 0)
        return error() << "' needs regions of one block that ends in a return";
    if (yieldsForbiddenTuple(op))
      return error() << "' needs regions that yield tensors, not tuples";
    if (!hasPlainShapeOperand(op))
      return error() << "' needs its shape as a vector of known length";
    return WalkResult::advance();
  };
  return failure(module.getBody()->walk(check).wasInterrupted());
}
