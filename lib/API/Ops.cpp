//===- Ops.cpp - Constants, elementwise ops and moves of data -------------===//

#include "API/Making.h"

namespace tensor_opt::client {

Op parameter(Builder *builder, int64_t number, const Shape &shape) {
  return builder->parameter(number, shape);
}

Op constant(Builder *builder, const Literal &value) {
  return builder->constant(value);
}

static Op scalar(Builder *builder, ElementType type, double value) {
  return constant(builder, Literal::of(NestedList(value)).convert(type));
}

Op zero(Builder *builder, ElementType type) { return scalar(builder, type, 0); }
Op one(Builder *builder, ElementType type) { return scalar(builder, type, 1); }

Op scalarLike(Op prototype, double value) {
  if (!prototype.builder())
    return prototype;
  return scalar(prototype.builder(), shapeOf(prototype).elementType, value);
}

Op iota(Builder *builder, ElementType type, int64_t size) {
  return iota(builder, {type, {size}}, 0);
}

Op iota(Builder *builder, const Shape &shape, int64_t dimension) {
  return makeAll(builder, 1,
                 {.name = "iota",
                  .attributes = {{"dimension", dimension}},
                  .resultShapes = std::vector{shape}})[0];
}

std::array<Op, 2> rngBitGenerator(RngAlgorithm algorithm, Op state,
                                  const Shape &shape) {
  return makeArray<2>(
      {"rng_bit_generator",
       {state},
       {{"algorithm", nameOf(algorithm, {"three_fry", "philox"})}},
       {},
       std::vector{shapeOf(state), shape}});
}

static Op binary(const char *name, Op lhs, Op rhs, const Dims &dimensions) {
  return make({name, {lhs, rhs}, {{"broadcast_dimensions", dimensions}}});
}

#define TOPT_UNARY_OP(function, name)                                          \
  Op function(Op operand) { return make({name, {operand}}); }
#define TOPT_BINARY_OP(function, name)                                         \
  Op function(Op lhs, Op rhs, const Dims &broadcastDimensions) {               \
    return binary(name, lhs, rhs, broadcastDimensions);                        \
  }
#include "TensorOpt/Client/ElementwiseOps.def"

Op operator>>(Op x, Op y) {
  ElementType type = shapeOf(x).elementType;
  return S8 <= type && type <= S64 ? shiftRightArithmetic(x, y)
                                   : shiftRightLogical(x, y);
}

Op compare(Op lhs, Op rhs, Comparison direction,
           const Dims &broadcastDimensions, bool totalOrder) {
  return make(
      {"compare",
       {lhs, rhs},
       {{"direction", nameOf(direction, {"eq", "ne", "lt", "le", "gt", "ge"})},
        {"broadcast_dimensions", broadcastDimensions},
        {"total_order", totalOrder}}});
}

#define TOPT_COMPARISON(function, direction)                                   \
  Op function(Op lhs, Op rhs, const Dims &broadcastDimensions) {               \
    return compare(lhs, rhs, Comparison::direction, broadcastDimensions);      \
  }
TOPT_COMPARISON(eq, EQ)
TOPT_COMPARISON(ne, NE)
TOPT_COMPARISON(lt, LT)
TOPT_COMPARISON(le, LE)
TOPT_COMPARISON(gt, GT)
TOPT_COMPARISON(ge, GE)

Op select(Op predicate, Op onTrue, Op onFalse) {
  return make({"select", {predicate, onTrue, onFalse}});
}

Op clamp(Op min, Op operand, Op max) {
  return make({"clamp", {min, operand, max}});
}

Op convertElementType(Op operand, ElementType type) {
  return make(
      {.name = "convert", .operands = {operand}, .resultElementType = type});
}

Op bitcastConvertType(Op operand, ElementType type) {
  return make(
      {.name = "bitcast", .operands = {operand}, .resultElementType = type});
}

Op reducePrecision(Op operand, int64_t exponentBits, int64_t mantissaBits) {
  return make(
      {"reduce_precision",
       {operand},
       {{"exponent_bits", exponentBits}, {"mantissa_bits", mantissaBits}}});
}

static std::vector<Shape> resized(Op operand, const Dims &sizes) {
  return {Shape{shapeOf(operand).elementType, sizes}};
}

Op broadcast(Op operand, const Dims &leadingSizes) {
  Shape shape = shapeOf(operand);
  return broadcastInDim(operand, joined(leadingSizes, shape.sizes),
                        sequence(shape.rank(), std::ssize(leadingSizes)));
}

Op broadcastInDim(Op operand, const Dims &sizes, const Dims &dimensions) {
  return make({"broadcast",
               {operand},
               {{"dimensions", dimensions}},
               {},
               resized(operand, sizes)});
}

Op reshape(Op operand, const Dims &sizes) {
  return make({"reshape", {operand}, {}, {}, resized(operand, sizes)});
}

Op transpose(Op operand, const Dims &permutation) {
  return make({"transpose", {operand}, {{"permutation", permutation}}});
}

Op reverse(Op operand, const Dims &dimensions) {
  return make({"reverse", {operand}, {{"dimensions", dimensions}}});
}

Op concatInDim(Builder *builder, const Ops &operands, int64_t dimension) {
  return makeAll(builder, 1,
                 {"concatenate", operands, {{"dimension", dimension}}})[0];
}

Op pad(Op operand, Op value, const Dims &low, const Dims &high,
       const Dims &interior) {
  return make({"pad",
               {operand, value},
               {{"low", low},
                {"high", high},
                {"interior", orAll(interior, low.size(), 0)}}});
}

Op slice(Op operand, const Dims &start, const Dims &limit,
         const Dims &strides) {
  return make({"slice",
               {operand},
               {{"start", start},
                {"limit", limit},
                {"stride", orAll(strides, start.size(), 1)}}});
}

Op sliceInMinorDims(Op operand, const Dims &start, const Dims &limit) {
  Shape shape = shapeOf(operand);
  if (start.size() != limit.size() || std::ssize(start) > shape.rank())
    return reportError(operand.builder(),
                       "sliceInMinorDims(" + shape.str() +
                           "): needs as many starts as limits, and no more "
                           "than the rank, but has " +
                           std::to_string(start.size()) + " and " +
                           std::to_string(limit.size()));
  Dims major(shape.sizes.begin(), shape.sizes.end() - std::ssize(start));
  return slice(operand, joined(Dims(major.size()), start),
               joined(major, limit));
}

Op dynamicSlice(Op operand, const Ops &start, const Dims &sizes) {
  return make(
      {"dynamic_slice", joined({operand}, start), {{"slice_sizes", sizes}}});
}

Op dynamicUpdateSlice(Op operand, Op update, const Ops &start) {
  return make({"dynamic_update_slice", joined({operand, update}, start)});
}

Op gather(Op operand, Op startIndices, const GatherDimensions &dimensions,
          const Dims &sliceSizes, bool indicesAreSorted) {
  return make(
      {"gather",
       {operand, startIndices},
       {{"offset_dims", dimensions.offsetDims},
        {"collapsed_slice_dims", dimensions.collapsedSliceDims},
        {"operand_batching_dims", dimensions.operandBatchingDims},
        {"start_indices_batching_dims", dimensions.startIndicesBatchingDims},
        {"start_index_map", dimensions.startIndexMap},
        {"index_vector_dim", dimensions.indexVectorDim},
        {"slice_sizes", sliceSizes},
        {"indices_are_sorted", indicesAreSorted}}});
}

std::array<Op, 2> topK(Op operand, int64_t k) {
  return makeArray<2>({"top_k", {operand}, {{"k", k}}});
}

Ops customCall(Builder *builder, const std::string &callee, const Ops &operands,
               const std::vector<Shape> &resultShapes, const Dims &parameters,
               bool hasSideEffect) {
  return makeAll(builder, resultShapes.size(),
                 {"custom_call",
                  operands,
                  {{"callee", callee},
                   {"parameters", parameters},
                   {"has_side_effect", hasSideEffect}},
                  {},
                  resultShapes});
}

Ops optimizationBarrier(const Ops &operands) {
  return makeAll(nullptr, operands.size(), {"optimization_barrier", operands});
}

} // namespace tensor_opt::client
