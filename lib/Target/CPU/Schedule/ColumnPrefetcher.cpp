//===- ColumnPrefetcher.cpp - Fetches a product's next block --------------===//

#include "Target/CPU/Schedule/ColumnPrefetcher.h"

namespace mlir::topt::cpu {

ColumnPrefetcher::ColumnPrefetcher(TileEmitter &t, const StageInfo &stage,
                                   const ProductPlan &plan)
    : t(t), stage(stage), plan(plan) {
  if (plan.prefetchesColumns)
    streams = plan.findStreams(stage);
  if (plan.prefetchesColumns && plan.outerRowAxes.empty())
    panels = plan.findPanels(stage);
  if (!streams.empty())
    turns = t.scratch(1, t.getI64Type());
}

/// After the last terms come the first of the next columns, which are usually
/// this thread's even if they are another tile's.
void ColumnPrefetcher::startBlock(const Box &box, const Box &block,
                                  const Axis &part) {
  if (streams.empty() && !panels)
    return;
  size_t rank = stage.getShape().size();
  auto countUpToEnd = [&](const Box &spans) {
    Point last;
    for (size_t loop : llvm::seq(rank, box.size()))
      last.push_back(spans[loop].begin + spans[loop].size - 1 -
                     box[loop].begin);
    return t.materialize(linearize(last, stage.getReducedExtents()) + 1);
  };
  Scalar done = countUpToEnd(block), isLast = eq(done, countUpToEnd(box));
  termsAhead = t.algebra.of(select(isLast, 0, done));
  columnsAhead =
      t.algebra.of(select(isLast, t.materialize(part.range.size), 0));
  t.moveTo(part, 0);
  origin = t.point;
  for (size_t loop : llvm::seq(rank, box.size()))
    origin[loop] = box[loop].begin;
  if (turns)
    t.write(turns, t.index(0), 0);
}

void ColumnPrefetcher::fetchPanels(const Axis &strip, const Axis &panel,
                                   const IndexExpr &term, int64_t terms) {
  if (!panels)
    return;
  auto read = cast<kernel::ReadOp>(panels->op);
  int64_t width = getPanelWidth(stage), bytes = getElementBytes(*panels);
  // A power of two divides the width, and so keeps the addresses linear.
  auto strips = static_cast<int64_t>(
      llvm::bit_floor<uint64_t>(std::min(plan.countStrips(), plan.tile.lanes)));
  int64_t step = width / strips;
  // One strip of one panel reads the whole operand in order.
  constexpr int64_t kAheadBytes = 4096;
  bool isInOrder = strips == 1 && plan.columnBlock == width;
  IndexExpr number = t.getMinimum(
      t.algebra.floorDiv(strip.range.begin - plan.rowAxis.range.begin,
                         plan.tile.rows),
      strips - 1);
  IndexExpr ahead =
      isInOrder
          ? IndexExpr(kAheadBytes / bytes)
          : columnsAhead * ShapedType::getNumElements(stage.getReduced()) +
                termsAhead * width + (number * plan.countTerms() + term) * step;
  Point saved = t.point;
  if (!isInOrder)
    std::copy(origin.begin() + stage.getShape().size(), origin.end(),
              t.point.begin() + stage.getShape().size());
  for (int64_t column = 0; column < plan.tile.columns; column += width) {
    t.moveTo(panel, column);
    for (int64_t offset = 0; offset < terms * step;
         offset += CpuModel::kLineBytes / bytes)
      t.prefetch(stage, read, ahead + offset, /*isNeededSoon=*/false);
  }
  t.point = saved;
}

void ColumnPrefetcher::fetchScales(const Box &block, const Axis &panel) {
  // Summing so many takes longer than memory does to answer.
  constexpr int64_t kTermsAhead = 128;
  if (!plan.prefetchesColumns)
    return;
  for (const Access *read : findScales(stage, plan.columnAxis)) {
    int64_t groups = plan.termSizes.end()[-2];
    int64_t ahead =
        std::max(groups, llvm::divideCeilSigned(kTermsAhead,
                                                plan.terms.back().getUsual()));
    int64_t line = CpuModel::kLineBytes / getElementBytes(*read);
    t.moveTo(panel, 0);
    for (size_t loop : llvm::seq(stage.getShape().size(), block.size()))
      t.point[loop] = block[loop].begin;
    t.forBlocks(Span::whole(groups), 1, [&](const Span &group) {
      for (int64_t column = 0; column < plan.tile.columns + line - 1;
           column += line)
        t.prefetch(stage, cast<kernel::ReadOp>(read->op),
                   (group.begin + ahead) * read->strides.end()[-2] + column,
                   /*isNeededSoon=*/false);
    });
  }
}

auto ColumnPrefetcher::getSides(const Access &read) const
    -> std::pair<Side, Side> {
  Side across{*plan.columnAxis.getStride(read), columns};
  Side down{read.strides.back(), plan.countTerms()};
  return across.stride <= down.stride ? std::pair(across, down)
                                      : std::pair(down, across);
}

Scalars ColumnPrefetcher::foldTerms(ArrayRef<Axis> terms,
                                    const Scalars &initial,
                                    TileEmitter::Step step, int64_t granule) {
  constexpr int64_t kLeastTerms = 8;
  if (streams.empty() || terms.empty())
    return t.foldAxes(terms, initial, step, granule);
  int64_t tiles =
      plan.countStrips() * llvm::divideCeilSigned(columns, plan.tile.columns);
  int64_t share =
      llvm::divideCeilSigned(getSides(*streams[0]).second.size, tiles);
  int64_t all = terms[0].range.usualSize;
  int64_t between = std::max(all / share, terms.size() == 1 ? kLeastTerms : 1);
  if (terms.size() == 1)
    between = llvm::alignTo(between, granule);
  auto foldPart = [&](const Span &part, const Scalars &carried) {
    fetchShare(tiles * llvm::divideCeilSigned(all, between));
    Axes some(terms);
    some[0] = terms[0].slice(part);
    return t.foldAxes(some, carried, step, granule);
  };
  return t.foldBlocks(terms[0].range, between, initial, foldPart);
}

void ColumnPrefetcher::fetchShare(int64_t turnsInBlock) {
  Scalar count = t.read(turns, t.index(0));
  t.write(turns, t.index(0), count + 1);
  Scalar turn = t.emit<arith::IndexCastOp>(t.getIndexType(), count);
  Point saved = std::exchange(t.point, origin);
  for (const Access *read : streams) {
    auto [across, down] = getSides(*read);
    IndexExpr start = columnsAhead * *plan.columnAxis.getStride(*read) +
                      termsAhead * read->strides.back();
    int64_t line = CpuModel::kLineBytes / getElementBytes(*read);
    int64_t share = llvm::divideCeilSigned(down.size, turnsInBlock);
    Scalar first = turn * share;
    t.loop(first, minimum(first + share, down.size), [&](Scalar stretch) {
      // A stretch seldom starts where a line does.
      t.loop(
          0, across.size * across.stride + line - 1,
          [&](Scalar offset) {
            t.prefetch(stage, cast<kernel::ReadOp>(read->op),
                       start + t.algebra.of(stretch) * down.stride +
                           t.algebra.of(offset),
                       /*isNeededSoon=*/false);
          },
          line);
    });
  }
  t.point = saved;
}

} // namespace mlir::topt::cpu
