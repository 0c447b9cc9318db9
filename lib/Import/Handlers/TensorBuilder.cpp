//===- TensorBuilder.cpp - Short ways to build topt ops -------------------===//

#include "Import/Handlers/TensorBuilder.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::topt;

std::optional<Integers> topt::getConstantIntegers(Value value) {
  constexpr int64_t maxLength = 1024;
  DenseIntElementsAttr elements;
  if (!matchPattern(value, m_Constant(&elements)) ||
      elements.getNumElements() > maxLength)
    return std::nullopt;
  bool isUnsigned = !hasSign(elements.getElementType());
  Integers integers;
  for (const APInt &element : elements)
    integers.push_back(isUnsigned ? static_cast<int64_t>(element.getZExtValue())
                                  : element.getSExtValue());
  return integers;
}

Value TensorBuilder::splat(Type element, ArrayRef<int64_t> shape,
                           double value) {
  Attribute scalar;
  if (auto complex = dyn_cast<ComplexType>(element))
    scalar = b.getArrayAttr({b.getFloatAttr(complex.getElementType(), value),
                             b.getFloatAttr(complex.getElementType(), 0)});
  else if (isa<FloatType>(element))
    scalar = b.getFloatAttr(element, value);
  else
    scalar = b.getIntegerAttr(element, static_cast<int64_t>(value));
  auto type = RankedTensorType::get(shape, element);
  return ConstantOp::create(b, loc, type, DenseElementsAttr::get(type, scalar));
}

Value TensorBuilder::iota(Type element, ArrayRef<int64_t> shape,
                          int64_t dimension) {
  return IotaOp::create(b, loc, RankedTensorType::get(shape, element),
                        b.getI64IntegerAttr(dimension));
}

Value TensorBuilder::compare(Comparison direction, Value lhs, Value rhs) {
  return CompareOp::create(b, loc, typeOf(lhs).clone(b.getI1Type()), direction,
                           lhs, rhs, /*total_order=*/false);
}

Value TensorBuilder::select(Value predicate, Value onTrue, Value onFalse) {
  return SelectOp::create(b, loc, onTrue.getType(), predicate, onTrue, onFalse);
}

Value TensorBuilder::convert(Value value, Type element) {
  if (elementOf(value) == element)
    return value;
  return ConvertOp::create(b, loc, value, element);
}

Value TensorBuilder::broadcast(Value value, ArrayRef<int64_t> shape,
                               ArrayRef<int64_t> dimensions) {
  if (shapeOf(value) == shape && countsFromZero(dimensions) &&
      std::ssize(dimensions) == rankOf(value))
    return value;
  return BroadcastOp::create(b, loc, value, shape, dimensions);
}

Value TensorBuilder::reshape(Value value, ArrayRef<int64_t> shape) {
  return ReshapeOp::create(b, loc, value, shape);
}

Value TensorBuilder::transpose(Value value, ArrayRef<int64_t> permutation) {
  Integers shape = entriesAt(shapeOf(value), permutation);
  return TransposeOp::create(b, loc, typeOf(value).clone(shape), value,
                             permutation);
}

Value TensorBuilder::slice(Value value, int64_t dimension, int64_t start,
                           int64_t limit) {
  Integers starts(rankOf(value), 0), limits(shapeOf(value)), shape = limits;
  starts[dimension] = start;
  limits[dimension] = limit;
  shape[dimension] = limit - start;
  return SliceOp::create(b, loc, typeOf(value).clone(shape), value, starts,
                         limits, Integers(rankOf(value), 1));
}

Value TensorBuilder::take(Value value, int64_t dimension, int64_t index) {
  Integers shape(shapeOf(value));
  shape.erase(shape.begin() + dimension);
  return reshape(slice(value, dimension, index, index + 1), shape);
}

Value TensorBuilder::dynamicSlice(Value value, Value start,
                                  ArrayRef<int64_t> sizes) {
  SmallVector<Value> corner;
  for (int64_t dimension : llvm::seq(rankOf(value)))
    corner.push_back(take(start, 0, dimension));
  return DynamicSliceOp::create(b, loc, typeOf(value).clone(sizes), value,
                                corner, sizes);
}

Value TensorBuilder::gatherRows(Value value, Value rows) {
  Integers shape(shapeOf(value)), sizes = shape, first{0}, none;
  shape[0] = shapeOf(rows)[0];
  sizes[0] = 1;
  return GatherOp::create(b, loc, typeOf(value).clone(shape), value, rows,
                          sequence(1, rankOf(value)), first, none, none, first,
                          /*index_vector_dim=*/1, sizes);
}

Value TensorBuilder::addToRows(Value value, Value rows, Value terms) {
  Integers first{0}, none;
  auto scatter =
      ScatterOp::create(b, loc, TypeRange{value.getType()}, value, rows, terms,
                        sequence(1, rankOf(value)), first, none, none, first,
                        /*index_vector_dim=*/1);
  fillWithSum(scatter.getCombiner(), scalarOf(elementOf(value)));
  return scatter.getResult(0);
}

Value TensorBuilder::sum(Value value, ArrayRef<int64_t> dimensions) {
  Integers shape =
      entriesAt(shapeOf(value), otherDimensions(rankOf(value), dimensions));
  Value zero = splat(elementOf(value), {}, 0);
  auto reduce = ReduceOp::create(b, loc, TypeRange{typeOf(value).clone(shape)},
                                 value, zero, dimensions);
  fillWithSum(reduce.getCombiner(), zero.getType());
  return reduce.getResult(0);
}

Value TensorBuilder::cumulativeSum(Value value, int64_t dimension) {
  Value zero = splat(elementOf(value), {}, 0);
  auto scan = ScanOp::create(b, loc, TypeRange{value.getType()}, value, zero,
                             dimension, /*reverse=*/false);
  fillWithSum(scan.getCombiner(), zero.getType());
  return scan.getResult(0);
}

void TensorBuilder::fill(Region &region, TypeRange arguments,
                         function_ref<SmallVector<Value>(ValueRange)> body) {
  OpBuilder::InsertionGuard guard(b);
  Block *block = b.createBlock(&region, {}, arguments,
                               SmallVector<Location>(arguments.size(), loc));
  YieldOp::create(b, loc, body(block->getArguments()));
}

void TensorBuilder::fillWithSum(Region &region, Type scalar) {
  fill(region, {scalar, scalar}, [&](ValueRange terms) -> SmallVector<Value> {
    return {apply<AddOp>(terms[0], terms[1])};
  });
}
