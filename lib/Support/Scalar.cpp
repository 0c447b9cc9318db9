//===- Scalar.cpp - The operators of Scalar -------------------------------===//

#include "Support/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::topt {

Scalar Term::getScalar() const {
  const auto *scalar = std::get_if<Scalar>(&term);
  return scalar ? *scalar : Scalar();
}

Scalar Term::materialize(Emitter &emitter, Type type) const {
  if (Scalar scalar = getScalar())
    return scalar;
  const auto *integer = std::get_if<int64_t>(&term);
  double real =
      integer ? static_cast<double>(*integer) : std::get<double>(term);
  Type element = getElementTypeOrSelf(type);
  if (auto complexType = dyn_cast<ComplexType>(element)) {
    Type part = complexType.getElementType();
    return emitter.emit<complex::CreateOp>(type, emitter.constant(part, real),
                                           emitter.constant(part, 0));
  }
  TypedAttr value;
  if (isa<FloatType>(element)) {
    value = emitter.getFloatAttr(element, real);
  } else {
    assert(integer && "a fraction cannot become an integer");
    unsigned width = element.isIndex() ? IndexType::kInternalStorageBitWidth
                                       : element.getIntOrFloatBitWidth();
    value = IntegerAttr::get(
        element, APInt(64, *integer, /*isSigned=*/true).sextOrTrunc(width));
  }
  if (auto vectorType = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vectorType, Attribute(value));
  return emitter.wrap(arith::ConstantOp::create(emitter, value));
}

SmallVector<Value> toValues(ArrayRef<Scalar> scalars) {
  return {scalars.begin(), scalars.end()};
}

/// Gives a number the type of the scalar beside it.
static std::pair<Scalar, Scalar> unify(Term lhs, Term rhs) {
  Scalar typed = lhs.getScalar() ? lhs.getScalar() : rhs.getScalar();
  assert(typed && "one of two terms must be a scalar");
  Scalar left = lhs.materialize(typed.emitter(), typed.getType());
  return {left, rhs.materialize(typed.emitter(), typed.getType())};
}

static bool isFloat(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

template <typename IntegerOp, typename FloatOp = void,
          typename ComplexOp = void>
static Scalar binary(Term lhs, Term rhs) {
  auto [left, right] = unify(lhs, rhs);
  Emitter &emitter = left.emitter();
  if constexpr (!std::is_void_v<ComplexOp>)
    if (isa<ComplexType>(left.getType()))
      return emitter.wrap(ComplexOp::create(emitter, left, right));
  if constexpr (!std::is_void_v<FloatOp>)
    if (isFloat(left))
      return emitter.template emit<FloatOp>(left, right);
  return emitter.template emit<IntegerOp>(left, right);
}

template <typename ComplexOp = void>
static Scalar compare(Term lhs, Term rhs, arith::CmpIPredicate ofIntegers,
                      arith::CmpFPredicate ofFloats) {
  auto [left, right] = unify(lhs, rhs);
  Emitter &emitter = left.emitter();
  if constexpr (!std::is_void_v<ComplexOp>)
    if (isa<ComplexType>(left.getType()))
      return emitter.template emit<ComplexOp>(left, right);
  if (isFloat(left))
    return emitter.template emit<arith::CmpFOp>(ofFloats, left, right);
  return emitter.template emit<arith::CmpIOp>(ofIntegers, left, right);
}

Scalar operator+(Term lhs, Term rhs) {
  return binary<arith::AddIOp, arith::AddFOp, complex::AddOp>(lhs, rhs);
}
Scalar operator-(Term lhs, Term rhs) {
  return binary<arith::SubIOp, arith::SubFOp, complex::SubOp>(lhs, rhs);
}
Scalar operator*(Term lhs, Term rhs) {
  return binary<arith::MulIOp, arith::MulFOp, complex::MulOp>(lhs, rhs);
}
Scalar operator/(Term lhs, Term rhs) {
  return binary<arith::DivSIOp, arith::DivFOp, complex::DivOp>(lhs, rhs);
}
Scalar operator%(Term lhs, Term rhs) {
  return binary<arith::RemSIOp, arith::RemFOp>(lhs, rhs);
}
Scalar operator&(Term lhs, Term rhs) { return binary<arith::AndIOp>(lhs, rhs); }
Scalar operator|(Term lhs, Term rhs) { return binary<arith::OrIOp>(lhs, rhs); }
Scalar operator^(Term lhs, Term rhs) { return binary<arith::XOrIOp>(lhs, rhs); }
Scalar operator<<(Term lhs, Term rhs) {
  return binary<arith::ShLIOp>(lhs, rhs);
}
Scalar operator>>(Term lhs, Term rhs) {
  return binary<arith::ShRUIOp>(lhs, rhs);
}
Scalar minimum(Term lhs, Term rhs) {
  return binary<arith::MinSIOp, arith::MinimumFOp>(lhs, rhs);
}
Scalar maximum(Term lhs, Term rhs) {
  return binary<arith::MaxSIOp, arith::MaximumFOp>(lhs, rhs);
}

using IntegerTest = arith::CmpIPredicate;
using FloatTest = arith::CmpFPredicate;

Scalar operator<(Term lhs, Term rhs) {
  return compare(lhs, rhs, IntegerTest::slt, FloatTest::OLT);
}
Scalar operator<=(Term lhs, Term rhs) {
  return compare(lhs, rhs, IntegerTest::sle, FloatTest::OLE);
}
Scalar operator>(Term lhs, Term rhs) {
  return compare(lhs, rhs, IntegerTest::sgt, FloatTest::OGT);
}
Scalar operator>=(Term lhs, Term rhs) {
  return compare(lhs, rhs, IntegerTest::sge, FloatTest::OGE);
}
Scalar eq(Term lhs, Term rhs) {
  return compare<complex::EqualOp>(lhs, rhs, IntegerTest::eq, FloatTest::OEQ);
}
Scalar ne(Term lhs, Term rhs) {
  return compare<complex::NotEqualOp>(lhs, rhs, IntegerTest::ne,
                                      FloatTest::UNE);
}

Scalar operator-(Scalar operand) {
  if (isa<ComplexType>(operand.getType()))
    return operand.emitter().emit<complex::NegOp>(operand);
  if (isFloat(operand))
    return operand.emitter().emit<arith::NegFOp>(operand);
  return 0 - operand;
}

Scalar operator~(Scalar operand) { return operand ^ -1; }

Scalar abs(Scalar operand) {
  if (auto type = dyn_cast<ComplexType>(operand.getType()))
    return operand.emitter().emit<complex::AbsOp>(type.getElementType(),
                                                  operand);
  if (isFloat(operand))
    return operand.emitter().emit<math::AbsFOp>(operand);
  return maximum(operand, -operand);
}

Scalar select(Scalar condition, Term onTrue, Term onFalse) {
  auto [first, second] = unify(onTrue, onFalse);
  return condition.emitter().emit<arith::SelectOp>(condition, first, second);
}

} // namespace mlir::topt
