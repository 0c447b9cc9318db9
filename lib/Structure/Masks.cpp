//===- Masks.cpp - What a mask means as inequalities on the offset --------===//

#include "Dialect/Constants.h"
#include "Structure/Profile.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt::structure {

namespace {
/// A tensor whose element is `factors . indices + shift + sign * scalar`, with
/// no rounding, and no wrapping while `scalar` is within `kFar` of 0.
struct IndexForm {
  Sizes factors;
  int64_t shift = 0;
  Value scalar = {};
  int64_t sign = 0;
  /// 1 if a `max` may have raised the element above that, and -1 for a `min`.
  int64_t clipping = 0;

  IndexForm times(int64_t factor) const {
    IndexForm result{factors, shift * factor, scalar, sign * factor};
    for (int64_t &entry : result.factors)
      entry *= factor;
    return result;
  }
  bool isUniform() const { return isAll(factors, 0); }
};
using MaybeForm = std::optional<IndexForm>;
} // namespace

static MaybeForm getForm(Value value, int depth = 0);

static MaybeForm add(MaybeForm sum, const IndexForm &term) {
  if (!sum || (sum->scalar && term.scalar && sum->scalar != term.scalar))
    return std::nullopt;
  for (auto [factor, more] : llvm::zip_equal(sum->factors, term.factors))
    factor += more;
  sum->shift += term.shift;
  sum->sign += term.sign;
  if (term.scalar)
    sum->scalar = term.scalar;
  return sum;
}

static std::optional<int64_t> toSmallInteger(Attribute element) {
  if (auto real = dyn_cast<FloatAttr>(element)) {
    double number = real.getValueAsDouble();
    if (std::abs(number) <= kFar && number == std::floor(number))
      return static_cast<int64_t>(number);
  }
  std::optional<int64_t> integer = toInteger(element);
  return integer >= -kFar && integer <= kFar ? integer : std::nullopt;
}

static MaybeForm fitConstant(DenseElementsAttr constant) {
  auto elements = constant.getValues<Attribute>();
  ArrayRef<int64_t> shape = constant.getType().getShape();
  std::optional<int64_t> origin = toSmallInteger(elements[0]);
  if (!origin)
    return std::nullopt;
  IndexForm form{Sizes(shape.size()), *origin};
  if (constant.isSplat())
    return form;
  Sizes strides = computeSuffixProduct(shape);
  for (auto [factor, size, stride] : llvm::zip(form.factors, shape, strides))
    if (size > 1)
      factor = toSmallInteger(elements[stride]).value_or(0) - *origin;
  for (int64_t position : llvm::seq(constant.getNumElements()))
    if (toSmallInteger(elements[position]) !=
        *origin + linearize(delinearize(position, strides), form.factors))
      return std::nullopt;
  return form;
}

static bool isWideSigned(Type type) {
  return type.isSignlessInteger() && type.getIntOrFloatBitWidth() >= 32;
}

static bool isExactIn(const IndexForm &form, RankedTensorType type) {
  int64_t least = form.shift, most = form.shift;
  for (auto [factor, size] : llvm::zip(form.factors, type.getShape())) {
    if (std::abs(factor) > kFar)
      return false;
    (factor < 0 ? least : most) += factor * (size - 1);
  }
  Type element = type.getElementType();
  if (form.scalar && (std::abs(form.sign) > 1 || !isWideSigned(element)))
    return false;
  auto real = dyn_cast<FloatType>(element);
  unsigned bits = real ? real.getFPMantissaWidth()
                       : element.getIntOrFloatBitWidth() - hasSign(element);
  int64_t bound = std::min(kFar, int64_t{1} << std::min(bits, 32U));
  return most < bound && least >= (real || hasSign(element) ? -bound : 0);
}

static MaybeForm rearrange(Operation *op, IndexForm form) {
  Sizes factors(rankOf(op->getResult(0)));
  for (auto [source, factor] : llvm::enumerate(form.factors)) {
    if (factor == 0 || shapeOf(op->getOperand(0))[source] == 1)
      continue;
    std::optional<int64_t> place = toResultDimension(op, source);
    if (!place)
      return std::nullopt;
    factors[*place] = factor;
  }
  form.factors = factors;
  return form;
}

