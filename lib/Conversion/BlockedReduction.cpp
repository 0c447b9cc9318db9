//===- BlockedReduction.cpp - Long reductions with any combiner -----------===//

#include "Conversion/Combiner.h"

namespace mlir::topt {

int64_t getOutermostStep(MixedSize length, int64_t block) {
  // Beyond so many terms, the outermost blocks are more than `block`.
  constexpr int64_t kManyTerms = int64_t{1} << 28;
  int64_t step = 1;
  while (length.getKnownOr(kManyTerms) / step > block)
    step *= block;
  return step;
}

/// Into how many pieces the terms of a point are cut, to run side by side.
static int64_t countPieces(const Terms &terms, bool rounds) {
  constexpr int64_t kFewPoints = 32, kLongRow = 256;
  constexpr int64_t kLeastPieces = 64, kMostPieces = 512;
  if (!terms.length.isKnown() || !terms.shape.isKnown())
    return 1;
  int64_t points = countElements(terms.shape).getKnown(),
          length = terms.length.getKnown();
  // Too few points would leave lanes and threads idle.
  if (constexpr int64_t kShortPiece = 16, kLongPiece = 4096;
      points < kFewPoints && length >= kLeastPieces * kShortPiece)
    return static_cast<int64_t>(llvm::bit_floor<uint64_t>(
        std::clamp(length / kLongPiece, kLeastPieces, kMostPieces)));
  // A prefetcher follows only a few long rows at once.
  if (constexpr int64_t kRows = 16; rounds && terms.arePointsNeighbours &&
                                    terms.shape.back().getKnown() >= kLongRow &&
                                    length > 16 * kRows)
    return std::min(length / kRows, kMostPieces / 2);
  return 1;
}

namespace {

class BlockedReducer {
public:
  BlockedReducer(Lowering &l, const CombinerRegion &combine, ValueRange inits)
      : l(l), combine(combine), inits(inits),
        block(combine.getBlockLength().value_or(INT64_MAX)) {}

  Values reduce(const Terms &terms) {
    if (int64_t pieces = countPieces(terms, block != INT64_MAX); pieces > 1)
      return reducePieces(terms, pieces);
    auto total = [&](const Scalars &point) {
      auto withTerms = [&] {
        return combine(l.atAll(inits), fold(terms.length, [&](Scalar position) {
                         return terms.read(point, position);
                       }));
      };
      return l.chooseAll(l.index(terms.length) > 0, withTerms,
                         [&] { return l.atAll(inits); });
    };
    return l.tabulate(combine.getAccumulatorTypes(terms.shape.getStatic()),
                      total, terms.shape);
  }

private:
  using ReadFn = function_ref<Scalars(Scalar position)>;

  /// Pieces of one length run side by side. The few terms that are left over
  /// follow their totals.
  Values reducePieces(const Terms &terms, int64_t pieces) {
    int64_t length = terms.length.getKnown() / pieces;
    // Pieces so far apart would share a set of the cache.
    constexpr int64_t kSameSet = 128;
    length -= length % kSameSet == 0;

    int64_t at = terms.arePointsNeighbours ? 0 : std::ssize(terms.shape);
    Sizes shape = insertAt(terms.shape.getStatic(), at, pieces);
    auto total = [&](Scalars point) {
      Scalar start = point[at] * length;
      point.erase(point.begin() + at);
      return fold(length,
                  [&](Scalar i) { return terms.read(point, start + i); });
    };
    Values totals = l.tabulate(combine.getAccumulatorTypes(shape), total);
    int64_t rest = terms.length.getKnown() - pieces * length;
    auto read = [&](const Scalars &point, Scalar position) {
      return l.chooseAll(
          rest == 0 ? l.constant(l.getI1Type(), 1) : position < pieces,
          [&] { return l.atAll(totals, insertAt(point, at, position)); },
          [&] { return terms.read(point, position + pieces * (length - 1)); });
    };
    return reduce(
        {terms.shape, pieces + rest, read, terms.arePointsNeighbours});
  }

  /// The total of `length` terms, without the inits.
  Scalars fold(MixedSize length, ReadFn read) {
    return foldBlocks(l.index(0), l.index(length),
                      getOutermostStep(length, block), read);
  }

  /// Combines the totals of blocks of `step` terms.
  Scalars foldBlocks(Scalar begin, Scalar end, int64_t step, ReadFn read) {
    auto extend = [&](Scalar first, const Scalars &sofar) {
      Scalars next = step == 1 ? read(first)
                               : foldBlocks(first, minimum(first + step, end),
                                            step / block, read);
      return l.chooseAll(
          eq(first, begin), [&] { return next; },
          [&] { return combine(sofar, next); });
    };
    // The first step discards what the loop starts from.
    return l.foldAll(begin, end, l.atAll(inits), extend, step);
  }

  Lowering &l;
  const CombinerRegion &combine;
  ValueRange inits;
  int64_t block;
};

} // namespace

Values reduceInBlocks(Lowering &l, const CombinerRegion &combine,
                      ValueRange inits, const Terms &terms) {
  std::optional<int64_t> block = combine.getBlockLength();
  if (combine.takesAnyOrder() ||
      !(countPieces(terms, block.has_value()) > 1 ||
        (block && !terms.length.isAtMost(2 * *block))))
    return {};
  return BlockedReducer(l, combine, inits).reduce(terms);
}

} // namespace mlir::topt
