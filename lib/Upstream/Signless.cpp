//===- Signless.cpp - Unsigned integers in upstream's ops -----------------===//
//
// Those ops only move such integers. To compute, they cast them to signless.
//
//===----------------------------------------------------------------------===//

#include "Import/UpstreamSizes.h"
#include "Upstream/Steps.h"

using namespace mlir;
using namespace mlir::topt;

/// Null unless `type` is an unsigned integer, or a static tensor of them.
static Type getSignlessTwin(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (!element.isUnsignedInteger() ||
      !llvm::is_contained({8U, 16U, 32U, 64U}, element.getIntOrFloatBitWidth()))
    return {};
  Type twin =
      IntegerType::get(type.getContext(), element.getIntOrFloatBitWidth());
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.hasStaticShape() ? tensor.clone(twin) : Type();
  return type == element ? twin : Type();
}

static bool wantsSignless(Operation *op) {
  return isUpstream(op) || isa<UnrealizedConversionCastOp>(op);
}

/// Leaves each user of `value` the kind of integer that it takes.
static void serveUsers(Value value) {
  Type original = value.getType(), twin = getSignlessTwin(original);
  if (!twin)
    return;
  Operation *owner = value.getDefiningOp();
  bool changes =
      wantsSignless(owner ? owner : value.getParentBlock()->getParentOp());
  if (changes)
    value.setType(twin);
  auto needsCast = [&](OpOperand &use) {
    return wantsSignless(use.getOwner()) != changes;
  };
  if (!isa<TensorType>(twin) || llvm::none_of(value.getUses(), needsCast))
    return;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  auto cast = BitcastOp::create(builder, value.getLoc(),
                                changes ? original : twin, value);
  value.replaceUsesWithIf(cast, [&](OpOperand &use) {
    return use.getOwner() != cast && needsCast(use);
  });
}

void upstream::makeSignless(func::FuncOp function) {
  SmallVector<Value> values;
  function.walk([&](Block *block) {
    llvm::append_range(values, block->getArguments());
    for (Operation &op : *block)
      llvm::append_range(values, op.getResults());
  });
  llvm::for_each(values, serveUsers);
  function.walk([](UnrealizedConversionCastOp op) {
    if (llvm::equal(op->getOperandTypes(), op->getResultTypes()))
      IRRewriter(op).replaceOp(op, op->getOperands());
  });
}
