//===- ProductPlan.cpp - How a product is blocked, and what it packs ------===//

#include "Target/CPU/Schedule/ProductPlan.h"

#include "Target/CPU/Schedule/Tiling.h"

namespace mlir::topt::cpu {

/// An operand up to this size is likely to be in the second cache already.
constexpr int64_t kCachedBytes = int64_t{64} * 1024;

const Access *Operand::getPlainRead() const {
  const auto *found = llvm::find_if(accesses, [&](const Access &access) {
    return access.op == value.getDefiningOp();
  });
  return found == accesses.end() ? nullptr : found;
}

int64_t ProductPlan::countStrips() const {
  int64_t strips = llvm::divideCeilSigned(rowAxis.range.maxSize, tile.rows);
  for (const Axis &axis : outerRowAxes)
    strips *= axis.range.maxSize;
  return strips;
}

static int64_t countPanels(const ProductPlan &plan) {
  return llvm::divideCeilSigned(plan.columnAxis.range.maxSize,
                                plan.tile.columns);
}

/// Whether a walk along `terms` terms of `read` stays in the cache.
static bool isCompact(const StageInfo &stage, const Access &read,
                      int64_t terms) {
  // Up to this stride, the lines that one panel skips serve the next ones.
  constexpr int64_t kCompactBytes = 512;
  int64_t stride = std::abs(read.strides.back()) * getElementBytes(stage);
  return !(read.irregular & ~getParallelLoops(stage)) &&
         (stride <= kCompactBytes || stride * terms <= kCachedBytes);
}

/// Whether the last vector of a row takes several loads, too many times.
static bool needsPadding(const RegisterTile &tile, int64_t terms) {
  constexpr int64_t kManyTerms = 32;
  return terms >= kManyTerms &&
         llvm::popcount<uint64_t>(tile.columns % tile.lanes) > 1;
}

static bool shouldPackColumns(const ProductPlan &plan, const StageInfo &stage,
                              int64_t terms, const CpuModel &target) {
  constexpr int64_t kNearBytes = int64_t{24} * 1024;
  const Access *read = plan.column.getPlainRead();
  if (plan.isPrepacked)
    return false;
  if (!read || plan.columnAxis.getStride(*read) != 1)
    return true;
  const Span &columns = plan.columnAxis.range;
  bool isRagged = columns.size != columns.maxSize ||
                  columns.maxSize % plan.tile.columns != 0;
  if (plan.countStrips() <= 2)
    return isRagged && !target.hasMaskedAccess;
  if (plan.countStrips() > 6 && needsPadding(plan.tile, terms))
    return true;
  // Beyond the first cache, vectors that straddle lines halve the bandwidth.
  bool isNear = terms * columns.maxSize * getElementBytes(stage) <= kNearBytes;
  return isRagged || !isCompact(stage, *read, terms) ||
         (!isNear && plan.countStrips() > 6);
}

static bool shouldPrefetchRows(const ProductPlan &plan,
                               const StageInfo &stage) {
  // Rows so far apart would push each other out of the first cache.
  constexpr int64_t kSameSetBytes = 4096;
  const Access *read = plan.row.getPlainRead();
  if (plan.row.isPacked || read->strides.back() != 1 ||
      stage.getReduced().size() != 1 || !stage.getBounds().empty())
    return false;
  int64_t bytes = getElementBytes(stage);
  int64_t apart = plan.rowAxis.getStride(*read).value_or(0) * bytes;
  return apart % kSameSetBytes != 0 &&
         plan.countStrips() * plan.tile.rows * stage.getReduced()[0] * bytes >
             2 * kCachedBytes;
}

/// The most terms of a block.
static int64_t limitTerms(const ProductPlan &plan, const StageInfo &stage,
                          int64_t terms) {
  // So many rows of a wide operand are followed well by a prefetcher.
  constexpr int64_t kStreamedTerms = 16;
  // Few strips spend much of their time packing, which is fastest along rows.
  constexpr int64_t kTermsPerStrip = 48;
  const Access *read = plan.column.getPlainRead();
  if (!read || plan.isPrepacked || stage.sumsInOrder() ||
      plan.columnAxis.getStride(*read) != 1 || isCompact(stage, *read, terms) ||
      terms <= 3 * kStreamedTerms)
    return getTermBlock(stage);
  return plan.column.isPacked ? std::min(kTermsPerStrip * plan.countStrips(),
                                         getTermBlock(stage))
                              : kStreamedTerms;
}

static void planBlocks(ProductPlan &plan, const StageInfo &stage,
                       const Box &box, const CpuModel &target) {
  SmallVector<int64_t> shape =
      getMaxSizes(ArrayRef(box).drop_front(stage.getShape().size()));
  int64_t terms = ShapedType::getNumElements(shape);
  plan.column.isPacked = shouldPackColumns(plan, stage, terms, target);
  if (plan.column.isPacked && needsPadding(plan.tile, terms))
    plan.tile.columns = llvm::alignTo(plan.tile.columns, plan.tile.lanes);
  const Access *read = plan.row.getPlainRead();
  plan.row.isPacked =
      !read || (!isCompact(stage, *read, terms) && countPanels(plan) > 2);
  plan.interleavesRows =
      llvm::any_of(plan.row.accesses, [&](const Access &access) {
        return plan.rowAxis.getStride(access) == 1 &&
               access.strides.back() != 1;
      });

  plan.termSizes = fitTile(shape, limitTerms(plan, stage, terms));
  if (stage.sumsInOrder())
    plan.termSizes.back() = std::min(shape.back(), kSumBlock);
  int64_t panels = llvm::divideCeilSigned(
      getColumnBlock(stage, plan.countTerms()), plan.tile.columns);
  plan.columnBlock = plan.tile.columns * fitTile(countPanels(plan), panels)[0];
  // Interleaved rows come from a page for each term, so a visit takes several
  // strips.
  constexpr int64_t kStripsPerVisit = 8;
  int64_t strips =
      llvm::divideCeilSigned(plan.rowAxis.range.maxSize, plan.tile.rows);
  plan.rowBlock = plan.tile.rows;
  if (plan.row.isPacked && plan.interleavesRows)
    plan.rowBlock *= std::min(strips, kStripsPerVisit);
  plan.prefetchesRows = shouldPrefetchRows(plan, stage);
}

std::optional<ProductPlan> ProductPlan::make(const StageInfo &stage,
                                             const Box &box,
                                             const CpuModel &target) {
  const Product &product = *stage.getProduct();
  ProductPlan plan{
      {product.rowOperand, stage.getAccessesOf(product.rowOperand)},
      {product.columnOperand, stage.getAccessesOf(product.columnOperand)}};
  // Rows are addressed one by one, so any neighbouring loops can be one axis.
  plan.outerRowAxes = formAxes(stage, box, product.rows, {}, 0);
  Axes columnAxes = formAxes(stage, box, product.columns, plan.column.accesses,
                             joinsColumns(stage) ? 0 : stage.getExposedLoops());
  if (plan.outerRowAxes.empty() || columnAxes.empty() ||
      columnAxes.back().getLastLoop() + 1 != stage.getShape().size())
    return std::nullopt;

  auto *longest = llvm::max_element(
      plan.outerRowAxes, [](const Axis &lhs, const Axis &rhs) {
        return lhs.range.maxSize < rhs.range.maxSize;
      });
  plan.rowAxis = *longest;
  plan.outerRowAxes.erase(longest);
  plan.columnAxis = columnAxes.pop_back_val();
  plan.outerAxes = formAxes(
      stage, box, getParallelLoops(stage) & ~(product.rows | product.columns),
      stage.getAccesses(), stage.getExposedLoops());
  plan.outerAxes.append(columnAxes);
  plan.isPrepacked = getPanelWidth(stage) != 0;
  plan.tile = RegisterTile::choose(stage, plan.rowAxis.range.maxSize,
                                   plan.columnAxis.range.maxSize, target);
  planBlocks(plan, stage, box, target);
  return plan;
}

} // namespace mlir::topt::cpu
