//===- IndexForms.cpp - Tensors that are functions of their indices -------===//

#include "Transforms/Analysis/IndexForms.h"

#include "Transforms/Analysis/Ranges.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt {

using structure::kFar;

namespace {
/// Only the elements at `index` along `dimension`, if there is one, count.
struct Section {
  int64_t dimension = -1, index = 0;
};
} // namespace

IndexForm IndexForm::times(int64_t factor) const {
  IndexForm result{factors, shift * factor, scalar, sign * factor};
  for (int64_t &entry : result.factors)
    entry *= factor;
  return result;
}

Interval IndexForm::getRange(ArrayRef<int64_t> shape) const {
  int64_t least = shift, most = shift;
  for (auto [factor, size] : llvm::zip(factors, shape))
    (factor < 0 ? least : most) += factor * (size - 1);
  return {least, most};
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

static MaybeForm fitConstant(DenseElementsAttr constant, Section section) {
  Sizes shape(constant.getType().getShape()), strides = computeStrides(shape);
  auto elements = constant.getValues<Attribute>().begin();
  if (section.dimension >= 0) {
    shape[section.dimension] = 1;
    elements += section.index * strides[section.dimension];
  }
  std::optional<int64_t> origin = toSmallInteger(*elements);
  if (!origin)
    return std::nullopt;
  IndexForm form{Sizes(shape.size()), *origin};
  if (constant.isSplat())
    return form;
  for (auto [factor, size, stride] : llvm::zip(form.factors, shape, strides))
    if (size > 1)
      factor = toSmallInteger(*(elements + stride)).value_or(0) - *origin;
  Sizes steps = computeStrides(shape);
  for (int64_t position : llvm::seq(ShapedType::getNumElements(shape)))
    if (Sizes at = delinearize(position, steps);
        toSmallInteger(*(elements + linearize(at, strides))) !=
        *origin + linearize(at, form.factors))
      return std::nullopt;
  return form;
}

bool IndexForm::isExactIn(RankedTensorType type) const {
  if (llvm::any_of(factors,
                   [](int64_t factor) { return std::abs(factor) > kFar; }))
    return false;
  auto [least, most] = getRange(type.getShape());
  Type element = type.getElementType();
  if (scalar && (std::abs(sign) > 1 || !holdsIndices(element)))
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

static MaybeForm getForm(Value value, Section section, int depth);

/// The form of a section, as if it filled the tensor.
static MaybeForm getSectionForm(Value value, Section section, int depth) {
  MaybeForm form = getForm(value, section, depth);
  if (form && section.dimension >= 0)
    form->shift +=
        std::exchange(form->factors[section.dimension], 0) * section.index;
  return form;
}

static MaybeForm deriveForm(Value value, Section section, int depth) {
  if (DenseElementsAttr constant = getDenseConstant(value))
    return fitConstant(constant, section);
  if (rankOf(value) == 0)
    return IndexForm{{}, 0, value, 1};
  Operation *op = value.getDefiningOp();
  if (auto iota = dyn_cast_if_present<IotaOp>(op))
    return IndexForm{withSize(Sizes(rankOf(value)), iota.getDimension(), 1)};
  if (auto parts = dyn_cast_if_present<ConcatenateOp>(op);
      parts && parts.getDimension() == section.dimension && hasPlainShapes(op))
    for (Value part : parts.getInputs()) {
      if (section.index < shapeOf(part)[section.dimension])
        return getSectionForm(part, section, depth + 1);
      section.index -= shapeOf(part)[section.dimension];
    }
  if (auto select = dyn_cast_if_present<SelectOp>(op))
    op = matchFloorDivision(select);
  auto quotient = dyn_cast_if_present<DivOp>(op);
  if (!(isRearrangement(op) || (quotient && isFloorDivision(quotient)) ||
        isa_and_present<AddOp, ConvertOp, MaxOp, MinOp, MulOp, NegOp, ReverseOp,
                        SliceOp, SubOp>(op)) ||
      !hasPlainShapes(op))
    return std::nullopt;
  if (section.dimension >= 0 && !isElementwise(op))
    section.dimension =
        isRearrangement(op)
            ? toOperandDimension(op, section.dimension).value_or(-1)
            : -1;
  MaybeForm first = getForm(op->getOperand(0), section, depth + 1);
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
  if (auto reverse = dyn_cast<ReverseOp>(op))
    for (int64_t d : reverse.getDimensions()) {
      first->shift += first->factors[d] * (shapeOf(value)[d] - 1);
      first->factors[d] *= -1;
    }
  if (op->getNumOperands() == 1)
    return first->times(isa<NegOp>(op) ? -1 : 1);
  MaybeForm second = getForm(op->getOperand(1), section, depth + 1);
  if (!second || !second->isAffine())
    return std::nullopt;
  return combine(op, *first, *second);
}

static MaybeForm getForm(Value value, Section section, int depth) {
  constexpr int kMostDepth = 10;
  if (depth > kMostDepth || !elementOf(value).isIntOrFloat())
    return std::nullopt;
  MaybeForm form = deriveForm(value, section, depth);
  return form && form->isExactIn(typeOf(value)) ? form : std::nullopt;
}

MaybeForm getForm(Value value) { return getForm(value, {}, 0); }

MaybeForm getEntryForm(Value indices, int64_t dimension, int64_t entry) {
  MaybeForm form = getSectionForm(
      indices, {dimension < rankOf(indices) ? dimension : -1, entry}, 0);
  return form && form->isFixed() ? form : std::nullopt;
}

} // namespace mlir::topt