static MaybeForm combine(Operation *op, IndexForm first, IndexForm second) {
  if (isa<AddOp, SubOp>(op))
    return add(first, second.times(isa<SubOp>(op) ? -1 : 1));
  if (first.isUniform() && !first.scalar)
    std::swap(first, second);
  if (!second.isUniform() || second.scalar)
    return std::nullopt;
  if (isa<MulOp>(op))
    return first.times(second.shift);
  first.clipping = isa<MaxOp>(op) ? 1 : -1;
  return first;
}

static MaybeForm deriveForm(Value value, int depth) {
  if (DenseElementsAttr constant = getDenseConstant(value))
    return fitConstant(constant);
  if (rankOf(value) == 0)
    return IndexForm{{}, 0, value, 1};
  Operation *op = value.getDefiningOp();
  if (auto iota = dyn_cast_if_present<IotaOp>(op))
    return IndexForm{withSize(Sizes(rankOf(value)), iota.getDimension(), 1)};
  if (!(isRearrangement(op) ||
        isa_and_present<AddOp, ConvertOp, MaxOp, MinOp, MulOp, NegOp, SliceOp,
                        SubOp>(op)) ||
      !hasPlainShapes(op))
    return std::nullopt;
  MaybeForm first = getForm(op->getOperand(0), depth + 1);
  if (first && isRearrangement(op))
    return rearrange(op, *first);
  if (!first || first->clipping)
    return std::nullopt;
  if (auto slice = dyn_cast<SliceOp>(op)) {
    first->shift += linearize(slice.getStart(), first->factors);
    for (auto [factor, stride] : llvm::zip(first->factors, slice.getStride()))
      factor *= std::min(stride, kFar);
    return first;
  }
  if (op->getNumOperands() == 1)
    return first->times(isa<NegOp>(op) ? -1 : 1);
  MaybeForm second = getForm(op->getOperand(1), depth + 1);
  if (!second || second->clipping)
    return std::nullopt;
  return combine(op, *first, *second);
}

static MaybeForm getForm(Value value, int depth) {
  constexpr int kMostDepth = 10;
  if (depth > kMostDepth || !elementOf(value).isIntOrFloat())
    return std::nullopt;
  MaybeForm form = deriveForm(value, depth);
  return form && isExactIn(*form, typeOf(value)) ? form : std::nullopt;
}

static bool holds(Comparison direction, int64_t difference) {
  using enum Comparison;
  if (difference == 0)
    return direction == EQ || direction == LE || direction == GE;
  return direction == NE || direction == (difference < 0 ? LT : GT) ||
         direction == (difference < 0 ? LE : GE);
}

