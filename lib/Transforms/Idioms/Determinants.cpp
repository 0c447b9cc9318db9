//===- Determinants.cpp - Recognises the parts of JAX's slogdet -----------===//

#include "Transforms/Idioms/Idioms.h"

namespace mlir::topt {

namespace {
class DeterminantMatcher : public DeterminantPart {
public:
  bool match(Value x) {
    return isSingular(x) || isLogarithm(x) || isParity(x, /*isReal=*/true) ||
           isPhase(x);
  }

private:
  /// The operand of `x`, if an `Op` gives it.
  template <typename Op>
  Value undo(Value x, unsigned operand = 0) {
    auto op = x ? x.getDefiningOp<Op>() : nullptr;
    if (!op)
      return {};
    ops.insert(op);
    return op->getOperand(operand);
  }

  Value undoAnyConvert(Value x) {
    Value operand = undo<ConvertOp>(x);
    return operand && isInexact(elementOf(operand)) ? operand : x;
  }

  template <typename Step>
  Value undoReduce(Value x) {
    auto op = x ? x.getDefiningOp<ReduceOp>() : nullptr;
    return op && isa_and_present<Step>(getCombiningOp(op)) &&
                   op.getDimensions() == ArrayRef(rankOf(x))
               ? undo<ReduceOp>(x)
               : Value();
  }

  Value undoCompare(Value x, Comparison direction,
                    function_ref<bool(Value)> isRhs) {
    auto op = x ? x.getDefiningOp<CompareOp>() : nullptr;
    return op && op.getDirection() == direction && !op.getTotalOrder() &&
                   isRhs(op.getRhs())
               ? undo<CompareOp>(x)
               : Value();
  }

  /// The flags that `x` counts.
  Value undoCount(Value x) {
    return x && elementOf(x).isSignlessInteger() &&
                   elementOf(x).getIntOrFloatBitWidth() >= 32 &&
                   undoReduce<AddOp>(x) &&
                   isZero(getSplatElement(x.getDefiningOp()->getOperand(1)))
               ? undo<ConvertOp>(undoReduce<AddOp>(x))
               : Value();
  }

  bool isResult(Value x, unsigned number) {
    auto op = x ? x.getDefiningOp<LuOp>() : nullptr;
    if (!op || op->getResult(number) != x || (lu && lu != op))
      return false;
    lu = op;
    return true;
  }

  bool isDiagonal(Value x) {
    auto part = x ? x.getDefiningOp<DiagPartOp>() : nullptr;
    return part && part.getOffset() == 0 &&
           part.getBatchDims() == rankOf(part) - 1 &&
           isResult(part.getInput(), 0);
  }

  static bool isZeros(Value x) { return isZero(getSplatElement(x)); }

  bool isSingular(Value x) {
    return isDiagonal(
        undoCompare(undoReduce<OrOp>(x), Comparison::EQ, isZeros));
  }

  bool isLogarithm(Value x) {
    return isDiagonal(
        undo<AbsOp>(undo<LogOp>(undoAnyConvert(undoReduce<AddOp>(x)))));
  }

  bool countsSwaps(Value x) {
    auto isRows = [](Value rows) {
      auto count = rows.getDefiningOp<IotaOp>();
      return count && count.getDimension() == rankOf(rows) - 1;
    };
    return isResult(undoCompare(undoCount(x), Comparison::NE, isRows), 1);
  }

  /// Of the row exchanges, and for real numbers the negative pivots too.
  bool isParity(Value x, bool isReal) {
    Value count = undo<RemOp>(x);
    if (!count || getSplatInteger(undo<RemOp>(x, 1)) != 2)
      return false;
    if (!isReal)
      return countsSwaps(count);
    Value negatives = undoCount(undo<AddOp>(count, 1));
    return countsSwaps(undo<AddOp>(count)) && elementOf(lu.getA()).isFloat() &&
           isDiagonal(undoCompare(negatives, Comparison::LT, isZeros));
  }

  /// What the integer `x` is, if it depends on the parity alone.
  Attribute evaluate(Value x, int64_t parity, int depth = 0) {
    constexpr int kMostDepth = 8;
    if (Attribute same = getSplatElement(x))
      return same;
    if (isParity(x, /*isReal=*/false))
      return makeElement(elementOf(x), parity);
    Operation *op = x.getDefiningOp();
    if (!op || !isElementwise(op) || depth > kMostDepth)
      return {};
    ops.insert(op);
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return evaluate(operand, parity, depth + 1);
    });
    return llvm::is_contained(operands, Attribute())
               ? Attribute()
               : evaluateElement(op, operands);
  }

  /// The product of `d / abs(d)` over the diagonal, times the sign of the
  /// permutation.
  bool isPhase(Value x) {
    Value phases = undoReduce<MulOp>(undo<MulOp>(x));
    Value sign = undo<ConvertOp>(undo<MulOp>(x, 1));
    return sign && isDiagonal(undo<DivOp>(phases)) &&
           isDiagonal(undo<AbsOp>(undoAnyConvert(undo<DivOp>(phases, 1)))) &&
           toInteger(evaluate(sign, 0)) == 1 &&
           toInteger(evaluate(sign, 1)) == -1;
  }
};
} // namespace

std::optional<DeterminantPart> DeterminantPart::of(Value x) {
  DeterminantMatcher matcher;
  return matcher.match(x) ? std::optional<DeterminantPart>(matcher)
                          : std::nullopt;
}

} // namespace mlir::topt
