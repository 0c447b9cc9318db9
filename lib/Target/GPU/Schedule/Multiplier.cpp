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
  CoreMultiplier(BlockEmitter &b, const Sides<TileLayout> &layouts,
                 bool contracts)
      : b(b), layouts(layouts), element(layouts[0].element),
        contracts(contracts),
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

  Sides<IndexExpr> locateSum(int64_t number) const override {
    return {getLine(0, number / countOwn(1)), getLine(1, number % countOwn(1))};
  }
  int64_t getRun() const override { return getRun(1); }

  Scalars accumulate(ArrayRef<Placement> tiles,
                     const Scalars &sums) const override {
    auto addTerm = [&](const IndexExpr &term, Scalars next) {
      Sides<Scalars> factors;
      for (size_t side : {0, 1})
        for (int64_t own : llvm::seq(countOwn(side)))
          factors[side].push_back(b.load(
              tiles[side], layouts[side].getPosition(getLine(side, own), term),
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
    int64_t groups = layouts[0].terms / kGroup;
    return b.foldIndex(0, groups, groups, sums,
                       [&](const IndexExpr &group, Scalars next) {
                         for (int64_t term : llvm::seq(kGroup))
                           next = addTerm(group * kGroup + term, next);
                         return next;
                       });
  }

private:
  int64_t countOwn(size_t side) const {
    return layouts[side].lines / threads[side];
  }
  int64_t getRun(size_t side) const { return std::min(countOwn(side), widest); }
  IndexExpr getLine(size_t side, int64_t own) const {
    int64_t run = getRun(side);
    return (place[side] + own / run * threads[side]) * run + own % run;
  }

  BlockEmitter &b;
  Sides<TileLayout> layouts;
  Type element;
  bool contracts;
  int64_t widest;
  Sides<int64_t> threads{16, 16};
  Point place;
};

/// The warps form two rows of four, and each has a rectangle of fragments.
class TensorCoreMultiplier : public Multiplier {
public:
  TensorCoreMultiplier(BlockEmitter &b, const Sides<TileLayout> &layouts,
                       TensorCores cores)
      : b(b), layouts(layouts), cores(cores),
        place(b.split(b.thread, {kWarps[0], kWarps[1], 8, 4})) {}

  Scalars accumulate(ArrayRef<Placement> tiles,
                     const Scalars &sums) const override {
    Scalars next = sums;
    int64_t depth = cores.countTerms();
    for (int64_t term = 0; term < layouts[0].terms; term += 2 * depth) {
      SmallVector<Scalars> columns;
      for (int64_t j : llvm::seq(countFragments(1)))
        columns.push_back(cores.loadColumns(b, tiles[1], layouts[1],
                                            getFirstLine(1, j), term));
      for (int64_t half : {0, 1}) {
        Scalar *sum = next.begin();
        for (int64_t i : llvm::seq(countFragments(0))) {
          Scalars rows = cores.loadRows(
              b, tiles[0], layouts[0], getFirstLine(0, i), term + half * depth);
          for (ArrayRef<Scalar> both : columns)
            cores.multiply(rows, both.slice(2 * half, 2),
                           {std::exchange(sum, sum + kSums), kSums});
        }
      }
    }
    return next;
  }

  /// Two neighbouring lanes trade halves of two fragments, so that a row of
  /// 16-bit results fills a sector.
  void regroup(Scalars &sums) const override {
    if (getRun() == 2)
      return;
    Scalar isOdd = ne(b.materialize(b.algebra.mod(place[3], 2)), 0);
    for (Scalar *first = sums.begin(); first != sums.end();
         first += 2 * kSums) {
      Scalars old(first, first + 2 * kSums);
      for (int64_t i : llvm::seq(kSums)) {
        Scalar left = old[i], right = old[kSums + i];
        Scalar traded = shuffleXor(select(isOdd, left, right), 1);
        first[i / 2 * 4 + i % 2] = select(isOdd, traded, left);
        first[i / 2 * 4 + i % 2 + 2] = select(isOdd, right, traded);
      }
    }
  }

  Sides<IndexExpr> locateSum(int64_t number) const override {
    int64_t run = getRun(), fragment = number / (2 * run) * (run / 2);
    IndexExpr column = run == 2 ? place[3] * 2
                                : b.algebra.mod(place[3], 2) * 8 +
                                      b.algebra.floorDiv(place[3], 2) * 4;
    return {getFirstLine(0, fragment / countFragments(1)) + place[2] +
                number / run % 2 * 8,
            getFirstLine(1, fragment % countFragments(1)) + column +
                number % run};
  }
  int64_t getRun() const override { return countFragments(1) > 1 ? 4 : 2; }

private:
  static constexpr Sides<int64_t> kWarps{2, 4};
  static constexpr int64_t kSums = TensorCores::kSums;

  int64_t countFragments(size_t side) const {
    return layouts[side].lines / kWarps[side] / TensorCores::kLines[side];
  }
  IndexExpr getFirstLine(size_t side, int64_t fragment) const {
    return (place[side] * countFragments(side) + fragment) *
           TensorCores::kLines[side];
  }

  BlockEmitter &b;
  Sides<TileLayout> layouts;
  TensorCores cores;
  Point place;
};

} // namespace

std::unique_ptr<Multiplier>
Multiplier::onCores(BlockEmitter &b, const Sides<TileLayout> &layouts,
                    bool contracts) {
  return std::make_unique<CoreMultiplier>(b, layouts, contracts);
}

std::unique_ptr<Multiplier>
Multiplier::onTensorCores(BlockEmitter &b, const Sides<TileLayout> &layouts,
                          TensorCores cores) {
  return std::make_unique<TensorCoreMultiplier>(b, layouts, cores);
}

} // namespace mlir::topt::simt
