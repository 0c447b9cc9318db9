//===- ColumnPrefetcher.h - Fetches a product's next block ----------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_COLUMNPREFETCHER_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_COLUMNPREFETCHER_H

#include "Target/CPU/Schedule/ProductPlan.h"
#include "Target/CPU/Schedule/TileEmitter.h"

namespace mlir::topt::cpu {

/// Each register tile asks the cache for its share of the next block of the
/// column operand, so that memory works while the sums do.
class ColumnPrefetcher {
public:
  ColumnPrefetcher(TileEmitter &t, const StageInfo &stage,
                   const ProductPlan &plan);

  /// `block` is `box` with the current terms, and `part` has its columns.
  void startBlock(const Box &box, const Box &block, const Axis &part);
  /// `TileEmitter::foldAxes` for a register tile, with its share of the fetches
  /// spread over the `terms`. All at once would fill the core's queue.
  Scalars foldTerms(ArrayRef<Axis> terms, const Scalars &initial,
                    TileEmitter::Step step, int64_t granule = 1);

  /// For an operand in panels: the share of `strip` in the next block, for so
  /// many `terms` from the `term`th of this one.
  void fetchPanels(const Axis &strip, const Axis &panel, const IndexExpr &term,
                   int64_t terms);
  /// The scales of `panel`, for as many later groups of terms as `block` has.
  void fetchScales(const Box &block, const Axis &panel);

private:
  /// One direction of a block, in the memory of a read.
  struct Side {
    int64_t stride, size;
  };
  /// The side along which `read` is contiguous, and then the other.
  std::pair<Side, Side> getSides(const Access &read) const;
  void fetchShare(int64_t turnsInBlock);

  TileEmitter &t;
  const StageInfo &stage;
  const ProductPlan &plan;
  SmallVector<const Access *> streams;
  const Access *panels = nullptr;
  int64_t columns = std::min(plan.columnBlock, plan.columnAxis.range.usualSize);
  /// How many shares have been fetched during this block.
  Value turns;
  /// The first column and term, and how far the next block is from them.
  Point origin;
  IndexExpr columnsAhead, termsAhead;
};

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_COLUMNPREFETCHER_H
