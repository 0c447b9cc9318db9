//===- Elementwise.cpp - Folds of elementwise ops -------------------------===//

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/NarrowTypes.h"
#include "Dialect/Topt/Queries.h"

namespace mlir::topt {

static Attribute foldConstants(Operation *op, ArrayRef<Attribute> constants) {
  SmallVector<DenseElementsAttr> operands;
  for (Attribute constant : constants)
    if (!operands.emplace_back(
            dyn_cast_if_present<DenseElementsAttr>(constant)))
      return nullptr;
  RankedTensorType type = typeOf(op->getResult(0));
  int64_t count = llvm::all_of(constants, llvm::IsaPred<SplatElementsAttr>)
                      ? 1
                      : type.getNumElements();
  if (count > MaxFoldedElements)
    return nullptr;

  SmallVector<Attribute> results, elements;
  for (int64_t i : llvm::seq(count)) {
    elements.clear();
    for (DenseElementsAttr operand : operands)
      elements.push_back(operand.getValues<Attribute>()[i]);
    if (!results.emplace_back(evaluateElement(op, elements)))
      return nullptr;
  }
  return DenseElementsAttr::get(type, results);
}

static Attribute makeSplat(Operation *op, int64_t value) {
  RankedTensorType type = typeOf(op->getResult(0));
  if (!type.hasStaticShape())
    return nullptr;
  return DenseElementsAttr::get(type,
                                makeElement(type.getElementType(), value));
}

/// `x op c`, for an integer or boolean constant.
static OpFoldResult foldWithInteger(Operation *op, Value x, const APInt &c) {
  bool isSigned = hasSign(elementOf(x));
  bool isLowest = isSigned ? c.isMinSignedValue() : c.isZero();
  bool isHighest = isSigned ? c.isMaxSignedValue() : c.isAllOnes();
  if ((c.isZero() && isa<AddOp, SubOp, OrOp, XorOp, ShiftLeftOp,
                         ShiftRightLogicalOp, ShiftRightArithmeticOp>(op)) ||
      (c.isOne() && isa<MulOp, DivOp>(op)) ||
      (c.isAllOnes() && isa<AndOp>(op)) || (isLowest && isa<MaxOp>(op)) ||
      (isHighest && isa<MinOp>(op)))
    return x;
  if ((c.isZero() && isa<MulOp, AndOp>(op)) || (c.isOne() && isa<RemOp>(op)) ||
      (c.uge(c.getBitWidth()) && isa<ShiftLeftOp, ShiftRightLogicalOp>(op)))
    return makeSplat(op, 0);
  if (c.isAllOnes() && isa<OrOp>(op))
    return makeSplat(op, -1);
  if (auto compare = dyn_cast<CompareOp>(op); compare && c.getBitWidth() == 1)
    if (compare.getDirection() == (c.isOne() ? Comparison::EQ : Comparison::NE))
      return x;
  return {};
}

/// Whether `x op c` is `x`. Adding +0 is not: it takes -0 to +0.
static bool isIdentity(Operation *op, const APFloat &c) {
  return (isa<AddOp>(op) && c.isNegZero()) ||
         (isa<SubOp>(op) && c.isPosZero()) ||
         (isa<MulOp, DivOp>(op) && c.isExactlyValue(1.0)) ||
         (isa<MaxOp>(op) && c.isNegInfinity()) ||
         (isa<MinOp>(op) && c.isPosInfinity());
}

static OpFoldResult foldWithConstant(Operation *op, Value x,
                                     Attribute constant) {
  Attribute element = getSplatElement(constant);
  if (auto integer = dyn_cast_if_present<IntegerAttr>(element))
    return foldWithInteger(op, x, integer.getValue());
  auto real = dyn_cast_if_present<FloatAttr>(element);
  return real && isIdentity(op, real.getValue()) ? x : OpFoldResult();
}

/// `x op x`
static OpFoldResult foldWithItself(Operation *op, Value x) {
  if (isa<AndOp, OrOp, MaxOp, MinOp>(op))
    return x;
  if (!isa<IntegerType>(elementOf(x)))
    return {};
  if (isa<SubOp, XorOp>(op))
    return makeSplat(op, 0);
  if (auto compare = dyn_cast<CompareOp>(op))
    return makeSplat(op, holds(compare.getDirection(), 0 <=> 0));
  return {};
}

static OpFoldResult foldBinary(Operation *op, ArrayRef<Attribute> constants) {
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  if (lhs == rhs)
    return foldWithItself(op, lhs);
  if (constants[0] && op->hasTrait<OpTrait::IsCommutative>())
    return foldWithConstant(op, rhs, constants[0]);
  return foldWithConstant(op, lhs, constants[1]);
}

static OpFoldResult foldUnary(Operation *op) {
  Value x = op->getOperand(0);
  if (isa<ConvertOp, BitcastOp, RealOp>(op) &&
      x.getType() == op->getResult(0).getType())
    return x;
  if (isa<ImagOp>(op) && isa<FloatType>(elementOf(x)))
    return makeSplat(op, 0);

  Operation *inner = x.getDefiningOp();
  if (!inner)
    return {};
  bool isRepeated = inner->getName() == op->getName();
  if (isRepeated && isa<NegOp, NotOp, BitcastOp>(op))
    return inner->getOperand(0);
  if (isa<ComplexOp>(inner) && isa<RealOp, ImagOp>(op))
    return inner->getOperand(isa<ImagOp>(op));
  auto rounds = llvm::IsaPred<FloorOp, CeilOp, RoundOp, RoundEvenOp>;
  if ((isRepeated && isa<AbsOp>(op)) || (rounds(op) && rounds(inner)))
    return x;
  return {};
}

static OpFoldResult foldSelect(SelectOp op, ArrayRef<Attribute> constants) {
  auto read = [&](int i) { return toInteger(getSplatElement(constants[i])); };
  if (std::optional<int64_t> predicate = read(0))
    return *predicate ? op.getOnTrue() : op.getOnFalse();
  if (op.getOnTrue() == op.getOnFalse())
    return op.getOnTrue();
  if (elementOf(op).isInteger(1) && read(1) == 1 && read(2) == 0)
    return op.getPredicate();
  return {};
}

static OpFoldResult foldIdentities(Operation *op,
                                   ArrayRef<Attribute> constants) {
  if (auto select = dyn_cast<SelectOp>(op))
    return foldSelect(select, constants);
  if (op->getNumOperands() == 2)
    return foldBinary(op, constants);
  return op->getNumOperands() == 1 ? foldUnary(op) : OpFoldResult();
}

OpFoldResult detail::foldElementwise(Operation *op,
                                     ArrayRef<Attribute> constants) {
  RankedTensorType type = typeOf(op->getResult(0));
  if (llvm::is_contained(type.getShape(), 0) || usesNarrowType(op))
    return {};
  SmallVector<Attribute, 3> known(constants);
  if (!type.hasStaticShape()) {
    // No constant has a `?`, so a scalar stands for one that is repeated.
    for (auto [constant, operand] : llvm::zip_equal(known, op->getOperands()))
      if (Attribute element = getSplatElement(operand))
        constant =
            DenseElementsAttr::get(scalarOf(elementOf(operand)), element);
  } else if (isElementwise(op)) {
    if (Attribute constant = foldConstants(op, constants))
      return constant;
  }
  OpFoldResult folded = foldIdentities(op, known);
  auto value = dyn_cast_if_present<Value>(folded);
  return value && value.getType() != type ? OpFoldResult() : folded;
}

OpFoldResult BitcastOp::fold(FoldAdaptor adaptor) {
  return detail::foldElementwise(*this, adaptor.getOperands());
}

} // namespace mlir::topt
