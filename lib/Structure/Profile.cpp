//===- Profile.cpp - What is known of each diagonal of a tensor -----------===//

#include "Structure/Profile.h"

#include "Dialect/Constants.h"

namespace mlir::topt::structure {

/// These keep the analysis linear in the length of the program.
constexpr size_t kMostSegments = 80, kMostTails = 8, kMostTaints = 12;

bool isZero(Attribute element) {
  if (auto parts = dyn_cast_if_present<ArrayAttr>(element))
    return llvm::all_of(parts, isZero);
  if (auto real = dyn_cast_if_present<FloatAttr>(element))
    return real.getValue().isZero();
  return toInteger(element) == 0;
}

bool isInfinite(Attribute element) {
  auto real = dyn_cast_if_present<FloatAttr>(element);
  return real && real.getValue().isInfinity();
}

Attribute makeInexact(Type element, double value) {
  auto complex = dyn_cast<ComplexType>(element);
  if (!complex)
    return FloatAttr::get(element, value);
  Attribute part = makeInexact(complex.getElementType(), value);
  return ArrayAttr::get(element.getContext(), {part, part});
}

Taint Taint::of(Kind kind, Value source, Attribute equal) {
  Taint taint{kind, source, llvm::to_vector(llvm::seq(rankOf(source))), equal};
  if (auto broadcast = source.getDefiningOp<BroadcastOp>())
    taint = {kind, broadcast.getOperand(), Sizes(broadcast.getDimensions()),
             equal};
  for (auto [place, size] : llvm::zip(taint.dimensions, shapeOf(taint.source)))
    if (size == 1)
      place = -1;
  return taint;
}

Profile Profile::tabulate(int64_t row, int64_t column, Sizes firsts,
                          function_ref<Piece(int64_t)> getPiece) {
  firsts.push_back(-kFar);
  for (int64_t &first : firsts)
    first = std::clamp(first, -kFar, kFar);
  llvm::sort(firsts);
  firsts.erase(llvm::unique(firsts), firsts.end());
  Profile profile{row, column, {}};
  for (int64_t first : firsts)
    profile.segments.push_back({first, getPiece(first)});
  return profile;
}

const Piece &Profile::at(int64_t offset) const {
  const Segment *after = llvm::partition_point(
      llvm::drop_begin(segments),
      [&](const Segment &segment) { return segment.first <= offset; });
  return std::prev(after)->piece;
}

Sizes Profile::getFirsts() const {
  return llvm::map_to_vector(segments, std::mem_fn(&Segment::first));
}

Profile Profile::along(int64_t dimension) const {
  if (dimension == column)
    return *this;
  Sizes firsts = getFirsts();
  for (int64_t &first : firsts)
    first = 1 - first;
  Profile result = tabulate(column, row, firsts,
                            [&](int64_t offset) { return at(-offset); });
  for (const Tail &tail : tails)
    result.tails.push_back({tail.limit.transposed(), tail.piece});
  return result;
}

bool Profile::trim(ArrayRef<int64_t> shape) {
  SmallVector<Segment, 3> kept{{-kFar, at(1 - shape[row])}};
  for (const Segment &segment : segments)
    if (segment.first > 1 - shape[row] && segment.first < shape[column] &&
        segment.piece != kept.back().piece)
      kept.push_back(segment);
  segments = std::move(kept);
  llvm::erase_if(tails, [](const Tail &tail) { return !tail.piece.value; });
  tails.truncate(std::min(tails.size(), kMostTails));
  return std::min(shape[row], shape[column]) >= kLeastSide &&
         segments.size() <= kMostSegments &&
         (segments.size() > 1 || segments[0].piece.value || !tails.empty());
}

static bool keepsZero(Operation *op) {
  return isa<AbsOp, AsinOp, AsinhOp, AtanOp, AtanhOp, CbrtOp, CeilOp, ConvertOp,
             ErfOp, Expm1Op, FloorOp, ImagOp, Log1pOp, NegOp, RealOp,
             RoundEvenOp, RoundOp, SignOp, SinOp, SinhOp, SqrtOp, TanOp,
             TanhOp>(op);
}

/// Null unless the result is the same for zeros of either sign.
static Attribute evaluateKnown(Operation *op, ArrayRef<Attribute> values) {
  Type type = elementOf(op->getResult(0));
  if (llvm::all_of(values, isZero) &&
      (keepsZero(op) || isa<AddOp, SubOp, MulOp>(op)))
    return makeElement(type, 0);
  if (isa<MulOp>(op) && isa<ComplexType>(type) && llvm::any_of(values, isZero))
    return llvm::all_of(
               values,
               [&](Attribute value) {
                 return llvm::none_of(
                     cast<ArrayAttr>(value), [](Attribute part) {
                       return !cast<FloatAttr>(part).getValue().isFinite();
                     });
               })
               ? makeElement(type, 0)
               : nullptr;
  if (isa<ExpOp, LogOp>(op) && isa<FloatType>(type)) {
    Attribute lowest = makeInexact(type, -INFINITY),
              zero = makeElement(type, 0);
    if (isa<ExpOp>(op))
      return values[0] == lowest ? zero : nullptr;
    if (isZero(values[0]))
      return lowest;
    return values[0] == makeElement(type, 1) ? zero : nullptr;
  }
  auto compare = dyn_cast<CompareOp>(op);
  if (isa<AbsOp, AddOp, AndOp, ConvertOp, MaxOp, MinOp, MulOp, NegOp, NotOp,
          OrOp, SubOp, XorOp>(op) ||
      (compare && !compare.getTotalOrder()) ||
      (isa<DivOp>(op) && !isZero(values[1])))
    return evaluateElement(op, values);
  return nullptr;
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

static Piece evaluateSelect(ArrayRef<Piece> operands) {
  if (operands[0].value)
    return operands[isZero(operands[0].value) ? 2 : 1];
  return operands[1] == operands[2] ? operands[1] : Piece();
}

Piece evaluatePiece(Operation *op, ArrayRef<Piece> operands,
                    bool assumeFinite) {
  if (isa<SelectOp>(op))
    return evaluateSelect(operands);
  auto values = llvm::map_to_vector(operands, std::mem_fn(&Piece::value));
  Piece result;
  if (!llvm::is_contained(values, Attribute()))
    result.value = evaluateKnown(op, values);
  else if (values.size() == 2 && (values[0] || values[1]))
    result = absorb(op, !values[0], values[!values[0]], assumeFinite);
  auto real = dyn_cast_if_present<FloatAttr>(result.value);
  if (!result.value || (real && real.getValue().isNaN()))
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
