//===- Attention.cpp - Recognises scores and their softmax ----------------===//

#include "Transforms/Idioms/Idioms.h"

#include <numbers>

namespace mlir::topt {

DotGeneralOp findProduct(Value x, int64_t row, int64_t column) {
  constexpr size_t kMostOps = 128;
  SetVector<std::tuple<Value, int64_t, int64_t>> reached;
  reached.insert({x, row, column});
  for (size_t next = 0; next < std::min(reached.size(), kMostOps); ++next) {
    std::tie(x, row, column) = reached[next];
    Operation *op = x.getDefiningOp();
    if (!op || !hasPlainShapes(op))
      continue;
    if (auto product = dyn_cast<DotGeneralOp>(op)) {
      auto [lhs, rhs] = Factor::of(product);
      if (lhs.findFree(std::min(row, column)) &&
          rhs.findFree(std::max(row, column)))
        return product;
    } else if (isRearrangement(op)) {
      std::optional<int64_t> first = toOperandDimension(op, row);
      std::optional<int64_t> second = toOperandDimension(op, column);
      if (first && second)
        reached.insert({op->getOperand(0), *first, *second});
    } else if (isElementwise(op)) {
      for (Value operand : op->getOperands())
        if (rankOf(operand) != 0)
          reached.insert({operand, row, column});
    }
  }
  return {};
}

double getScale(Operation *op) {
  if (!isa<ConvertOp, DivOp, MulOp, NegOp>(op) ||
      !isa<FloatType>(elementOf(op->getOperand(0))) ||
      !isa<FloatType>(elementOf(op->getResult(0))))
    return 0;
  if (op->getNumOperands() == 1)
    return isa<NegOp>(op) ? -1 : 1;
  auto constant =
      cast_if_present<FloatAttr>(getSplatElement(op->getOperand(1)));
  double number = constant ? constant.getValueAsDouble() : 0;
  return !std::isnormal(number) ? 0 : isa<DivOp>(op) ? 1 / number : number;
}

static Value skipReshapes(Value x) {
  while (onlyReshapes(x.getDefiningOp()))
    x = x.getDefiningOp()->getOperand(0);
  return x;
}

/// What `x` repeats along `column` alone, or null.
static Value getRepeatedAlong(Value x, int64_t column) {
  auto op = x.getDefiningOp<BroadcastOp>();
  return op && hasKnownSizes(op) && !toOperandDimension(op, column) &&
                 llvm::is_sorted(op.getDimensions()) &&
                 countOf(op.getOperand()) * shapeOf(x)[column] == countOf(x)
             ? skipReshapes(op.getOperand())
             : Value();
}

/// The first operand of `x`, if an `Op` gives it, or else null.
template <typename Op>
static Value undo(Value x) {
  auto op = x ? x.getDefiningOp<Op>() : nullptr;
  return op ? skipReshapes(op->getOperand(0)) : Value();
}

static bool sumsRows(Operation *op, Value weights, int64_t column) {
  auto sum = dyn_cast_if_present<ReduceOp>(op);
  return sum && getCombine(sum) == Combine::Add &&
         sum.getInputs()[0] == weights &&
         sum.getDimensions() == ArrayRef(column);
}

/// Whether a row of `x` is NaN wherever the sum of that row of `weights` is.
static bool followsSum(Value x, Value weights, int64_t column, int depth = 0) {
  constexpr int kMostDepth = 6;
  if (shapeOf(x) != shapeOf(weights))
    x = skipReshapes(x);
  else if (Value rows = getRepeatedAlong(x, column))
    x = rows;
  Operation *op = x.getDefiningOp();
  return sumsRows(op, weights, column) ||
         (depth < kMostDepth &&
          isa_and_present<AddOp, DivOp, MulOp, NegOp, SubOp>(op) &&
          llvm::any_of(
              op->getOperands(),
              [&](Value operand) {
                return followsSum(operand, weights, column, depth + 1);
              }));
}

static bool isOnlyNormalized(Value weights, int64_t column) {
  return llvm::all_of(weights.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    unsigned side = use.getOperandNumber();
    if (auto product = dyn_cast<DotGeneralOp>(user))
      return llvm::is_contained(Factor::of(product)[side].contracting, column);
    return sumsRows(user, weights, column) ||
           (isa<DivOp, MulOp>(user) &&
            followsSum(user->getOperand(1 - side), weights, column));
  });
}

namespace {
/// Follows the scores forward, through ops that are linear in them.
struct SoftmaxSearch {
  /// What has been taken from the scores. Where their maximum is not finite,
  /// the last two may be anything from 0 up.
  enum class Shift : uint8_t { None, Maximum, FiniteMaximum, MoreThanMaximum };
  static constexpr size_t kMostSteps = 6;

