//===- Profile.cpp - What is known of each diagonal of a tensor -----------===//

#include "Structure/Analysis/Profile.h"

#include "Dialect/Topt/Constants.h"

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

static bool isNan(Attribute element) {
  if (auto parts = dyn_cast_if_present<ArrayAttr>(element))
    return llvm::all_of(parts, isNan);
  auto real = dyn_cast_if_present<FloatAttr>(element);
  return real && real.getValue().isNaN();
}

static bool isFinite(Attribute element) {
  if (auto parts = dyn_cast<ArrayAttr>(element))
    return llvm::all_of(parts, isFinite);
  return cast<FloatAttr>(element).getValue().isFinite();
}

static bool isInfinite(Attribute element) {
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

Taint Taint::at(Kind kind, Value source, Sizes places, Attribute equal) {
  Taint taint{.kind = kind,
              .source = source,
              .start = Sizes(places.size()),
              .sizes = Sizes(shapeOf(source)),
              .equal = equal};
  for (auto [dimension, place, size] : llvm::enumerate(places, taint.sizes)) {
    if (place == kAnywhere) {
      taint.terms.push_back(static_cast<int64_t>(dimension));
      size = 1;
    }
    taint.places.push_back(size == 1 ? kNowhere : place);
  }
  return taint;
}

Taint Taint::of(Kind kind, Value source, Attribute equal) {
  Sizes places = llvm::to_vector(llvm::seq(rankOf(source)));
  while (auto broadcast = source.getDefiningOp<BroadcastOp>()) {
    places = entriesAt(places, broadcast.getDimensions());
    source = broadcast.getOperand();
  }
  return at(kind, source, places, equal);
}

Piece Piece::ofSplat(Value tensor) {
  Attribute value = getSplatElement(tensor);
  return {isZero(value) ? makeElement(elementOf(tensor), 0) : value};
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

Profile Profile::around(const Band &band, const Piece &outside) {
  Profile profile = tabulate(
      band.row, band.column, {band.low, band.high + 1}, [&](int64_t offset) {
        return offset < band.low || offset > band.high ? outside : Piece();
      });
  for (const Limit &limit : band.limits)
    profile.tails.push_back({limit, outside});
  return profile;
}

const Piece &Profile::at(int64_t offset) const {
  const Segment *after = llvm::partition_point(
      llvm::drop_begin(segments),
      [&](const Segment &segment) { return segment.first <= offset; });
  return std::prev(after)->piece;
}

/// Whether `limit` is `inner` under further guards, each of which leaves it as
/// it is or else lifts it. Then all that is beyond it is beyond `inner`.
static bool guardsAgain(Limit limit, const Limit &inner) {
  if (limit.sign == 0)
    return false;
  int64_t open = limit.sign * (limit.isUpper ? kFar : -kFar);
  while (auto choice = limit.scalar.getDefiningOp<SelectOp>()) {
    if (limit.shift != 0 || getSplatInteger(choice.getOnFalse()) != open)
      break;
    limit.scalar = choice.getOnTrue();
    if (limit == inner)
      return true;
  }
  return false;
}

Piece Profile::beyond(const Limit &limit) const {
  for (const Tail &tail : tails)
    if (tail.limit == limit)
      return tail.piece;
  for (const Tail &tail : tails)
    if (guardsAgain(limit, tail.limit))
      return tail.piece;
  if (segments.size() == 1)
    return segments[0].piece;
  std::optional<int64_t> edge = limit.getGuardedEdge();
  if (edge && limit.isUpper && segments.back().first <= *edge + 1)
    return segments.back().piece;
  if (edge && !limit.isUpper && segments[1].first >= *edge)
    return segments[0].piece;
  return {};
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

static bool keepsZeros(Operation *op) {
  return isa<AbsOp, AddOp, AsinOp, AsinhOp, AtanOp, AtanhOp, CbrtOp, CeilOp,
             ComplexOp, ConvertOp, ErfInvOp, ErfOp, Expm1Op, FloorOp, ImagOp,
             Log1pOp, MulOp, NegOp, RealOp, ReducePrecisionOp, RoundEvenOp,
             RoundOp, SignOp, SinOp, SinhOp, SqrtOp, SubOp, TanOp, TanhOp>(op);
}

/// For the real functions that are exact only at some points.
static Attribute evaluateAtExactPoints(Operation *op,
                                       ArrayRef<Attribute> values) {
  // Beyond this, the exponential of an f64 underflows or overflows.
  constexpr double kHugeExponent = 1000;
  auto get = [&](size_t i) {
    return cast<FloatAttr>(values[i]).getValueAsDouble();
  };
  auto give = [&](double value) {
    return makeInexact(elementOf(op->getResult(0)), value);
  };
  if (isa<ExpOp, LogisticOp>(op) && get(0) <= -kHugeExponent)
    return give(0);
  if (isa<ExpOp>(op) && get(0) >= kHugeExponent)
    return give(INFINITY);
  if (isa<LogOp>(op) && (get(0) == 0 || get(0) == 1))
    return give(get(0) == 0 ? -INFINITY : 0);
  if (isa<PowOp>(op) && get(0) == 0 && get(1) > 0)
    return give(0);
  if (isa<ClampOp>(op) && get(0) <= get(1) && get(1) <= get(2))
    return values[1];
  return nullptr;
}

/// Null unless the result is the same for zeros of either sign.
static Attribute evaluateKnown(Operation *op, ArrayRef<Attribute> values) {
  Type type = elementOf(op->getResult(0));
  if ((keepsZeros(op) && llvm::all_of(values, isZero)) ||
      (isa<MulOp>(op) && isa<ComplexType>(type) &&
       llvm::any_of(values, isZero) && llvm::all_of(values, isFinite)))
    return makeElement(type, 0);
  auto compare = dyn_cast<CompareOp>(op);
  if (isa<AbsOp, AddOp, AndOp, ConvertOp, MaxOp, MinOp, MulOp, NegOp, NotOp,
          OrOp, SubOp, XorOp>(op) ||
      (compare && !compare.getTotalOrder()) ||
      (isa<DivOp>(op) && !isZero(values[1])))
    return evaluateElement(op, values);
  return llvm::all_of(values, llvm::IsaPred<FloatAttr>)
             ? evaluateAtExactPoints(op, values)
             : nullptr;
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

static Piece evaluateSelect(SelectOp op, ArrayRef<Piece> operands) {
  if (operands[0].value)
    return operands[isZero(operands[0].value) ? 2 : 1];
  if (operands[1] == operands[2])
    return operands[1];
  for (bool ifTrue : {false, true}) {
    Piece other = operands[ifTrue ? 2 : 1];
    if (!isNan(operands[ifTrue ? 1 : 2].value) || !other.value ||
        other.taints.size() == kMostTaints)
      continue;
    other.taints.push_back(Taint::of(
        ifTrue ? Taint::Kind::True : Taint::Kind::False, op.getPredicate()));
    return other;
  }
  return {};
}

Piece evaluatePiece(Operation *op, ArrayRef<Piece> operands,
                    bool assumeFinite) {
  if (auto select = dyn_cast<SelectOp>(op))
    return evaluateSelect(select, operands);
  auto values = llvm::map_to_vector(operands, std::mem_fn(&Piece::value));
  Piece result;
  if (!llvm::is_contained(values, Attribute()))
    result.value = evaluateKnown(op, values);
  else if (values.size() == 2 && (values[0] || values[1]))
    result = absorb(op, !values[0], values[!values[0]], assumeFinite);
  if (!result.value || isNan(result.value))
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
