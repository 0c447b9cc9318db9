//===- Profile.cpp - What is known of each diagonal of a tensor -----------===//

#include "Dialect/Structure/Profile.h"

namespace mlir::topt::structure {

/// These keep the analysis linear in the length of the program.
constexpr size_t kMostSegments = 80, kMostTails = 8;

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
  return {isZero(value) ? zeroOf(tensor) : value};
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

} // namespace mlir::topt::structure
