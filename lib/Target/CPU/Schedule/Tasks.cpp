//===- Tasks.cpp - The loop over a kernel's tiles -------------------------===//

#include "Target/CPU/Schedule/Schedules.h"
#include "Target/CPU/Schedule/Tiling.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt::cpu {

static Span getPiece(TileEmitter &t, const Cut &cut, const IndexExpr &index) {
  int64_t granules = cut.countGranules(), maxSize = cut.getMaxSize();
  if (granules % cut.count == 0) {
    IndexExpr begin =
        t.assumeWithin(index, Interval::below(cut.count)) * maxSize;
    return {begin, t.getMinimum(maxSize, cut.extent - begin), maxSize};
  }
  int64_t fewest = granules / cut.count;
  IndexExpr first =
      t.assumeWithin(t.algebra.floorDiv(index * granules, cut.count),
                     {0, granules - fewest - 1});
  IndexExpr own = t.assumeWithin(
      t.algebra.floorDiv((index + 1) * granules, cut.count) - first,
      {fewest, fewest + 1});
  IndexExpr begin = first * cut.granule, size = own * cut.granule;
  if (cut.extent % cut.granule != 0)
    size = t.getMinimum(size, cut.extent - begin);
  return {begin, size, maxSize};
}

Box getTile(TileEmitter &t, const CallTiling &tiling, const IndexExpr &number) {
  Box tile;
  for (auto [cut, extent, count, size, index] :
       llvm::zip(tiling.fixed, tiling.extents, tiling.counts, tiling.maxSizes,
                 t.algebra.delinearize(number, tiling.counts))) {
    if (count == 1 && !cut) {
      tile.push_back(Span::whole(extent));
    } else if (cut) {
      tile.push_back(getPiece(t, *cut, index));
    } else {
      IndexExpr begin = t.assumeWithin(index * size, Bounds::below(extent));
      tile.emplace_back(
          begin, t.assumeWithin(t.getMinimum(size, extent - begin), {1, size}),
          size);
    }
  }
  return tile;
}

/// The pieces of each loop, after the halvings that this call's threads need.
static Scalars countPieces(TileEmitter &t, const CallTiling &tiling) {
  Scalar threads = t.emit<arith::IndexCastOp>(
      t.getIndexType(),
      func::CallOp::create(t, kThreadCount, t.getI64Type()).getResult(0));
  SmallVector<SmallVector<int64_t>> spreads = tiling.listSpreads();
  Scalars counts;
  for (int64_t count : spreads[0])
    counts.push_back(t.index(count));
  for (auto [loop, coarse, fine] :
       llvm::zip(tiling.halvings, spreads, llvm::drop_begin(spreads))) {
    // With under two tiles each, threads may wait for half of the time. One or
    // two threads always have enough.
    int64_t tiles = ShapedType::getNumElements(coarse);
    counts[loop] = select(threads > std::max<int64_t>(tiles / 2, 2),
                          t.index(fine[loop]), counts[loop]);
  }
  return counts;
}

/// As `getTile`, for such `counts`.
static Box getHalvedTile(TileEmitter &t, const CallTiling &tiling,
                         const Scalars &counts, Scalar number) {
  Box tile;
  for (size_t loop : llvm::reverse(llvm::seq(counts.size()))) {
    const Cut &cut = *tiling.fixed[loop];
    Scalar index = number % counts[loop];
    number = number / counts[loop];
    if (!llvm::is_contained(tiling.halvings, loop)) {
      tile.push_back(
          getPiece(t, cut,
                   cut.count == 1
                       ? 0
                       : t.algebra.declare(index, Interval::below(cut.count))));
      continue;
    }
    int64_t granules = cut.countGranules();
    Scalar first = index * granules / counts[loop];
    Scalar own = (index + 1) * granules / counts[loop] - first;
    IndexExpr begin =
        t.algebra.declare(first, Interval::below(granules)) * cut.granule;
    IndexExpr size =
        t.algebra.declare(own,
                          {1, llvm::divideCeilSigned(granules, cut.count)}) *
        cut.granule;
    if (cut.extent % cut.granule != 0)
      size = t.getMinimum(size, cut.extent - begin);
    tile.emplace_back(begin, size, cut.getMaxSize());
  }
  std::ranges::reverse(tile);
  return tile;
}

void forTiles(TileEmitter &t, const CallTiling &tiling,
              function_ref<void(const Box &)> body) {
  if (!tiling.halvings.empty()) {
    Scalars counts = countPieces(t, tiling);
    Scalar tiles = t.index(1);
    for (Scalar count : counts)
      tiles = tiles * count;
    int64_t most = ShapedType::getNumElements(tiling.listSpreads().back());
    return t.forTasks(tiles, most, [&](const IndexExpr &task) {
      body(getHalvedTile(t, tiling, counts, t.materialize(task)));
    });
  }
  const Size &perTask = tiling.tilesPerTask;
  t.forTasks(tiling.countTasks(), [&](const IndexExpr &task) {
    Span own{0, t.getMinimum(perTask, tiling.countTiles() - task * perTask),
             perTask};
    t.forBlocks(own, 1, [&](const Span &one) {
      body(getTile(t, tiling, task * perTask + one.begin));
    });
  });
}

} // namespace mlir::topt::cpu
