//===- ElementwiseOps.cpp - Ops on each element alone ---------------------===//

#include "Dialect/Topt/Checker.h"
#include "Dialect/Topt/Syntax.h"
#include "TensorOpt/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::topt;

namespace {
/// How the element type of a result follows from that of the operands.
enum class ElementRule {
  Same,
  Bool,
  /// That of the real part.
  Part,
  Complex,
  /// That of all operands but the first.
  Selected,
};
} // namespace

static LogicalResult inferElementwise(const Checker &check, ValueRange operands,
                                      ElementRule rule,
                                      SmallVectorImpl<Type> &results) {
  Sizes shape;
  if (!check.sameShape("operands", operands, shape) ||
      !check.sameElement("operands",
                         operands.drop_front(rule == ElementRule::Selected)))
    return failure();

  Type element = elementOf(operands.back());
  if (rule == ElementRule::Bool) {
    element = IntegerType::get(element.getContext(), 1);
  } else if (rule == ElementRule::Part && isa<ComplexType>(element)) {
    element = cast<ComplexType>(element).getElementType();
  } else if (rule == ElementRule::Complex) {
    if (!element.isF32() && !element.isF64())
      return check.fail("parts must be 'f32' or 'f64', but are ", element);
    element = ComplexType::get(element);
  }
  results.push_back(RankedTensorType::get(shape, element));
  return success();
}

void ConvertOp::build(OpBuilder &builder, OperationState &state, Value operand,
                      Type elementType) {
  build(builder, state, typeOf(operand).clone(elementType), operand);
}

LogicalResult ConvertOp::verify() {
  Sizes shape;
  return success(Checker(*this).sameShape("operand and result",
                                          {getOperand(), getResult()}, shape));
}

void BitcastOp::build(OpBuilder &builder, OperationState &state, Value operand,
                      Type elementType) {
  int64_t from = widthOf(elementOf(operand)), to = widthOf(elementType);
  Sizes shape(shapeOf(operand));
  if (from > to)
    shape.push_back(from / to);
  else if (from < to && !shape.empty())
    shape.pop_back();
  build(builder, state, RankedTensorType::get(shape, elementType), operand);
}

LogicalResult BitcastOp::verify() {
  Checker check(*this);
  Value wide = getOperand(), narrow = getResult();
  if (isa<ComplexType>(elementOf(wide)) != isa<ComplexType>(elementOf(narrow)))
    return check.fail("cannot cast between real and complex types, but casts ",
                      elementOf(wide), " to ", elementOf(narrow));
  if (widthOf(elementOf(wide)) < widthOf(elementOf(narrow)))
    std::swap(wide, narrow);

  if (widthOf(elementOf(wide)) % widthOf(elementOf(narrow)) != 0)
    return check.fail("needs one width to divide the other, but casts between ",
                      elementOf(wide), " and ", elementOf(narrow));

  Sizes shape(shapeOf(wide));
  int64_t ratio = widthOf(elementOf(wide)) / widthOf(elementOf(narrow));
  if (ratio > 1)
    shape.push_back(ratio);
  return success(check.that(mergeShape(shape, shapeOf(narrow)), "tensor of ",
                            elementOf(narrow), " must have shape ", List{shape},
                            ", but has shape ", List{shapeOf(narrow)}));
}

LogicalResult ReducePrecisionOp::verify() {
  Checker check(*this);
  return success(check.that(getExponentBits() >= 1,
                            "exponent_bits must be 1 or more, but is ",
                            getExponentBits()) &&
                 check.that(getMantissaBits() >= 0,
                            "mantissa_bits must be 0 or more, but is ",
                            getMantissaBits()));
}

#define GET_OP_CLASSES
#include "TensorOpt/Dialect/ElementwiseOps.cpp.inc"

void ToptDialect::registerElementwiseOps() {
  addOperations<
#define GET_OP_LIST
#include "TensorOpt/Dialect/ElementwiseOps.cpp.inc"
      >();
}
