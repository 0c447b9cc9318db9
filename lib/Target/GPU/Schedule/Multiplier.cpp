//===- Multiplier.cpp - How a block multiplies two staged tiles -----------===//

#include "Target/GPU/Schedule/Multiplier.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::topt::simt {
namespace {

/// The threads form a rectangle. Each has a few runs of neighbouring lines on
/// each side, so a warp loads a term's elements in wide accesses with no
/// conflict.
class CoreMultiplier : public Multiplier {
public:
  CoreMultiplier(BlockEmitter &b, Sides<int64_t> lines, Type element,
                 int64_t depth, bool contracts)
      : b(b), lines(lines), element(element), contracts(contracts),
        depth(depth),
        widest(kWidestAccess / std::max<int64_t>(getElementBytes(element), 4)) {
    // The squarer a thread's sums, the fewer loads feed them.
    while (countOwn(1) >= 4 * countOwn(0))
      threads = {threads[0] / 2, threads[1] * 2};
    while (countOwn(0) >= 4 * countOwn(1))
      threads = {threads[0] * 2, threads[1] / 2};
    // A warp covers 4 by 8 threads, if there are as many.
    int64_t across = std::min<int64_t>(threads[1], 8),
            down = kWarpSize / across;
    Point at = b.split(b.thread,
                       {threads[0] / down, threads[1] / across, down, across});
    place = {at[0] * down + at[2], at[1] * across + at[3]};
  }

  int64_t getTileSize(size_t side) const override {
    return depth * (lines[side] + widest);
  }
  IndexExpr getPosition(size_t side, const IndexExpr &line,
                        const IndexExpr &term) const override {
    return term * (lines[side] + widest) + line;
  }
  Sides<IndexExpr> locateSum(int64_t number) const override {
    return {getLine(0, number / countOwn(1)), getLine(1, number % countOwn(1))};
  }
  int64_t getRun() const override { return getRun(1); }

  Scalars accumulate(const Sides<Placement> &tiles,
                     const Scalars &sums) const override {
    auto addTerm = [&](const IndexExpr &term, Scalars next) {
      Sides<Scalars> factors;
      for (size_t side : {0, 1})
        for (int64_t own : llvm::seq(countOwn(side)))
          factors[side].push_back(
              b.load(tiles[side], getPosition(side, getLine(side, own), term),
                     element));
      auto *sum = next.begin();
      for (Scalar row : factors[0]) {
        for (Scalar column : factors[1]) {
          *sum = contracts ? b.emit<math::FmaOp>(row, column, *sum)
                           : *sum + row * column;
          ++sum;
        }
      }
      return next;
    };
    // Within a group, the loads of one term overlap the sums of the last.
    constexpr int64_t kGroup = 8;
    int64_t groups = depth / kGroup;
    return b.foldIndex(0, groups, groups, sums,
                       [&](const IndexExpr &group, Scalars next) {
                         for (int64_t term : llvm::seq(kGroup))
                           next = addTerm(group * kGroup + term, next);
                         return next;
                       });
  }

private:
  int64_t countOwn(size_t side) const { return lines[side] / threads[side]; }
  int64_t getRun(size_t side) const { return std::min(countOwn(side), widest); }
  IndexExpr getLine(size_t side, int64_t own) const {
    int64_t run = getRun(side);
    return (place[side] + own / run * threads[side]) * run + own % run;
  }

  BlockEmitter &b;
  Sides<int64_t> lines;
  Type element;
  bool contracts;
  int64_t depth, widest;
  Sides<int64_t> threads{16, 16};
  Point place;
};

/// The warps form two rows of four, and each has a rectangle of fragments of 16
/// by 8 sums. In a fragment, a lane has a pair of neighbours in every eighth
/// line: lane / 4 selects the line, and lane % 4 the pair.
class TensorCoreMultiplier : public Multiplier {
public:
  TensorCoreMultiplier(BlockEmitter &b, Sides<int64_t> lines, Type element,
                       Sides<bool> alongTerms)
      : b(b), lines(lines), element(element), alongTerms(alongTerms),
        place(b.split(b.thread, {kWarps[0], kWarps[1], 8, 4})) {}

