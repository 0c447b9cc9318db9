//===- Masks.cpp - What a mask means as inequalities on the offset --------===//

#include "Transforms/Analysis/IndexForms.h"
#include "Transforms/Idioms/Idioms.h"

namespace mlir::topt::structure {

/// The row and the column, if `form` goes by `step` times the offset.
static std::optional<Band> getAxes(const IndexForm &form, int64_t step = 1) {
  int64_t rank = std::ssize(form.factors);
  Band axes{positionIn(form.factors, -step), positionIn(form.factors, step)};
  if (axes.spans(rank) || llvm::count(form.factors, 0) != rank - 2)
    return std::nullopt;
  return axes;
}

/// The profile of a comparison of `lhs`, or of its magnitude, with `rhs`.
static std::optional<Profile> compareForms(IndexForm lhs, bool isMagnitude,
                                           IndexForm rhs,
                                           function_ref<Piece(int64_t)> judge) {
  if (!isMagnitude) {
    for (auto [left, right] : llvm::zip(lhs.factors, rhs.factors))
      left -= std::exchange(right, 0);
    MaybeForm moved = addForms(rhs, {rhs.factors, 0, lhs.scalar, -lhs.sign});
    if (!moved)
      return std::nullopt;
    rhs = *moved;
  } else if (lhs.scalar || !rhs.isUniform()) {
    return std::nullopt;
  }
  int64_t step = 1;
  for (int64_t factor : lhs.factors)
    step = rhs.scalar ? 1 : std::max(step, factor);
  std::optional<Band> axes = getAxes(lhs, step);
  if (!axes)
    return std::nullopt;
  int64_t row = axes->row, column = axes->column;

  // The left side is now `step` times the offset, plus a shift.
  int64_t top = llvm::divideFloorSigned(rhs.shift - lhs.shift, step);
  int64_t bottom = llvm::divideFloorSigned(-rhs.shift - lhs.shift, step);
  if (!rhs.scalar)
    return Profile::tabulate(
        row, column, {bottom, bottom + 1, top, top + 1}, [&](int64_t offset) {
          int64_t left = step * offset + lhs.shift;
          return judge((isMagnitude ? std::abs(left) : left) - rhs.shift);
        });
  Profile profile{row, column};
  int64_t aboveStartsEarly = judge(0) == judge(1);
  Limit upper{true, rhs.scalar, rhs.sign, top - aboveStartsEarly};
  profile.tails.push_back({upper, judge(1)});
  if (isMagnitude)
    profile.tails.push_back(
        {{false, rhs.scalar, -rhs.sign, bottom + aboveStartsEarly}, judge(1)});
  else
    profile.tails.push_back(
        {{false, rhs.scalar, rhs.sign, top + (judge(0) == judge(-1))},
         judge(-1)});
  return profile;
}

/// What `op` gives if its left side less its right is within `difference`.
static Piece judgeWithin(CompareOp op, Interval difference) {
  std::optional<bool> outcome = difference.decide(
      [&](int sign) { return holds(op.getDirection(), sign <=> 0); });
  return {outcome ? BoolAttr::get(op.getContext(), *outcome) : nullptr};
}

/// For the numbers of blocks, as in `i // 64 == j // 64`. Indices less than a
/// block apart may be in the same one.
static std::optional<Profile> compareBlocks(CompareOp op, const IndexForm &lhs,
                                            const IndexForm &rhs) {
  if (lhs.divisor != rhs.divisor)
    return std::nullopt;
  IndexForm difference = *addForms(lhs, rhs.times(-1));
  std::optional<Band> axes = getAxes(difference);
  if (!axes)
    return std::nullopt;
  int64_t middle = -difference.shift, block = lhs.divisor;
  return Profile::tabulate(
      axes->row, axes->column,
      {middle - block + 1, middle, middle + 1, middle + block},
      [&](int64_t offset) {
        int64_t gap = offset - middle;
        return judgeWithin(op, Interval::between(gap, gap / block));
      });
}

/// For a constant such as 4.5, the integer below it.
static MaybeForm roundDown(Value value) {
  auto real = dyn_cast_if_present<FloatAttr>(getSplatElement(value));
  double number = real ? real.getValueAsDouble() : NAN;
  if (!(std::abs(number) < kFar) || number == std::floor(number))
    return std::nullopt;
  return IndexForm{Sizes(rankOf(value)),
                   static_cast<int64_t>(std::floor(number))};
}

static AbsOp matchMagnitude(Value x) {
  auto convert = x.getDefiningOp<ConvertOp>();
  if (convert && elementOf(x).isIntOrFloat())
    x = convert.getOperand();
  return x.getDefiningOp<AbsOp>();
}

std::optional<Profile> recognizeComparison(CompareOp op) {
  if (op.getTotalOrder())
    return std::nullopt;
  Value lhs = op.getLhs(), rhs = op.getRhs();
  int64_t order = matchMagnitude(rhs) ? -1 : 1;
  if (order < 0)
    std::swap(lhs, rhs);
  AbsOp magnitude = matchMagnitude(lhs);
  MaybeForm left = getForm(magnitude ? magnitude.getOperand() : lhs);
  if (!left)
    return std::nullopt;
  MaybeForm rounded = roundDown(rhs), right = rounded ? rounded : getForm(rhs);
  if (!right || (left->clipping && (magnitude || right->clipping)))
    return std::nullopt;
  if (left->divisor != 1 || right->divisor != 1)
    return magnitude ? std::nullopt : compareBlocks(op, *left, *right);
  // The magnitude of the least integer wraps.
  if (magnitude &&
      !(left->times(-1).isExactIn(typeOf(magnitude)) &&
        left->times(-1).isExactIn(typeOf(lhs)) && left->isExactIn(typeOf(lhs))))
    return std::nullopt;

  // Clipping may move the difference any distance in one direction.
  int64_t drift = left->clipping - right->clipping;
  return compareForms(*left, bool(magnitude), *right, [&](int64_t difference) {
    if (rounded && difference == 0)
      difference = -1;
    int64_t farthest = drift == 0 ? difference : drift * Interval::kFar;
    return judgeWithin(op,
                       Interval::between(order * difference, order * farthest));
  });
}

std::optional<Profile> recognizeStripe(Value mask, const Band &axes) {
  auto broadcast = mask.getDefiningOp<BroadcastOp>();
  auto op =
      (broadcast ? broadcast.getOperand() : mask).getDefiningOp<CompareOp>();
  if (!op || op.getTotalOrder() || rankOf(op) == 0)
    return std::nullopt;
  MaybeForm lhs = getForm(op.getLhs());
  MaybeForm rhs = lhs ? getForm(op.getRhs()) : std::nullopt;
  if (!rhs || !lhs->isFixed() || !rhs->isFixed() || !rhs->isUniform())
    return std::nullopt;
  int64_t index = positionIn(lhs->factors, 1);
  if (index == rankOf(op) || llvm::count(lhs->factors, 0) != rankOf(op) - 1 ||
      shapeOf(op)[index] == 1)
    return std::nullopt;
  index = broadcast ? broadcast.getDimensions()[index] : index;
  if (!axes.spans(index))
    return std::nullopt;

  // A diagonal meets the columns from its offset to `reach` beyond that.
  int64_t row = axes.along(index).row, reach = shapeOf(mask)[row] - 1;
  int64_t edge = rhs->shift - lhs->shift;
  return Profile::tabulate(
             row, index, {edge - reach, edge - reach + 1, edge, edge + 1},
             [&](int64_t offset) {
               return judgeWithin(op, {offset - edge, offset + reach - edge});
             })
      .along(axes.column);
}

/// The operand of `op` that varies, if the result only rises or only falls with
/// it as long as both are finite.
static Value getMonotoneOperand(Operation *op) {
  auto compare = dyn_cast<CompareOp>(op);
  if (compare ? compare.getTotalOrder() ||
                    compare.getDirection() == Comparison::EQ ||
                    compare.getDirection() == Comparison::NE
              : !isa<AddOp, ConvertOp, DivOp, MaxOp, MinOp, MulOp, NegOp,
                     SqrtOp, SubOp>(op) ||
                    !isa<Float32Type, Float64Type>(elementOf(op->getResult(0))))
    return {};
  if (op->getNumOperands() == 1 || getSplatElement(op->getOperand(1)))
    return op->getOperand(0);
  return !isa<DivOp>(op) && getSplatElement(op->getOperand(0))
             ? op->getOperand(1)
             : Value();
}

/// Applies `steps` to `element`, the last first. Null if one is not finite.
static Attribute evaluateSteps(ArrayRef<Operation *> steps, Attribute element) {
  for (Operation *op : llvm::reverse(steps)) {
    element = evaluateElement(
        op, llvm::map_to_vector(op->getOperands(), [&](Value x) {
          return getSplatElement(x) ? getSplatElement(x) : element;
        }));
    auto real = dyn_cast_if_present<FloatAttr>(element);
    if (!element || (real && !real.getValue().isFinite()))
      return nullptr;
  }
  return isZero(element) ? zeroOf(steps[0]->getResult(0)) : element;
}

std::optional<Profile> recognizeTaper(Operation *op) {
  constexpr size_t kMostSteps = 8;
  SmallVector<Operation *> steps{op};
  while (Value x = getMonotoneOperand(steps.back())) {
    if (!x.getDefiningOp() || steps.size() == kMostSteps)
      return std::nullopt;
    steps.push_back(x.getDefiningOp());
  }
  Operation *root = steps.back();
  bool isSquare =
      isa<MulOp>(root) && root->getOperand(0) == root->getOperand(1);
  MaybeForm form = isSquare || isa<AbsOp>(root) ? getForm(root->getOperand(0))
                                                : std::nullopt;
  std::optional<Band> axes = form ? getAxes(*form) : std::nullopt;
  if (!axes || !form->isFixed())
    return std::nullopt;
  RankedTensorType type = typeOf(root->getOperand(0));
  Type element = type.getElementType();
  auto [least, most] = form->getRange(type.getShape());
  int64_t farthest = std::max(-least, most);
  if (isa<IntegerType>(element) &&
      farthest * (isSquare ? farthest : 1) >
          llvm::maxIntN(element.getIntOrFloatBitWidth()))
    return std::nullopt;

  auto valueAt = [&](int64_t distance) {
    return evaluateSteps(steps, makeElement(element, distance));
  };
  Attribute outside = valueAt(farthest);
  if (!outside || !valueAt(0))
    return std::nullopt;
  int64_t radius = *llvm::partition_point(
      llvm::seq_inclusive<int64_t>(0, farthest),
      [&](int64_t distance) { return valueAt(distance) != outside; });
  // An add may fuse with a multiply, and round otherwise at the edge.
  radius += llvm::any_of(steps, llvm::IsaPred<AddOp, SubOp>);
  if (radius >= farthest)
    return std::nullopt;
  return Profile::around({axes->row, axes->column, 1 - radius - form->shift,
                          radius - 1 - form->shift},
                         {outside});
}

std::optional<Profile> recognizeConstant(ConstantOp op) {
  DenseElementsAttr constant = getDenseConstant(op);
  if (!constant || constant.isSplat() || !elementOf(op).isIntOrFloat())
    return std::nullopt;
  int64_t rank = rankOf(op), rows = shapeOf(op)[rank - 2];
  int64_t columns = shapeOf(op).back(), matrices = countOf(op) / rows / columns;
  auto bits = constant.bitcast(
      IntegerType::get(op.getContext(), elementOf(op).getIntOrFloatBitWidth()));
  auto elements = bits.getValues<APInt>();
  // Weights, which differ at once, should not cost a pass over all diagonals.
  auto repeatsAt = [&](int64_t position) {
    return elements[position] == elements[position + columns + 1];
  };
  if (std::min(rows, columns) < kLeastSide ||
      !(repeatsAt(columns - 2) || repeatsAt((rows - 2) * columns)))
    return std::nullopt;

  auto readDiagonal = [&](int64_t offset) {
    offset = std::max(offset, 1 - rows);
    int64_t top = std::max<int64_t>(-offset, 0);
    int64_t start = top * (columns + 1) + offset;
    for (int64_t matrix : llvm::seq(matrices))
      for (int64_t i : llvm::seq(std::min(rows, columns - offset) - top))
        if (elements[matrix * rows * columns + start + i * (columns + 1)] !=
            elements[start])
          return Piece();
    Attribute value = constant.getValues<Attribute>()[start];
    return Piece{isZero(value) ? zeroOf(op) : value};
  };
  return Profile::tabulate(rank - 2, rank - 1,
                           llvm::to_vector(llvm::seq(1 - rows, columns)),
                           readDiagonal);
}

/// Empty unless they are constant, and fit any type that they pass through.
static Sizes readIndices(Value list) {
  DenseElementsAttr constant = getDenseConstant(getIndexSource(list));
  if (!constant || !holdsIndices(elementOf(list)))
    return {};
  Sizes indices;
  for (const APInt &index : constant.getValues<APInt>()) {
    if (index.uge(kFar))
      return {};
    indices.push_back(index.getSExtValue());
  }
  return indices;
}

std::optional<Profile> recognizeScatter(ScatterOp op) {
  Piece outside = Piece::ofSplat(op.getInputs()[0]);
  if (!outside.value || !scattersIntoMatrices(op))
    return std::nullopt;
  // Folded, a short list is one constant.
  Sizes offsets, pairs = readIndices(op.getScatterIndices());
  for (size_t i = 0; i < pairs.size(); i += 2)
    offsets.push_back(pairs[i + 1] - pairs[i]);
  if (auto lists = op.getScatterIndices().getDefiningOp<ConcatenateOp>();
      lists && lists.getDimension() == 1 && lists.getNumOperands() == 2)
    for (auto [row, column] : llvm::zip(readIndices(lists.getOperand(0)),
                                        readIndices(lists.getOperand(1))))
      offsets.push_back(column - row);
  if (offsets.empty())
    return std::nullopt;
  ArrayRef<int64_t> both = op.getScatterDimsToOperandDims();
  auto [low, high] = std::ranges::minmax(offsets);
  return Profile::around({both[0], both[1], low, high}, outside);
}

} // namespace mlir::topt::structure