/// The profile of a comparison of `lhs`, or of its magnitude, with `rhs`.
static std::optional<Profile> compareForms(IndexForm lhs, bool isMagnitude,
                                           IndexForm rhs,
                                           function_ref<Piece(int64_t)> judge) {
  if (!isMagnitude) {
    for (auto [left, right] : llvm::zip(lhs.factors, rhs.factors))
      left -= std::exchange(right, 0);
    MaybeForm moved = add(rhs, {rhs.factors, 0, lhs.scalar, -lhs.sign});
    if (!moved)
      return std::nullopt;
    rhs = *moved;
  } else if (lhs.scalar || !rhs.isUniform()) {
    return std::nullopt;
  }
  int64_t rank = std::ssize(lhs.factors);
  int64_t row = positionIn(lhs.factors, -1),
          column = positionIn(lhs.factors, 1);
  if (row == rank || column == rank || llvm::count(lhs.factors, 0) != rank - 2)
    return std::nullopt;

  // The left side is now the offset plus a shift.
  int64_t top = rhs.shift - lhs.shift, bottom = -rhs.shift - lhs.shift;
  if (!rhs.scalar)
    return Profile::tabulate(
        row, column, {bottom, bottom + 1, top, top + 1}, [&](int64_t offset) {
          int64_t left = offset + lhs.shift;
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
  // The magnitude of the least integer wraps.
  if (magnitude && !(isExactIn(left->times(-1), typeOf(magnitude)) &&
                     isExactIn(left->times(-1), typeOf(lhs)) &&
                     isExactIn(*left, typeOf(lhs))))
    return std::nullopt;

  auto decide = [&](int64_t difference) {
    return holds(op.getDirection(),
                 order * (rounded && difference == 0 ? -1 : difference));
  };
  // Clipping may move the difference any distance in one direction.
  int64_t drift = left->clipping - right->clipping;
  return compareForms(*left, bool(magnitude), *right, [&](int64_t difference) {
    int64_t sign = std::clamp<int64_t>(difference, -1, 1);
    bool outcome = decide(sign);
    if (drift != 0 && sign != drift &&
        (decide(0) != outcome || decide(drift) != outcome))
      return Piece();
    return Piece{BoolAttr::get(op.getContext(), outcome)};
  });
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
    return Piece{isZero(value) ? makeElement(elementOf(op), 0) : value};
  };
  return Profile::tabulate(rank - 2, rank - 1,
                           llvm::to_vector(llvm::seq(1 - rows, columns)),
                           readDiagonal);
}

/// The form of a list of indices that is known at compile time.
static MaybeForm getListForm(Value indices) {
  MaybeForm form = getForm(indices);
  return form && !form->scalar && !form->clipping ? form : std::nullopt;
}

std::optional<std::pair<int64_t, int64_t>> recognizeSteps(Value indices) {
  MaybeForm form = getListForm(indices);
  if (!form || shapeOf(indices)[1] != 1)
    return std::nullopt;
  return {{form->shift, form->factors[0]}};
}

/// The rows and the columns of a list of positions, if it joins two such lists.
static ValueRange splitPositions(Value positions) {
  auto both = positions.getDefiningOp<ConcatenateOp>();
  return both && both.getDimension() == 1 && both.getInputs().size() == 2
             ? both.getInputs()
             : ValueRange();
}

std::optional<std::pair<int64_t, int64_t>> recognizeDiagonal(Value positions) {
  ValueRange lists = splitPositions(positions);
  if (lists.empty()) {
    MaybeForm form = getListForm(positions);
    if (!form || form->factors[0] != 1)
      return std::nullopt;
    return {{form->shift, form->shift + form->factors[1]}};
  }
  auto rows = recognizeSteps(lists[0]), columns = recognizeSteps(lists[1]);
  if (!rows || !columns || rows->second != 1 || columns->second != 1)
    return std::nullopt;
  return {{rows->first, columns->first}};
}

/// Empty unless they are constant, and fit any type that they pass through.
static Sizes readIndices(Value list) {
  while (Operation *op = list.getDefiningOp()) {
    if (!isa<BroadcastOp, ConvertOp, ReshapeOp>(op) ||
        !isWideSigned(elementOf(list)) ||
        countOf(op->getOperand(0)) != countOf(list))
      break;
    if (auto broadcast = dyn_cast<BroadcastOp>(op);
        broadcast && !llvm::is_sorted(broadcast.getDimensions()))
      break;
    list = op->getOperand(0);
  }
  DenseElementsAttr constant = getDenseConstant(list);
  if (!constant || !isWideSigned(elementOf(list)))
    return {};
  Sizes indices;
  for (const APInt &index : constant.getValues<APInt>()) {
    if (index.uge(kFar))
      return {};
    indices.push_back(index.getSExtValue());
  }
  return indices;
}

std::optional<std::pair<int64_t, int64_t>> recognizeOffsets(Value positions) {
  ValueRange lists = splitPositions(positions);
  Sizes offsets;
  if (lists.empty()) {
    // Folded, a short list is one constant.
    Sizes both = getDenseConstant(positions) ? readIndices(positions) : Sizes();
    for (size_t i = 0; i < both.size(); i += 2)
      offsets.push_back(both[i + 1] - both[i]);
  } else {
    for (auto [row, column] :
         llvm::zip(readIndices(lists[0]), readIndices(lists[1])))
      offsets.push_back(column - row);
  }
  if (offsets.empty())
    return std::nullopt;
  return {{*llvm::min_element(offsets), *llvm::max_element(offsets)}};
}

} // namespace mlir::topt::structure
