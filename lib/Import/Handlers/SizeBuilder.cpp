//===- SizeBuilder.cpp - Arithmetic on sizes that may be open -------------===//

#include "Dialect/Topt/Measuring.h"
#include "Import/Handlers/TensorBuilder.h"

using namespace mlir;
using namespace mlir::topt;

GraphSize TensorBuilder::sizeOf(Value value, int64_t dimension) {
  OpFoldResult size = measureSize(b, loc, value, dimension);
  if (auto scalar = dyn_cast<Value>(size))
    return GraphSize(scalar);
  return cast<IntegerAttr>(cast<Attribute>(size)).getInt();
}

GraphShape TensorBuilder::sizesOf(Value value) {
  GraphShape shape;
  for (int64_t dimension : llvm::seq(rankOf(value)))
    shape.push_back(sizeOf(value, dimension));
  return shape;
}

Value TensorBuilder::toScalar(GraphSize size) {
  if (!size.isKnown())
    return size.getOpen();
  return splat(b.getI64Type(), {}, b.getI64IntegerAttr(size.getKnown()));
}

/// The dialect's folds say what overflow and a divisor of 0 give.
template <typename Op>
static GraphSize computeSize(TensorBuilder &t, GraphSize lhs, GraphSize rhs) {
  Value x = t.toScalar(lhs), y = t.toScalar(rhs);
  Value result = t.b.createOrFold<Op>(t.loc, x.getType(), x, y);
  GraphSize size(result);
  // A program whose sizes are known gains no op.
  if (size.isKnown() && result != x && result != y)
    result.getDefiningOp()->erase();
  for (auto [operand, scalar] : {std::pair(lhs, x), std::pair(rhs, y)})
    if (operand.isKnown() && scalar.use_empty())
      scalar.getDefiningOp()->erase();
  return size;
}

GraphSize TensorBuilder::add(GraphSize lhs, GraphSize rhs) {
  return computeSize<AddOp>(*this, lhs, rhs);
}
GraphSize TensorBuilder::subtract(GraphSize lhs, GraphSize rhs) {
  return computeSize<SubOp>(*this, lhs, rhs);
}
GraphSize TensorBuilder::multiply(GraphSize lhs, GraphSize rhs) {
  return computeSize<MulOp>(*this, lhs, rhs);
}
GraphSize TensorBuilder::divide(GraphSize lhs, GraphSize rhs) {
  return computeSize<DivOp>(*this, lhs, rhs);
}
GraphSize TensorBuilder::smaller(GraphSize lhs, GraphSize rhs) {
  return computeSize<MinOp>(*this, lhs, rhs);
}
GraphSize TensorBuilder::larger(GraphSize lhs, GraphSize rhs) {
  return computeSize<MaxOp>(*this, lhs, rhs);
}

GraphSize TensorBuilder::span(GraphSize count, GraphSize step) {
  if (step == 1)
    return count;
  return larger(add(multiply(subtract(count, 1), step), 1), 0);
}

void TensorBuilder::assertThat(GraphSize lhs, Comparison direction,
                               GraphSize rhs, const Twine &message) {
  bool isDecided = lhs == rhs || (lhs.isKnown() && rhs.isKnown());
  if (isDecided && holds(direction, lhs.getKnownOr(0) <=> rhs.getKnownOr(0)))
    return;
  SmallVector<Value> sides{toScalar(lhs), toScalar(rhs)};
  ShapeAssertionOp::create(b, loc, compare(direction, sides[0], sides[1]),
                           message.str(), sides);
}
