//===- DynamicOps.cpp - Ops whose sizes are values ------------------------===//

#include "Dialect/Topt/Checker.h"
#include "TensorOpt/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::topt;

LogicalResult DimensionSizeOp::infer(const Checker &check, Adaptor op,
                                     SmallVectorImpl<Type> &results) {
  Value operand = op.getOperand();
  results.push_back(scalarOf(IntegerType::get(operand.getContext(), 64)));
  return success(
      check.dimension("dimension", op.getDimension(), rankOf(operand)));
}

LogicalResult ShapeAssertionOp::verify() {
  Checker check(*this);
  return success(check.scalar("condition", getCondition()) &&
                 check.i64Scalars("values", getValues()));
}

LogicalResult DynamicIotaOp::verify() {
  Checker check(*this);
  return success(check.openResult(getResult(), getSizes()) &&
                 check.dimension("dimension", getDimension(), rankOf(*this)));
}

LogicalResult DynamicRngBitGeneratorOp::verify() {
  Checker check(*this);
  return success(check.openResult(getOutput(), getSizes()) &&
                 check.generatorState(getState(), getNextState()));
}

LogicalResult DynamicBroadcastOp::verify() {
  Checker check(*this);
  return success(check.openResult(getResult(), getSizes()) &&
                 check.broadcast(getOperand(), getResult(), getDimensions()));
}

LogicalResult DynamicReshapeOp::verify() {
  Checker check(*this);
  return success(
      check.openResult(getResult(), getSizes()) &&
      check.sameElement("operand and result", {getOperand(), getResult()}));
}

LogicalResult DynamicPadOp::verify() {
  Checker check(*this);
  int64_t rank = rankOf(getOperand());
  ValueRange amounts = getOperands().drop_front(2);
  return success(
      check.scalar("padding value", getPaddingValue()) &&
      check.sameElement("operand, padding value and result",
                        {getOperand(), getPaddingValue(), getResult()}) &&
      check.count("the shape of the result", rankOf(*this), rank) &&
      check.that(int64_t(amounts.size()) == 3 * rank,
                 "needs three amounts for each dimension of shape ",
                 List{shapeOf(getOperand())}, ", but has ", amounts.size()) &&
      check.i64Scalars("amounts", amounts));
}

LogicalResult SizedSliceOp::verify() {
  Checker check(*this);
  ArrayRef<int64_t> box = shapeOf(*this), room = shapeOf(getOperand());
  return success(
      check.openResult(getResult(), getSizes()) &&
      check.sameElement("operand and result", {getOperand(), getResult()}) &&
      check.startIndices(getOperand(), getStartIndices()) &&
      check.entries("strides", getStrides(), room.size(), 1) &&
      check.that(llvm::equal(box, room, mayFitIn), "box of shape ", List{box},
                 " does not fit in shape ", List{room}));
}

#define GET_OP_CLASSES
#include "TensorOpt/Dialect/DynamicOps.cpp.inc"

void ToptDialect::registerDynamicOps() {
  addOperations<
#define GET_OP_LIST
#include "TensorOpt/Dialect/DynamicOps.cpp.inc"
      >();
}
