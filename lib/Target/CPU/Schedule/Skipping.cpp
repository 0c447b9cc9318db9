//===- Skipping.cpp - Skips the points that a stage does not need ---------===//

#include "Target/CPU/Schedule/Schedules.h"

namespace mlir::topt::cpu {

/// The slack of `bound` where `box` makes it greatest, with `loop` at 0.
static IndexExpr getMostSlack(TileEmitter &t, const StageInfo &stage,
                              const Bound &bound, const Box &box, size_t loop) {
  IndexExpr slack = t.getSlack(stage, bound, getOrigin(box));
  for (auto [other, span, factor] : llvm::enumerate(box, bound.factors))
    if (other != loop)
      slack += (factor > 0 ? span.begin + span.size - 1 : span.begin) * factor;
  return slack;
}

Span narrow(TileEmitter &t, const StageInfo &stage, const Box &box, size_t loop,
            int64_t granule) {
  const Span &span = box[loop];
  if (span.maxSize.isOpen() || span.usualSize <= granule)
    return span;
  // Both count from the span's beginning.
  Point firsts{0}, lasts{span.size - 1};
  for (const Bound &bound : stage.getBounds()) {
    // A result that has no terms is still needed.
    size_t rank = stage.getShape().size();
    if (loop < rank && llvm::any_of(
                           llvm::drop_begin(bound.factors, rank),
                           [](int64_t factor) { return factor != 0; }))
      continue;
    if (bound.factors[loop] > 0)
      firsts.push_back(getMostSlack(t, stage, bound, box, loop) * -1 -
                       span.begin);
    else if (bound.factors[loop] < 0)
      lasts.push_back(getMostSlack(t, stage, bound, box, loop) - span.begin);
  }
  if (firsts.size() == 1 && lasts.size() == 1)
    return span;
  int64_t maxSize = span.usualSize;
  for (const IndexExpr &first : firsts)
    for (const IndexExpr &last : lasts)
      maxSize = std::min(
          maxSize,
          std::max<int64_t>(t.algebra.getRange(last - first).high, 0) + 1);

  IndexExpr first = 0, last = lasts[0];
  for (const IndexExpr &other : firsts)
    first = t.getMaximum(first, other);
  for (const IndexExpr &other : lasts)
    last = t.getMinimum(last, other);
  first = t.getMinimum(first, lasts[0]);
  // Whole vectors cost no more than parts of them.
  maxSize = std::min(span.usualSize,
                     llvm::divideCeilSigned(maxSize, granule) * granule);
  IndexExpr size = t.getMaximum(last - first + 1, 1);
  size = t.getMinimum(t.algebra.floorDiv(size + granule - 1, granule) * granule,
                      span.size);
  first = t.getMinimum(first, span.size - size);
  return {span.begin + t.assumeWithin(first, Interval::below(span.usualSize)),
          t.assumeWithin(size, {1, maxSize}), maxSize};
}

/// Each bounded loop is narrowed for one block of the bounded loops outside it.
static void narrowFrom(TileEmitter &t, const StageInfo &stage, Box box,
                       size_t loop, ArrayRef<int64_t> blocks,
                       function_ref<void(const Box &)> emit) {
  LoopSet remaining = stage.getBoundedLoops() & ~(loopBit(loop) - 1);
  if (remaining == 0)
    return emit(box);
  loop = llvm::countr_zero(remaining);
  bool isInnermost = remaining == loopBit(loop);
  bool isParallel = loop < stage.getShape().size();
  int64_t lanes = t.target.getLanes(stage.getWidestBits());
  int64_t granule = !stage.getProduct() ? (isInnermost ? 2 * lanes : 1)
                    : loop + 1 == stage.getShape().size() ? 2 * lanes
                                                          : 1;
  Span whole = box[loop] = narrow(t, stage, box, loop, granule);
  if (!isParallel || isInnermost || blocks.empty())
    return narrowFrom(t, stage, box, loop + 1, blocks, emit);
  t.forBlocks(whole, blocks[loop], [&](const Span &block) {
    box[loop] = {whole.begin + block.begin, block.size, block.maxSize};
    narrowFrom(t, stage, box, loop + 1, blocks, emit);
  });
}

void forNeededBoxes(TileEmitter &t, const StageInfo &stage, const Box &box,
                    ArrayRef<int64_t> blocks,
                    function_ref<void(const Box &)> emit) {
  if (stage.getBounds().empty() || stage.countPoints() == 0)
    return emit(box);
  narrowFrom(t, stage, box, 0, blocks, emit);
}

} // namespace mlir::topt::cpu
