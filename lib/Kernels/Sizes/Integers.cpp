//===- Integers.cpp - The integers that follow from sizes -----------------===//

#include "Kernels/Sizes/Integers.h"
#include "Dialect/Kernel/Extents.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {

/// 1 if `lhs` is at least `rhs`, and else 0.
static Size reaches(const Size &lhs, const Size &rhs) {
  return Size::min(Size::max(lhs - rhs + 1, 0), 1);
}

static Size compare(arith::CmpIPredicate predicate, const Size &lhs,
                    const Size &rhs) {
  using enum arith::CmpIPredicate;
  if (predicate == eq || predicate == ne) {
    Size areEqual = Size::min(reaches(lhs, rhs), reaches(rhs, lhs));
    return predicate == eq ? areEqual : -areEqual + 1;
  }
  bool isStrict = llvm::is_contained({slt, sgt, ult, ugt}, predicate);
  return llvm::is_contained({sge, sgt, uge, ugt}, predicate)
             ? reaches(lhs, rhs + isStrict)
             : reaches(rhs, lhs + isStrict);
}

static Size choose(const Size &condition, const Size &onTrue,
                   const Size &onFalse) {
  return onFalse + condition * (onTrue - onFalse);
}

namespace {

/// Evaluates one op, and gathers what that assumes.
class Evaluation {
public:
  std::optional<Size> evaluate(Operation *op, ArrayRef<Size> operands);
  void assume(const Size &slack) { margin = Size::min(margin, slack); }

  Size margin = 0;

private:
  std::optional<Size> evaluate(Operation *op, const Size &lhs, const Size &rhs);
  std::optional<Size> evaluateBits(Operation *op, const Size &lhs,
                                   const Size &rhs);
  Size evaluate(AffineExpr expr, unsigned dimensions, ArrayRef<Size> operands);
  Size floorDiv(const Size &dividend, const Size &divisor) {
    assume(divisor - 1);
    return dividend.floorDiv(divisor);
  }
  Size truncDiv(const Size &dividend, const Size &divisor) {
    auto getSign = [](const Size &x) { return choose(reaches(x, 0), 1, -1); };
    return floorDiv(Size::max(dividend, -dividend),
                    Size::max(divisor, -divisor)) *
           getSign(dividend) * getSign(divisor);
  }
};

} // namespace

Size Evaluation::evaluate(AffineExpr expr, unsigned dimensions,
                          ArrayRef<Size> operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dimension = dyn_cast<AffineDimExpr>(expr))
    return operands[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[dimensions + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Size lhs = evaluate(binary.getLHS(), dimensions, operands);
  Size rhs = evaluate(binary.getRHS(), dimensions, operands);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return lhs * rhs;
  case AffineExprKind::Mod:
    return lhs - floorDiv(lhs, rhs) * rhs;
  case AffineExprKind::CeilDiv:
    return floorDiv(lhs - 1, rhs) + 1;
  default:
    return floorDiv(lhs, rhs);
  }
}

/// Shifts and masks that stand for arithmetic with a power of two.
std::optional<Size> Evaluation::evaluateBits(Operation *op, const Size &lhs,
                                             const Size &rhs) {
  constexpr int64_t kMostShift = 30;
  std::optional<int64_t> bits = rhs.getConstant();
  if (!bits || !llvm::isInt<kMostShift + 2>(*bits))
    return std::nullopt;
  if (isa<arith::AndIOp>(op)) {
    int64_t power = *bits < 0 ? -*bits : *bits + 1;
    if (!llvm::isPowerOf2_64(power))
      return std::nullopt;
    Size aligned = lhs.floorDiv(power) * power;
    return *bits < 0 ? aligned : lhs - aligned;
  }
  if (*bits < 0 || *bits > kMostShift)
    return std::nullopt;
  if (isa<arith::ShRUIOp>(op))
    assume(lhs);
  int64_t power = int64_t{1} << *bits;
  return isa<arith::ShLIOp>(op) ? lhs * power : lhs.floorDiv(power);
}

