//===- IndexForms.cpp - Tensors that are functions of their indices -------===//

#include "Structure/Analysis/IndexForms.h"

#include "Dialect/Topt/Constants.h"
#include "Transforms/Ranges.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt::structure {

IndexForm IndexForm::times(int64_t factor) const {
  IndexForm result{factors, shift * factor, scalar, sign * factor};
  for (int64_t &entry : result.factors)
    entry *= factor;
  return result;
}

std::pair<int64_t, int64_t> IndexForm::getRange(ArrayRef<int64_t> shape) const {
  int64_t least = shift, most = shift;
  for (auto [factor, size] : llvm::zip(factors, shape))
    (factor < 0 ? least : most) += factor * (size - 1);
  return {least, most};
}

std::optional<Band> IndexForm::getAxes() const {
  int64_t rank = std::ssize(factors);
  Band axes{positionIn(factors, -1), positionIn(factors, 1)};
  if (axes.spans(rank) || llvm::count(factors, 0) != rank - 2)
    return std::nullopt;
  return axes;
}

MaybeForm addForms(IndexForm sum, const IndexForm &term) {
  if (sum.scalar && term.scalar && sum.scalar != term.scalar)
    return std::nullopt;
  for (auto [factor, more] : llvm::zip_equal(sum.factors, term.factors))
    factor += more;
  sum.shift += term.shift;
  sum.sign += term.sign;
  if (term.scalar)
    sum.scalar = term.scalar;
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

bool IndexForm::isExactIn(RankedTensorType type) const {
  if (llvm::any_of(factors,
                   [](int64_t factor) { return std::abs(factor) > kFar; }))
    return false;
  auto [least, most] = getRange(type.getShape());
  Type element = type.getElementType();
  if (scalar && (std::abs(sign) > 1 || !isWideSigned(element)))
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
    return addForms(first, second.times(isa<SubOp>(op) ? -1 : 1));
  if (isa<DivOp>(op)) {
    first.divisor = second.shift;
    return first.scalar ? MaybeForm() : first;
  }
  if (first.isUniform() && !first.scalar)
    std::swap(first, second);
  if (!second.isUniform() || second.scalar)
    return std::nullopt;
  if (isa<MulOp>(op))
    return first.times(second.shift);
  first.clipping = isa<MaxOp>(op) ? 1 : -1;
  return first;
}

/// Whether `op` rounds down: it divides what is not negative by a constant.
static bool isFloorDivision(DivOp op) {
  return isa<IntegerType>(elementOf(op)) && getSplatInteger(op.getRhs()) > 0 &&
         getRange(op.getLhs()).low >= 0;
}

/// JAX's `x // c` lowers the quotient where `sign(x) != 1 and x % c != 0`,
/// which is nowhere if `x` is not negative. Gives that quotient.
static DivOp matchFloorDivision(SelectOp op) {
  auto getTested = [](Value test, int64_t usual) -> Operation * {
    auto compare = test.getDefiningOp<CompareOp>();
    return compare && compare.getDirection() == Comparison::NE &&
                   getSplatInteger(compare.getRhs()) == usual
               ? compare.getLhs().getDefiningOp()
               : nullptr;
  };
  auto quotient = op.getOnFalse().getDefiningOp<DivOp>();
  auto both = op.getPredicate().getDefiningOp<AndOp>();
  if (!quotient || !both)
    return {};
  auto sign = dyn_cast_if_present<SignOp>(getTested(both.getLhs(), 1));
  auto rest = dyn_cast_if_present<RemOp>(getTested(both.getRhs(), 0));
  return sign && rest && sign.getOperand() == quotient.getLhs() &&
                 llvm::equal(rest->getOperands(), quotient->getOperands())
             ? quotient
             : DivOp();
}

static MaybeForm deriveForm(Value value, int depth) {
  if (DenseElementsAttr constant = getDenseConstant(value))
    return fitConstant(constant);
  if (rankOf(value) == 0)
    return IndexForm{{}, 0, value, 1};
  Operation *op = value.getDefiningOp();
  if (auto iota = dyn_cast_if_present<IotaOp>(op))
    return IndexForm{withSize(Sizes(rankOf(value)), iota.getDimension(), 1)};
  if (auto select = dyn_cast_if_present<SelectOp>(op))
    op = matchFloorDivision(select);
  auto quotient = dyn_cast_if_present<DivOp>(op);
  if (!(isRearrangement(op) || (quotient && isFloorDivision(quotient)) ||
        isa_and_present<AddOp, ConvertOp, MaxOp, MinOp, MulOp, NegOp, SliceOp,
                        SubOp>(op)) ||
      !hasPlainShapes(op))
    return std::nullopt;
  MaybeForm first = getForm(op->getOperand(0), depth + 1);
  if (first && isRearrangement(op))
    return rearrange(op, *first);
  if (!first || !first->isAffine())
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
  if (!second || !second->isAffine())
    return std::nullopt;
  return combine(op, *first, *second);
}

MaybeForm getForm(Value value, int depth) {
  constexpr int kMostDepth = 10;
  if (depth > kMostDepth || !elementOf(value).isIntOrFloat())
    return std::nullopt;
  MaybeForm form = deriveForm(value, depth);
  return form && form->isExactIn(typeOf(value)) ? form : std::nullopt;
}

/// The form of a list of indices that is known at compile time.
static MaybeForm getListForm(Value indices) {
  MaybeForm form = getForm(indices);
  return form && form->isFixed() ? form : std::nullopt;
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
