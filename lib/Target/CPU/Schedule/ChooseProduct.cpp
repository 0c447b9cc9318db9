//===- ChooseProduct.cpp - How a product is blocked, and what it packs ----===//

#include "Target/CPU/Costs.h"
#include "Target/CPU/Schedule/ProductPlan.h"
#include "Target/CPU/Schedule/Schedules.h"
#include "Target/CPU/Schedule/Tiling.h"

namespace mlir::topt::cpu {

/// An operand up to this size is likely to be in the second cache already.
static int64_t getCachedBytes(const CpuModel &target) {
  return target.secondCacheBytes / 8;
}

/// Whether a walk along the terms of `read` stays in the cache.
static bool isCompact(const StageTile &in, const Access &read, int64_t terms) {
  // Up to this stride, the lines that one panel skips serve the next ones.
  constexpr int64_t kCompactBytes = 8 * CpuModel::kLineBytes;
  int64_t stride = std::abs(read.strides.back()) * getElementBytes(read);
  return !(read.irregular & ~in.stage.getParallelLoops()) &&
         (stride <= kCompactBytes ||
          stride * terms <= getCachedBytes(in.target));
}

/// Whether the last vector of a row takes several loads, too many times.
static bool needsPadding(const RegisterTile &tile, int64_t terms) {
  constexpr int64_t kManyTerms = 32;
  return terms >= kManyTerms &&
         llvm::popcount<uint64_t>(tile.columns % tile.lanes) > 1;
}

static bool shouldPackColumns(const StageTile &in, const ProductPlan &plan,
                              int64_t terms) {
  if (plan.isPrepacked)
    return false;
  const Access *read = plan.findColumnsInOrder(in.stage);
  if (!read || isOnMatrixUnit(in.stage))
    return true;
  const Span &columns = plan.columnAxis.range;
  bool isRagged = !columns.isMultipleOf(plan.tile.columns);
  // Slow masks matter little if only the last of many panels needs them.
  constexpr int64_t kManyPanels = 24;
  if (plan.countStrips() <= 2)
    return isRagged && !plan.hasFastMasks(in.target) &&
           in.stage.getShape().back() < kManyPanels * plan.tile.columns;
  if (read != plan.column.getPlainRead())
    return true;
  // Beyond the first cache, vectors that straddle lines halve the bandwidth.
  bool isNear = terms * columns.usualSize * getElementBytes(in.stage) <=
                in.target.firstCacheBytes * 3 / 4;
  return isRagged || !isCompact(in, *read, terms) ||
         (plan.countStrips() > 6 &&
          (!isNear || needsPadding(plan.tile, terms)));
}

static bool shouldPrefetchRows(const StageTile &in, const ProductPlan &plan) {
  const StageInfo &stage = in.stage;
  const Access *read = plan.row.getPlainRead();
  if (plan.row.isPacked || read->strides.back() != 1 ||
      stage.getReduced().size() != 1 || !stage.getBounds().empty())
    return false;
  int64_t bytes = getElementBytes(stage);
  int64_t apart = plan.rowAxis.getStride(*read).value_or(0) * bytes;
  // Rows in one set would push each other out of the first cache.
  return apart % in.target.cacheWayBytes != 0 &&
         plan.countStrips() * plan.tile.rows * stage.getReduced()[0] * bytes >
             2 * getCachedBytes(in.target);
}

static bool shouldPrefetchColumns(const StageTile &in,
                                  const ProductPlan &plan) {
  // With more, the wait for a block is a small part of its time.
  constexpr int64_t kMostStrips = 96;
  return !plan.isPrepacked && in.stage.getBounds().empty() &&
         plan.countStrips() <= kMostStrips &&
         llvm::any_of(plan.findStreams(in.stage), [&](const Access *read) {
           // The small matrices of a batch have no next block.
           double elements = in.stage.countPoints(
               in.stage.getProduct()->columns | ~in.stage.getParallelLoops());
           return isDistant(*read, in.target) &&
                  elements * double(getElementBytes(*read)) >
                      double(in.target.firstCacheBytes);
         });
}

/// The most terms of a block.
static int64_t limitTerms(const StageTile &in, const ProductPlan &plan,
                          int64_t terms) {
  // Few strips spend much of their time packing, which is fastest along rows.
  constexpr int64_t kTermsPerStrip = 48;
  int64_t most = getTermBlock(in.stage, in.target);
  const Access *read = plan.findColumnsInOrder(in.stage);
  if (plan.isPrepacked || isOnMatrixUnit(in.stage) || !read ||
      isCompact(in, *read, terms) || terms <= 3 * in.target.prefetchedRows)
    return most;
  if (plan.column.isPacked)
    return std::min(kTermsPerStrip * plan.countStrips(), most);
  // The hardware need not follow rows that are prefetched.
  return in.target.prefetchedRows * (plan.prefetchesColumns ? 2 : 1);
}

kernel::ProductScheduleAttr chooseProduct(const StageTile &in) {
  const StageInfo &stage = in.stage;
  std::optional<ProductPlan> found = ProductPlan::make(stage, in.box);
  if (!found)
    return {};
  ProductPlan &plan = *found;
  int64_t rows = plan.rowAxis.range.usualSize;
  int64_t columns = plan.columnAxis.range.usualSize;
  int64_t terms = multiplyAll(plan.terms).getUsual();
  RegisterTile &tile = plan.tile;
  tile = RegisterTile::choose(stage, rows, columns, in.target);

  plan.column.isPacked = shouldPackColumns(in, plan, terms);
  if (plan.column.isPacked && needsPadding(tile, terms))
    tile.columns = llvm::alignTo(tile.columns, tile.lanes);
  int64_t allPanels = llvm::divideCeilSigned(columns, tile.columns);
  const Access *read = plan.row.getPlainRead();
  plan.row.isPacked = !read || isOnMatrixUnit(stage) ||
                      (!isCompact(in, *read, terms) && allPanels > 2);

  plan.prefetchesColumns = shouldPrefetchColumns(in, plan);
  plan.termSizes = stage.sumsInOrder()
                       ? plan.getOrderedDepth()
                       : plan.fitTerms(limitTerms(in, plan, terms));
  plan.termSizes.back() =
      llvm::alignTo(plan.termSizes.back(), getTermGranule(stage));
  int64_t panels = llvm::divideCeilSigned(
      getColumnBlock(stage, plan.countTerms(), in.target), tile.columns);
  if (!plan.columnAxis.range.maxSize.isOpen())
    panels = fitTile(allPanels, panels)[0];
  // Interleaved rows come from a page for each term, so a visit takes several
  // strips.
  constexpr int64_t kStripsPerVisit = 8;
  int64_t strips =
      plan.row.isPacked && plan.interleavesRows
          ? std::min(llvm::divideCeilSigned(rows, tile.rows), kStripsPerVisit)
          : 1;

  Builder b(stage.getOp());
  return b.getAttr<kernel::ProductScheduleAttr>(
      b.getDenseI64ArrayAttr({tile.rows, tile.columns}),
      b.getDenseI64ArrayAttr({strips * tile.rows, panels * tile.columns}),
      b.getDenseI64ArrayAttr(plan.termSizes), plan.row.isPacked,
      plan.column.isPacked, shouldPrefetchRows(in, plan),
      in.mostLanes == INT64_MAX ? 0 : in.mostLanes, in.skipBlocks,
      plan.prefetchesColumns);
}

} // namespace mlir::topt::cpu
