//===- DynamicOps.cpp - Ops whose sizes are values ------------------------===//

#include "Client/Making.h"

namespace tensor_opt::client {

Op getDimensionSize(Op operand, int64_t dimension) {
  return make({"dimension_size", {operand}, {{"dimension", dimension}}});
}

/// Gives `op` a last result of these sizes, and as last operands those that are
/// `Op`s. With any such, it becomes `dynamicName`.
static Ops makeSized(Builder *builder, OpDescription op,
                     const std::string &dynamicName, ElementType type,
                     const std::vector<Size> &sizes) {
  std::vector<Shape> shapes = op.resultShapes.value_or(std::vector<Shape>());
  Shape &shape = shapes.emplace_back(Shape{type});
  std::string call =
      op.name + "(" +
      (op.operands.empty() ? "" : shapeOf(op.operands[0]).str()) + ")";
  for (const Size &size : sizes) {
    const auto *number = std::get_if<int64_t>(&size);
    shape.sizes.push_back(number ? *number : Shape::kDynamic);
    if (!number) {
      op.operands.push_back(std::get<Op>(size));
      op.name = dynamicName;
    } else if (*number < 0) {
      return Ops(
          shapes.size(),
          reportError(builder, call +
                                   ": sizes must not be negative, but one is " +
                                   std::to_string(*number)));
    }
  }
  op.resultShapes = shapes;
  return makeAll(builder, shapes.size(), op);
}

/// The same, for one result with the elements of the first operand.
static Op resize(const OpDescription &op, const std::string &dynamicName,
                 const std::vector<Size> &sizes) {
  Op operand = op.operands[0];
  return makeSized(operand.builder(), op, dynamicName,
                   shapeOf(operand).elementType, sizes)[0];
}

Op dynamicBroadcastInDim(Op operand, const std::vector<Size> &sizes,
                         const Dims &dimensions) {
  return resize({"broadcast", {operand}, {{"dimensions", dimensions}}},
                "dynamic_broadcast", sizes);
}

Op dynamicReshape(Op operand, const std::vector<Size> &sizes) {
  return resize({"reshape", {operand}}, "dynamic_reshape", sizes);
}

Op dynamicIota(Builder *builder, ElementType type,
               const std::vector<Size> &sizes, int64_t dimension) {
  return makeSized(builder, {"iota", {}, {{"dimension", dimension}}},
                   "dynamic_iota", type, sizes)[0];
}

std::array<Op, 2> dynamicRngBitGenerator(RngAlgorithm algorithm, Op state,
                                         ElementType type,
                                         const std::vector<Size> &sizes) {
  Ops results = makeSized(state.builder(), describeGenerator(algorithm, state),
                          "dynamic_rng_bit_generator", type, sizes);
  return {results[0], results[1]};
}

Op dynamicPad(Op operand, Op value, const std::vector<Size> &low,
              const std::vector<Size> &high,
              const std::vector<Size> &interior) {
  Shape shape = shapeOf(operand);
  OpDescription op{"dynamic_pad", {operand, value}};
  for (const std::vector<Size> &amounts :
       {low, high,
        interior.empty() ? std::vector<Size>(low.size(), int64_t{0})
                         : interior}) {
    if (!operand.builder() || std::ssize(amounts) != shape.rank())
      return reportError(operand.builder(),
                         "dynamicPad(" + shape.str() +
                             "): needs each amount for each dimension");
    for (const Size &amount : amounts) {
      const auto *number = std::get_if<int64_t>(&amount);
      op.operands.push_back(number
                                ? constant<int64_t>(operand.builder(), *number)
                                : std::get<Op>(amount));
    }
  }
  auto isZero = [](const Size &amount) {
    return std::holds_alternative<int64_t>(amount) &&
           std::get<int64_t>(amount) == 0;
  };
  for (auto [d, size] : llvm::enumerate(shape.sizes))
    if (!isZero(low[d]) || !isZero(high[d]) ||
        !(interior.empty() || isZero(interior[d])))
      size = Shape::kDynamic;
  op.resultShapes = std::vector{shape};
  return make(op);
}

Op sizedSlice(Op operand, const Ops &start, const std::vector<Size> &sizes,
              const Dims &strides) {
  int64_t open = llvm::count_if(
      sizes, [](const Size &size) { return std::holds_alternative<Op>(size); });
  return resize({"sized_slice",
                 joined({operand}, start),
                 {{"strides", orAll(strides, start.size(), 1)},
                  {"operandSegmentSizes", Dims{1, std::ssize(start), open}}}},
                "sized_slice", sizes);
}

Op dynamicGather(Op operand, Op startIndices,
                 const GatherDimensions &dimensions,
                 const std::vector<Size> &sizes) {
  OpDescription op = describeGather(operand, startIndices, dimensions);
  op.name = "dynamic_gather";
  return resize(op, op.name, sizes);
}

void shapeAssertion(Op condition, const std::string &message,
                    const Ops &values) {
  makeAll(nullptr, 0,
          {"shape_assertion",
           joined({condition}, values),
           {{"message", message}},
           {},
           std::vector<Shape>()});
}

} // namespace tensor_opt::client
