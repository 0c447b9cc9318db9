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

Value TensorBuilder::splat(Type type, const GraphShape &shape,
                           Attribute element) {
  if (!shape.isKnown())
    return broadcast(splat(type, {}, element), shape);
  RankedTensorType tensor = shape.getType(type);
  return ConstantOp::create(b, loc, tensor,
                            DenseElementsAttr::get(tensor, element));
}

Value TensorBuilder::splat(Type element, const GraphShape &shape,
                           double value) {
  Attribute scalar;
  if (auto complex = dyn_cast<ComplexType>(element))
    scalar = b.getArrayAttr({b.getFloatAttr(complex.getElementType(), value),
                             b.getFloatAttr(complex.getElementType(), 0)});
  else if (isa<FloatType>(element))
    scalar = b.getFloatAttr(element, value);
  else
    scalar = b.getIntegerAttr(element, static_cast<int64_t>(value));
  return splat(element, shape, scalar);
}

Value TensorBuilder::iota(Type element, const GraphShape &shape,
                          int64_t dimension) {
  IntegerAttr along = b.getI64IntegerAttr(dimension);
  if (shape.isKnown())
    return IotaOp::create(b, loc, shape.getType(element), along);
  return DynamicIotaOp::create(b, loc, shape.getType(element), shape.getOpen(),
                               along);
}

Value TensorBuilder::progression(const GraphShape &shape, int64_t dimension,
                                 GraphSize start, GraphSize step) {
  Value indices = iota(b.getI64Type(), shape, dimension);
  if (step != 1)
    indices = apply<MulOp>(indices, broadcast(toScalar(step), shape));
  return start == 0 ? indices
                    : apply<AddOp>(indices, broadcast(toScalar(start), shape));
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

Value TensorBuilder::broadcast(Value value, const GraphShape &shape,
                               ArrayRef<int64_t> dimensions) {
  RankedTensorType type = shape.getType(elementOf(value));
  if (!shape.isKnown())
    return DynamicBroadcastOp::create(b, loc, type, value, shape.getOpen(),
                                      dimensions);
  if (value.getType() == type && countsFromZero(dimensions) &&
      std::ssize(dimensions) == rankOf(value))
    return value;
  return BroadcastOp::create(b, loc, type, value, dimensions);
}

Value TensorBuilder::reshape(Value value, const GraphShape &shape) {
  RankedTensorType type = shape.getType(elementOf(value));
  if (shape.isKnown())
    return ReshapeOp::create(b, loc, type, value);
  return DynamicReshapeOp::create(b, loc, type, value, shape.getOpen());
}

Value TensorBuilder::pad(Value value, Value padding, const GraphShape &low,
                         const GraphShape &high, const GraphShape &interior) {
  Integers shape(shapeOf(value));
  std::array<SmallVector<Value>, 3> amounts;
  for (auto [d, size] : llvm::enumerate(shape)) {
    GraphShape along{low[d], high[d], interior[d]};
    if (along != GraphShape{0, 0, 0})
      size = ShapedType::kDynamic;
    for (auto [list, amount] : llvm::zip_equal(amounts, along))
      list.push_back(toScalar(amount));
  }
  return DynamicPadOp::create(b, loc, typeOf(value).clone(shape), value,
                              padding, amounts[0], amounts[1], amounts[2]);
}

Value TensorBuilder::transpose(Value value, ArrayRef<int64_t> permutation) {
  Integers shape = entriesAt(shapeOf(value), permutation);
  return TransposeOp::create(b, loc, typeOf(value).clone(shape), value,
                             permutation);
}

Value TensorBuilder::slice(Value value, int64_t dimension, int64_t start,
                           GraphSize limit) {
  Integers starts(rankOf(value), 0);
  GraphShape limits = sizesOf(value), shape = limits;
  starts[dimension] = start;
  limits[dimension] = limit;
  shape[dimension] = subtract(limit, start);
  if (shape.isKnown())
    return SliceOp::create(b, loc, shape.getType(elementOf(value)), value,
                           starts, limits.getStatic(),
                           Integers(rankOf(value), 1));
  return box(
      value,
      llvm::map_to_vector(starts, [&](int64_t i) { return toScalar(i); }),
      shape);
}

Value TensorBuilder::take(Value value, int64_t dimension, int64_t index) {
  GraphShape shape = sizesOf(value);
  shape.erase(shape.begin() + dimension);
  return reshape(slice(value, dimension, index, index + 1), shape);
}

Value TensorBuilder::dynamicSlice(Value value, Value start,
                                  ArrayRef<int64_t> sizes) {
  SmallVector<Value> corner;
  for (int64_t dimension : llvm::seq(rankOf(value)))
    corner.push_back(take(start, 0, dimension));
  return box(value, corner, sizes);
}

Value TensorBuilder::box(Value value, ValueRange corner,
                         const GraphShape &shape, ArrayRef<int64_t> strides) {
  Integers steps =
      strides.empty() ? Integers(shape.size(), 1) : Integers(strides);
  RankedTensorType type = shape.getType(elementOf(value));
  if (!shape.isKnown())
    return SizedSliceOp::create(b, loc, type, value, corner, shape.getOpen(),
                                steps);
  Integers spans;
  for (auto [size, step] : llvm::zip_equal(shape, steps))
    spans.push_back(span(size, step).getKnown());
  Value whole =
      DynamicSliceOp::create(b, loc, type.clone(spans), value, corner, spans);
  if (isAll(steps, 1))
    return whole;
  return SliceOp::create(b, loc, type, whole, Integers(spans.size(), 0), spans,
                         steps);
}

Value TensorBuilder::gather(Value value, int64_t dimension, Value indices) {
  GraphShape sizes = sizesOf(value), shape = sizes, added = sizesOf(indices);
  sizes[dimension] = 1;
  shape.insert(shape.erase(shape.begin() + dimension), added.begin(),
               added.end());
  RankedTensorType type = shape.getType(elementOf(value));
  Integers offsets = otherDimensions(
      type.getRank(), sequence(dimension, dimension + rankOf(indices)));
  Integers along{dimension}, none;
  if (sizes.isKnown())
    return GatherOp::create(b, loc, type, value, indices, offsets, along, none,
                            none, along, rankOf(indices), sizes.getStatic());
  return DynamicGatherOp::create(b, loc, type, value, indices, shape.getOpen(),
                                 offsets, along, none, none, along,
                                 rankOf(indices));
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