std::optional<Size> Evaluation::evaluate(Operation *op, const Size &lhs,
                                         const Size &rhs) {
  using namespace arith;
  auto test = dyn_cast<CmpIOp>(op);
  if (op->getOperand(0).getType().isInteger(1))
    return TypeSwitch<Operation *, std::optional<Size>>(op)
        .Case([&](AndIOp) { return Size::min(lhs, rhs); })
        .Case([&](OrIOp) { return Size::max(lhs, rhs); })
        .Case([&](XOrIOp) { return compare(CmpIPredicate::ne, lhs, rhs); })
        .Default(std::nullopt);
  if (isa<DivUIOp, CeilDivUIOp, RemUIOp, MinUIOp, MaxUIOp>(op) ||
      (test && test.getPredicate() >= CmpIPredicate::ult)) {
    assume(lhs);
    assume(rhs);
  }
  if (isa<ShLIOp, ShRSIOp, ShRUIOp, AndIOp>(op))
    return evaluateBits(op, lhs, rhs);
  return TypeSwitch<Operation *, std::optional<Size>>(op)
      .Case([&](AddIOp) { return lhs + rhs; })
      .Case([&](SubIOp) { return lhs - rhs; })
      .Case([&](MulIOp) { return lhs * rhs; })
      .Case<MinSIOp, MinUIOp>([&](Operation *) { return Size::min(lhs, rhs); })
      .Case<MaxSIOp, MaxUIOp>([&](Operation *) { return Size::max(lhs, rhs); })
      .Case<FloorDivSIOp, DivUIOp>(
          [&](Operation *) { return floorDiv(lhs, rhs); })
      .Case<CeilDivSIOp, CeilDivUIOp>(
          [&](Operation *) { return floorDiv(lhs - 1, rhs) + 1; })
      .Case([&](DivSIOp) { return truncDiv(lhs, rhs); })
      .Case<RemSIOp, RemUIOp>(
          [&](Operation *) { return lhs - truncDiv(lhs, rhs) * rhs; })
      .Case([&](CmpIOp) { return compare(test.getPredicate(), lhs, rhs); })
      .Default(std::nullopt);
}

std::optional<Size> Evaluation::evaluate(Operation *op,
                                         ArrayRef<Size> operands) {
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return evaluate(apply.getMap().getResult(0), apply.getMap().getNumDims(),
                    operands);
  if (isa<arith::SelectOp>(op))
    return choose(operands[0], operands[1], operands[2]);
  if (operands.size() == 2)
    return evaluate(op, operands[0], operands[1]);
  if (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op)) {
    assume(operands[0]);
    return operands[0];
  }
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op))
    return op->getOperand(0).getType().isInteger(1) ? -operands[0]
                                                    : operands[0];
  return std::nullopt;
}

/// The scalar that `read` gives, if it takes it from a list of scalars.
static Value getListed(tensor::ExtractOp read) {
  auto list = read.getTensor().getDefiningOp<tensor::FromElementsOp>();
  if (!list || read.getIndices().size() > 1)
    return {};
  std::optional<int64_t> position =
      read.getIndices().empty() ? 0 : getConstantIntValue(read.getIndices()[0]);
  return position && uint64_t(*position) < list.getNumOperands()
             ? list.getOperand(*position)
             : Value();
}

/// Long arithmetic on a size, as in a hash, would grow without end.
static bool isUnwieldy(const Size &size) {
  constexpr size_t kMostMonomials = 32, kMostDegree = 8, kMostDepth = 10;
  return size.getMonomials().size() > kMostMonomials ||
         llvm::any_of(size.getMonomials(), [](const Size::Monomial &monomial) {
           const Size::Symbol &greatest = *monomial.symbols.back();
           return monomial.symbols.size() > kMostDegree ||
                  (greatest.kind != Size::Symbol::Kind::Given &&
                   greatest.number > kMostDepth);
         });
}

void KnownIntegers::follow(Operation *op) {
  if (op->getNumResults() != 1)
    return;
  Value result = op->getResult(0);
  unsigned bits = result.getType().isIndex() ? 64
                  : result.getType().isInteger()
                      ? result.getType().getIntOrFloatBitWidth()
                      : 0;
  if (bits == 0 || bits > 64)
    return;
  if (std::optional<Size> size = getSize(result))
    return set(result, bits == 1 ? Size(*size != 0) : *size);
  if (auto read = dyn_cast<tensor::ExtractOp>(op)) {
    if (std::optional<KnownInteger> listed = lookup(getListed(read)))
      known[result] = *listed;
    return;
  }

  Evaluation evaluation;
  Extents operands;
  for (Value operand : op->getOperands()) {
    std::optional<KnownInteger> found = lookup(operand);
    if (!found)
      return;
    operands.push_back(found->value);
    evaluation.assume(found->margin);
  }
  std::optional<Size> value = evaluation.evaluate(op, operands);
  if (!value || isUnwieldy(*value) || isUnwieldy(evaluation.margin))
    return;
  // An index that overflows is a fault of the program; an integer wraps.
  constexpr unsigned kMostExactBits = 60;
  bits = std::min(bits, kMostExactBits);
  if (!result.getType().isIndex() && !isa<arith::CmpIOp>(op) &&
      (bits > 1 || op->getNumOperands() == 1)) {
    evaluation.assume(*value - (bits == 1 ? 0 : llvm::minIntN(bits)));
    evaluation.assume(-*value + (bits == 1 ? 1 : llvm::maxIntN(bits)));
  }
  known[result] = {*value, evaluation.margin};
}

} // namespace mlir::topt
