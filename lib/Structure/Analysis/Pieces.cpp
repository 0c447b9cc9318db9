//===- Pieces.cpp - Known elements, through an elementwise op -------------===//

#include "Structure/Analysis/KnownElements.h"

namespace mlir::topt::structure {

/// Keeps the analysis linear in the length of the program.
constexpr size_t kMostTaints = 12;

static bool isFinite(Attribute element) {
  if (auto parts = dyn_cast<ArrayAttr>(element))
    return llvm::all_of(parts, isFinite);
  return cast<FloatAttr>(element).getValue().isFinite();
}

static bool isInfinite(Attribute element) {
  auto real = dyn_cast_if_present<FloatAttr>(element);
  return real && real.getValue().isInfinity();
}

static bool keepsZeros(Operation *op) {
  return isa<AbsOp, AddOp, AsinOp, AsinhOp, AtanOp, AtanhOp, CbrtOp, CeilOp,
             ComplexOp, ConvertOp, ErfInvOp, ErfOp, Expm1Op, FloorOp, ImagOp,
             Log1pOp, MulOp, NegOp, RealOp, ReducePrecisionOp, RoundEvenOp,
             RoundOp, SignOp, SinOp, SinhOp, SqrtOp, SubOp, TanOp, TanhOp>(op);
}

/// For the real functions that are exact only at some points.
static Attribute evaluateAtExactPoints(Operation *op,
                                       ArrayRef<Attribute> values) {
  // Beyond this, the exponential of an f64 underflows or overflows.
  double huge = isa<Exp2Op>(op) ? 1100 : 1000;
  auto get = [&](size_t i) {
    return cast<FloatAttr>(values[i]).getValueAsDouble();
  };
  auto give = [&](double value) {
    return makeInexact(elementOf(op->getResult(0)), value);
  };
  if (isa<ExpOp, Exp2Op, LogisticOp>(op) && get(0) <= -huge)
    return give(0);
  if (isa<ExpOp, Exp2Op>(op) && get(0) >= huge)
    return give(INFINITY);
  if (isa<LogOp, Log2Op>(op) && (get(0) == 0 || get(0) == 1))
    return give(get(0) == 0 ? -INFINITY : 0);
  if (isa<PowOp>(op) && get(0) == 0 && get(1) > 0)
    return give(0);
  if (isa<ClampOp>(op) && get(0) <= get(1) && get(1) <= get(2))
    return values[1];
  return nullptr;
}

/// Null unless the result is the same for zeros of either sign.
static Attribute evaluateKnown(Operation *op, ArrayRef<Attribute> values) {
  Type type = elementOf(op->getResult(0));
  if ((keepsZeros(op) && llvm::all_of(values, isZero)) ||
      (isa<MulOp>(op) && isa<ComplexType>(type) &&
       llvm::any_of(values, isZero) && llvm::all_of(values, isFinite)))
    return makeElement(type, 0);
  auto compare = dyn_cast<CompareOp>(op);
  if (isa<AbsOp, AddOp, AndOp, ConvertOp, MaxOp, MinOp, MulOp, NegOp, NotOp,
          OrOp, SubOp, XorOp>(op) ||
      (compare && !compare.getTotalOrder()) ||
      (isa<DivOp>(op) && !isZero(values[1])))
    return evaluateElement(op, values);
  return llvm::all_of(values, llvm::IsaPred<FloatAttr>)
             ? evaluateAtExactPoints(op, values)
             : nullptr;
}

/// The result of a binary op if its operand at `position` alone decides it.
static Piece absorb(Operation *op, unsigned position, Attribute value,
                    bool assumeFinite) {
  Value other = op->getOperand(1 - position);
  Type type = elementOf(other);
  if (!isInexact(type)) {
    bool absorbs = isZero(value) ? isa<MulOp, AndOp>(op)
                                 : type.isInteger(1) && isa<OrOp>(op);
    return {absorbs ? value : nullptr};
  }
  auto unless = [&](Attribute equal) {
    return Taint::of(Taint::Kind::NanOrEqual, other, equal);
  };
  if (isZero(value) && isa<MulOp>(op))
    return assumeFinite
               ? Piece{value}
               : Piece{value, {Taint::of(Taint::Kind::NotFinite, other)}};
  if (isZero(value) && isa<DivOp>(op) && position == 0 && isa<FloatType>(type))
    return {value, {unless(value)}};
  if (!isInfinite(value) || !isa<AddOp, SubOp>(op))
    return {};
  Attribute opposite = FloatAttr::get(type, -cast<FloatAttr>(value).getValue());
  if (isa<AddOp>(op))
    return {value, {unless(opposite)}};
  return {position == 0 ? value : opposite, {unless(value)}};
}

static Piece evaluateSelect(SelectOp op, ArrayRef<Piece> operands) {
  if (operands[0].value)
    return operands[isZero(operands[0].value) ? 2 : 1];
  if (operands[1] == operands[2])
    return operands[1];
  for (bool ifTrue : {false, true}) {
    Piece other = operands[ifTrue ? 2 : 1];
    if (!isNan(operands[ifTrue ? 1 : 2].value) || !other.value ||
        other.taints.size() == kMostTaints)
      continue;
    other.taints.push_back(Taint::of(
        ifTrue ? Taint::Kind::True : Taint::Kind::False, op.getPredicate()));
    return other;
  }
  return {};
}

Piece evaluatePiece(Operation *op, ArrayRef<Piece> operands,
                    bool assumeFinite) {
  if (auto select = dyn_cast<SelectOp>(op))
    return evaluateSelect(select, operands);
  auto values = llvm::map_to_vector(operands, std::mem_fn(&Piece::value));
  Piece result;
  if (!llvm::is_contained(values, Attribute()))
    result.value = evaluateKnown(op, values);
  else if (values.size() == 2 && (values[0] || values[1]))
    result = absorb(op, !values[0], values[!values[0]], assumeFinite);
  if (!result.value || isNan(result.value))
    return {};

  Type type = elementOf(op->getResult(0));
  if (isZero(result.value))
    result.value = makeElement(type, 0);
  for (const Piece &operand : operands)
    for (const Taint &taint : operand.taints)
      if (!llvm::is_contained(result.taints, taint))
        result.taints.push_back(taint);
  // Only then does a NaN come out as one, in both parts if it is complex.
  bool keepsNan = isInexact(type) &&
                  isa<ComplexType>(type) ==
                      isa<ComplexType>(elementOf(op->getOperand(0))) &&
                  !isa<ImagOp>(op);
  return result.taints.size() <= (keepsNan ? kMostTaints : 0) ? result
                                                              : Piece();
}

} // namespace mlir::topt::structure
