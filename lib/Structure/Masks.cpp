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
  if (!sum || (sum->scalar && term.scalar))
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
  if (form.scalar && (std::abs(form.sign) != 1 || !isWideSigned(element)))
    return false;
  auto real = dyn_cast<FloatType>(element);
  unsigned bits = real ? real.getFPMantissaWidth()
                       : element.getIntOrFloatBitWidth() - hasSign(element);
  int64_t bound = std::min(kFar, int64_t{1} << std::min(bits, 32U));
  return most < bound && least >= (real || hasSign(element) ? -bound : 0);
}

static MaybeForm deriveForm(Value value, int depth) {
  IndexForm form{Sizes(rankOf(value))};
  if (DenseElementsAttr constant = getDenseConstant(value))
    return fitConstant(constant);
  if (rankOf(value) == 0)
    return IndexForm{{}, 0, value, 1};
  Operation *op = value.getDefiningOp();
  if (auto iota = dyn_cast_if_present<IotaOp>(op)) {
    form.factors[iota.getDimension()] = 1;
    return form;
  }
  if (!isa_and_present<AddOp, BroadcastOp, ConvertOp, MulOp, NegOp, ReshapeOp,
                       SubOp, TransposeOp>(op) ||
      !hasPlainShapes(op))
    return std::nullopt;
  MaybeForm first = getForm(op->getOperand(0), depth + 1);
  if (!first || isa<ConvertOp>(op))
    return first;
  if (isa<NegOp>(op))
    return first->times(-1);
  if (isa<BroadcastOp, ReshapeOp, TransposeOp>(op)) {
    std::swap(form.factors, first->factors);
    for (auto [source, factor] : llvm::enumerate(form.factors)) {
      if (factor == 0 || shapeOf(op->getOperand(0))[source] == 1)
        continue;
      std::optional<int64_t> place = toResultDimension(op, source);
      if (!place)
        return std::nullopt;
      first->factors[*place] = factor;
    }
    return first;
  }
  MaybeForm second = getForm(op->getOperand(1), depth + 1);
  if (!second)
    return std::nullopt;
  if (!isa<MulOp>(op))
    return add(first, second->times(isa<SubOp>(op) ? -1 : 1));
  if (first->isUniform() && !first->scalar)
    std::swap(first, second);
  if (second->isUniform() && !second->scalar)
    return first->times(second->shift);
  return std::nullopt;
}

static MaybeForm getForm(Value value, int depth) {
  constexpr int kMostDepth = 8;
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

std::optional<Profile> recognizeComparison(CompareOp op) {
  if (op.getTotalOrder())
    return std::nullopt;
  Value lhs = op.getLhs(), rhs = op.getRhs();
  int64_t order = rhs.getDefiningOp<AbsOp>() ? -1 : 1;
  if (order < 0)
    std::swap(lhs, rhs);
  auto magnitude = lhs.getDefiningOp<AbsOp>();
  MaybeForm left = getForm(magnitude ? magnitude.getOperand() : lhs);
  MaybeForm right = left ? getForm(rhs) : std::nullopt;
  // The magnitude of the least integer wraps.
  if (!right || (magnitude && !isExactIn(left->times(-1), typeOf(lhs))))
    return std::nullopt;
  return compareForms(*left, bool(magnitude), *right, [&](int64_t difference) {
    return Piece{BoolAttr::get(op.getContext(),
                               holds(op.getDirection(), order * difference))};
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

std::optional<std::pair<int64_t, int64_t>> recognizeDiagonal(Value positions) {
  auto both = positions.getDefiningOp<ConcatenateOp>();
  if (!both) {
    MaybeForm form = getForm(positions);
    if (!form || form->scalar || form->factors[0] != 1)
      return std::nullopt;
    return {{form->shift, form->shift + form->factors[1]}};
  }
  Sizes starts;
  for (Value coordinates : both.getInputs()) {
    MaybeForm form = getForm(coordinates);
    if (both.getDimension() != 1 || shapeOf(coordinates)[1] != 1 || !form ||
        form->scalar || form->factors[0] != 1)
      return std::nullopt;
    starts.push_back(form->shift);
  }
  return {{starts[0], starts[1]}};
}

} // namespace mlir::topt::structure