  /// Whether `x` is the logarithm of a sum that has a weight of 1.
  bool isLogOfSum(Value x) const {
    Value sum = undo<LogOp>(skipReshapes(x));
    sum = undo<AbsOp>(sum) ? undo<AbsOp>(sum) : sum;
    return sum && llvm::any_of(reachOne, [&](Value weights) {
             Operation *op = sum.getDefiningOp();
             return sumsRows(op, weights, column) &&
                    isZero(getSplatElement(op->getOperand(1)));
           });
  }

  Shift classify(Value rows, size_t depth = 0) const {
    Operation *op = skipReshapes(rows).getDefiningOp();
    if (op == maximum) {
      auto init =
          cast_if_present<FloatAttr>(getSplatElement(op->getOperand(1)));
      return init && init.getValue().isNegInfinity() ? Shift::Maximum
                                                     : Shift::MoreThanMaximum;
    }
    if (depth == kMostSteps)
      return Shift::None;
    if (auto choice = dyn_cast_if_present<SelectOp>(op)) {
      Value kept = skipReshapes(choice.getOnTrue());
      if (kept == undo<IsFiniteOp>(skipReshapes(choice.getPredicate())) &&
          kept.getDefiningOp() == maximum &&
          isZero(getSplatElement(choice.getOnFalse())))
        return std::max(classify(kept), Shift::FiniteMaximum);
    }
    for (unsigned side : {0, 1})
      if ((isa_and_present<MaxOp>(op) ||
           (isa_and_present<AddOp>(op) &&
            isLogOfSum(op->getOperand(1 - side)))) &&
          classify(op->getOperand(side), depth + 1) != Shift::None)
        return Shift::MoreThanMaximum;
    return Shift::None;
  }

  /// Takes `slope` and `shift` through an add or a sub, if that lowers each
  /// row.
  bool lowersRows(OpOperand &use, double &slope, Shift &shift) const {
    Operation *op = use.getOwner();
    unsigned side = use.getOperandNumber();
    Value rows = getRepeatedAlong(op->getOperand(1 - side), column);
    bool isTaken = isa<SubOp>(op) && side == 0;
    if (Value negated = undo<NegOp>(rows)) {
      rows = negated;
      isTaken = !isTaken;
    }
    slope *= isa<SubOp>(op) && side == 1 ? -1 : 1;
    if (!rows || isTaken != (slope > 0))
      return false;
    if (shift != Shift::None)
      return isLogOfSum(rows);
    shift = classify(rows);
    return shift != Shift::None;
  }

  void follow(OpOperand &use, double slope, Shift shift,
              SmallVector<Operation *> path) {
    Operation *op = path.emplace_back(use.getOwner());
    if (isa<ExpOp, Exp2Op>(op) && shift != Shift::None && slope > 0) {
      slope *= isa<Exp2Op>(op) ? std::numbers::ln2 : 1;
      double exponent = elementOf(use.get()).isF64() ? 768 : 128;
      found.underflow = std::max(found.underflow, exponent / slope);
      found.shiftsByMaximum &= shift == Shift::Maximum;
      found.paths.push_back(path);
      if (shift != Shift::MoreThanMaximum)
        reachingOne.push_back(op->getResult(0));
      return;
    }
    if (double scale = getScale(op);
        scale != 0 && (shift != Shift::None || isa<NegOp>(op)))
      slope *= scale;
    else if (!isa<AddOp, SubOp>(op) || !lowersRows(use, slope, shift))
      return;
    if (path.size() < kMostSteps)
      for (OpOperand &next : op->getUses())
        follow(next, slope, shift, path);
  }

  Operation *maximum;
  int64_t column;
  /// The weights whose greatest is 1, by an earlier search and by this one.
  SmallVector<Value> reachOne, reachingOne;
  Softmax found;
};
} // namespace

std::optional<Softmax> Softmax::of(ReduceOp maximum) {
  Value scores = maximum.getInputs()[0];
  if (maximum.getDimensions().size() != 1 ||
      !isa<FloatType>(elementOf(scores)) || getCombine(maximum) != Combine::Max)
    return std::nullopt;
  int64_t column = maximum.getDimensions()[0];
  // The sum of what the first search finds may go into other exponentials.
  SoftmaxSearch search{maximum, column};
  for (int round = 0; round < 2; ++round) {
    search = {maximum, column, search.reachingOne};
    for (OpOperand &use : scores.getUses())
      search.follow(use, 1, SoftmaxSearch::Shift::None, {});
  }
  Softmax &found = search.found;
  if (found.paths.empty())
    return std::nullopt;
  Operation *op = maximum, *weights = found.paths[0].back();
  while (op != weights && op->hasOneUse())
    op = *op->user_begin();
  found.isOnlyNormalized =
      op == weights && found.shiftsByMaximum &&
      topt::isOnlyNormalized(weights->getResult(0), column);
  return found;
}

} // namespace mlir::topt
