//===- ShapeOps.cpp - Ops that make or rearrange tensors ------------------===//

#include "Dialect/Topt/Checker.h"
#include "Dialect/Topt/Syntax.h"
#include "Support/Types.h"
#include "TensorOpt/Dialect/Ops.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::topt;

LogicalResult ConstantOp::verify() {
  if (isa<DenseIntOrFPElementsAttr>(getValue()))
    return success();
  Checker check(*this);
  auto resource = dyn_cast<DenseResourceElementsAttr>(getValue());
  if (!resource)
    return check.fail("value must be 'dense' or 'dense_resource'");
  const AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  if (!blob)
    return check.fail("resource '", resource.getRawHandle().getKey(),
                      "' has no data");

  size_t bytes = getType().getNumElements() * getElementBytes(getType());
  return success(check.that(blob->getData().size() == bytes, "resource of ",
                            getType(), " must have ", bytes, " bytes, but has ",
                            blob->getData().size()));
}

LogicalResult IotaOp::verify() {
  return success(
      Checker(*this).dimension("dimension", getDimension(), rankOf(*this)));
}

LogicalResult RngBitGeneratorOp::verify() {
  return success(Checker(*this).generatorState(getState(), getNextState()));
}

void BroadcastOp::build(OpBuilder &builder, OperationState &state,
                        Value operand, ArrayRef<int64_t> shape,
                        ArrayRef<int64_t> dimensions) {
  build(builder, state, typeOf(operand).clone(shape), operand, dimensions);
}

LogicalResult BroadcastOp::verify() {
  return success(
      Checker(*this).broadcast(getOperand(), getResult(), getDimensions()));
}

void ReshapeOp::build(OpBuilder &builder, OperationState &state, Value operand,
                      ArrayRef<int64_t> shape) {
  build(builder, state, typeOf(operand).clone(shape), operand);
}

LogicalResult ReshapeOp::verify() {
  Checker check(*this);
  RankedTensorType from = getOperand().getType();
  return success(
      check.sameElement("operand and result", {getOperand(), getResult()}) &&
      check.that(!from.hasStaticShape() ||
                     from.getNumElements() == getType().getNumElements(),
                 "must keep the number of elements, but takes shape ",
                 List{from.getShape()}, " to ", List{shapeOf(*this)}));
}

LogicalResult TransposeOp::infer(const Checker &check, Adaptor op,
                                 SmallVectorImpl<Type> &results) {
  RankedTensorType type = typeOf(op.getOperand());
  if (!check.permutation("permutation", op.getPermutation(), type.getRank()))
    return failure();
  results.push_back(
      type.clone(entriesAt(type.getShape(), op.getPermutation())));
  return success();
}

LogicalResult ReverseOp::infer(const Checker &check, Adaptor op,
                               SmallVectorImpl<Type> &results) {
  results.push_back(op.getOperand().getType());
  return success(check.dimensions("dimensions", op.getDimensions(),
                                  rankOf(op.getOperand())));
}

LogicalResult ConcatenateOp::infer(const Checker &check, Adaptor op,
                                   SmallVectorImpl<Type> &results) {
  ValueRange inputs = op.getInputs();
  int64_t dimension = op.getDimension();
  if (!check.that(!inputs.empty(), "inputs must not be empty") ||
      !check.sameElement("inputs", inputs) ||
      !check.dimension("dimension", dimension, rankOf(inputs[0])))
    return failure();

  Sizes shape(shapeOf(inputs[0]));
  int64_t total = 0;
  for (Value input : inputs) {
    shape[dimension] = ShapedType::kDynamic;
    if (!mergeShape(shape, shapeOf(input)))
      return check.fail("inputs may differ only along dimension ", dimension,
                        ", but have shapes ", List{shapeOf(inputs[0])}, " and ",
                        List{shapeOf(input)});
    if (ShapedType::isDynamic(total) || ShapedType::isDynamic(shape[dimension]))
      total = ShapedType::kDynamic;
    else if ((total += shape[dimension]) > MaxSize)
      return check.fail("sizes add up to more than 2^48");
  }
  shape[dimension] = total;
  results.push_back(typeOf(inputs[0]).clone(shape));
  return success();
}

LogicalResult PadOp::infer(const Checker &check, Adaptor op,
                           SmallVectorImpl<Type> &results) {
  Sizes shape(shapeOf(op.getOperand()));
  int64_t rank = shape.size();
  if (!check.scalar("padding value", op.getPaddingValue()) ||
      !check.sameElement("operand and padding value", op.getOperands()) ||
      !check.entries("low", op.getLow(), rank) ||
      !check.entries("high", op.getHigh(), rank) ||
      !check.entries("interior", op.getInterior(), rank, 0))
    return failure();
  for (int64_t d : llvm::seq(rank)) {
    if (ShapedType::isDynamic(shape[d]))
      continue;
    if (!check.dilate(shape[d], op.getInterior()[d] + 1))
      return failure();
    shape[d] += op.getLow()[d] + op.getHigh()[d];
    if (shape[d] < 0)
      return check.fail("leaves dimension ", d, " of shape ",
                        List{shapeOf(op.getOperand())}, " with size ",
                        shape[d]);
  }
  results.push_back(typeOf(op.getOperand()).clone(shape));
  return success();
}

LogicalResult SliceOp::infer(const Checker &check, Adaptor op,
                             SmallVectorImpl<Type> &results) {
  ArrayRef<int64_t> from = shapeOf(op.getOperand());
  int64_t rank = from.size();
  if (!check.count("start", op.getStart().size(), rank) ||
      !check.count("limit", op.getLimit().size(), rank) ||
      !check.entries("stride", op.getStride(), rank, 1))
    return failure();
  Sizes shape;
  for (int64_t d : llvm::seq(rank)) {
    int64_t start = op.getStart()[d], limit = op.getLimit()[d];
    if (!fitsIn(limit, from[d]) || !fitsIn(start, limit))
      return check.fail("needs 0 <= start <= limit <= size, but takes ", start,
                        ":", limit, " of dimension ", d, " of shape ",
                        List{from});
    shape.push_back(llvm::divideCeilSigned(limit - start, op.getStride()[d]));
  }
  results.push_back(typeOf(op.getOperand()).clone(shape));
  return success();
}

#define GET_OP_CLASSES
#include "TensorOpt/Dialect/ShapeOps.cpp.inc"

void ToptDialect::registerShapeOps() {
  addOperations<
#define GET_OP_LIST
#include "TensorOpt/Dialect/ShapeOps.cpp.inc"
      >();
}
