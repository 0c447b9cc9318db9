//===- Ops.cpp - Constants, elementwise ops and the rest ------------------===//

#include "Client/Making.h"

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
  OpDescription op = describeGenerator(algorithm, state);
  op.resultShapes->push_back(shape);
  return makeArray<2>(op);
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

Op fma(Op lhs, Op rhs, Op addend) { return make({"fma", {lhs, rhs, addend}}); }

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