  int64_t getTileSize(size_t side) const override {
    return (alongTerms[side] ? lines[side] : kDepth / 2) * getPitch(side);
  }
  IndexExpr getPosition(size_t side, const IndexExpr &line,
                        const IndexExpr &term) const override {
    if (alongTerms[side])
      return line * getPitch(side) + term;
    return b.algebra.floorDiv(term, 2) * getPitch(side) + line * 2 +
           b.algebra.mod(term, 2);
  }
  Sides<IndexExpr> locateSum(int64_t number) const override {
    int64_t fragment = number / kSums;
    return {getFirstLine(0, fragment / countFragments(1)) + place[2] +
                number / 2 % 2 * 8,
            getFirstLine(1, fragment % countFragments(1)) + place[3] * 2 +
                number % 2};
  }
  int64_t getRun() const override { return 2; }

  Scalars accumulate(const Sides<Placement> &tiles,
                     const Scalars &sums) const override {
    Scalars next = sums;
    for (int64_t term = 0; term < kDepth; term += kFragmentDepth) {
      Sides<SmallVector<Scalars>> fragments;
      for (size_t side : {0, 1})
        for (int64_t fragment : llvm::seq(countFragments(side)))
          fragments[side].push_back(
              loadFragment(tiles[side], side, fragment, term));
      auto *sum = next.begin();
      for (const Scalars &rows : fragments[0])
        for (const Scalars &columns : fragments[1])
          sum = llvm::copy(
              multiplyFragments(rows, columns, ArrayRef(sum, kSums)), sum);
    }
    return next;
  }

private:
  static constexpr Sides<int64_t> kWarps{2, 4}, kFragmentLines{16, 8};
  static constexpr int64_t kFragmentDepth = 16, kSums = 4,
                           kDepth = kTensorCoreDepth;
  /// From a line to the next, or from a pair of terms to the next. The eight
  /// lines of four pairs that a warp reads at once lie in different banks.
  int64_t getPitch(size_t side) const {
    return alongTerms[side] ? kDepth + 8 : 2 * (lines[side] + 8);
  }

  int64_t countFragments(size_t side) const {
    return lines[side] / kWarps[side] / kFragmentLines[side];
  }
  IndexExpr getFirstLine(size_t side, int64_t fragment) const {
    return (place[side] * countFragments(side) + fragment) *
           kFragmentLines[side];
  }

  Scalars loadFragment(const Placement &tile, size_t side, int64_t fragment,
                       int64_t firstTerm) const {
    Scalars elements;
    for (int64_t term : {firstTerm, firstTerm + 8})
      for (int64_t line = 0; line < kFragmentLines[side]; line += 8)
        for (int64_t half : {0, 1})
          elements.push_back(b.load(
              tile,
              getPosition(side, getFirstLine(side, fragment) + place[2] + line,
                          place[3] * 2 + term + half),
              element));
    return elements;
  }

  BlockEmitter &b;
  Sides<int64_t> lines;
  Type element;
  Sides<bool> alongTerms;
  Point place;
};

} // namespace

std::unique_ptr<Multiplier> Multiplier::onCores(BlockEmitter &b,
                                                Sides<int64_t> lines,
                                                Type element, int64_t depth,
                                                bool contracts) {
  return std::make_unique<CoreMultiplier>(b, lines, element, depth, contracts);
}

std::unique_ptr<Multiplier> Multiplier::onTensorCores(BlockEmitter &b,
                                                      Sides<int64_t> lines,
                                                      Type element,
                                                      Sides<bool> alongTerms) {
  return std::make_unique<TensorCoreMultiplier>(b, lines, element, alongTerms);
}

} // namespace mlir::topt::simt
