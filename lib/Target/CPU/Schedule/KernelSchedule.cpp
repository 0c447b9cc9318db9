//===- KernelSchedule.cpp - One kernel as tasks, tiles and loops ----------===//

#include "Target/CPU/Schedule/KernelSchedule.h"

#include "Kernels/Buffers/Storage.h"
#include "Kernels/Buffers/Temporaries.h"
#include "Kernels/Combiners.h"
#include "Target/CPU/Costs.h"
#include "Target/CPU/Schedule/RegisterTile.h"
#include "Target/CPU/Schedule/Schedules.h"
#include "Target/CPU/Schedule/Tiling.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt::cpu {

static Scalars getInits(Emitter &e, const StageInfo &stage) {
  auto reduction = dyn_cast<kernel::StageOp>(stage.getOp());
  return reduction ? e.wrapAll(reduction.getInits()) : Scalars();
}

static int64_t getMostLanes(KernelOp kernel, size_t stage) {
  kernel::ScheduleAttr schedule = kernel.getScheduleAttr();
  int64_t lanes = schedule ? schedule.getLanes()[stage] : 0;
  return lanes == 0 ? INT64_MAX : lanes;
}

static Tiling readTiling(KernelOp kernel) {
  kernel::ScheduleAttr schedule = kernel.getScheduleAttr();
  ArrayRef<int64_t> loops =
      kernel.getCutLoops(schedule && schedule.getSplitsTerms());
  if (!schedule)
    return Tiling::uniform(loops, loops);
  Tiling tiling{.tilesPerTask = schedule.getTilesPerTask()};
  for (auto [loop, extent] : llvm::enumerate(loops))
    tiling.cuts.push_back(
        {extent, schedule.getGranules()[loop], schedule.getPieces()[loop]});
  return tiling;
}

static void emitStage(TileEmitter &t, const StageInfo &stage, const Box &box,
                      const Scalars &inits, bool optimize = true) {
  if (llvm::is_contained(stage.getShape(), 0))
    return;
  t.point = getOrigin(box);
  t.setLoc(stage.getOp()->getLoc());
  if (!optimize)
    return inits.empty() ? emitPlainMap(t, stage)
                         : emitPlainReduction(t, stage, inits);
  forNeededBoxes(t, stage, box, [&](const Box &needed) {
    t.point = getOrigin(needed);
    if (inits.empty())
      return emitMap(t, stage, needed);
    if (!stage.getProduct() || failed(emitProduct(t, stage, needed, inits[0])))
      emitReduction(t, stage, needed, inits);
  });
}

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

/// The ranges of the tile with the row-major `number`.
static Box getTile(TileEmitter &t, const Tiling &tiling,
                   const IndexExpr &number) {
  Box tile;
  for (auto [cut, index] : llvm::zip(
           tiling.cuts, t.algebra.delinearize(number, tiling.getCounts())))
    tile.push_back(getPiece(t, cut, index));
  return tile;
}

/// Where the part of a result of `stage` that belongs to `tile` lies.
static Placement placeTile(Value buffer, const StageInfo &stage,
                           const Box &tile) {
  SmallVector<int64_t> global = computeSuffixProduct(stage.getShape());
  SmallVector<int64_t> local = computeSuffixProduct(getMaxSizes(
      ArrayRef<Span>(completeBox(stage, tile)).take_front(global.size())));
  Placement placement{buffer};
  for (auto [range, from, to] : llvm::zip(tile, global, local)) {
    placement.offset += range.begin * -to;
    placement.corrections.push_back(to - from);
  }
  return placement;
}

static void emitTiles(TileEmitter &t, KernelOp kernel,
                      ArrayRef<StageInfo> stages) {
  if (llvm::is_contained(kernel.getCutLoops(/*splitsTerms=*/false), 0))
    return;
  bool optimize = bool(kernel.getScheduleAttr());
  Temporaries temporaries(kernel, stages);
  Tiling tiling = readTiling(kernel);
  SmallVector<int64_t> sizes = tiling.getMaxSizes();
  int64_t tiles = tiling.countTiles();

  auto emitTile = [&](const IndexExpr &number) {
    Box tile = getTile(t, tiling, number);
    SmallVector<Value> buffers;
    for (MemRefType slot : temporaries.getSlots())
      buffers.push_back(
          t.scratch(slot.getNumElements() * ShapedType::getNumElements(sizes),
                    slot.getElementType()));
    for (const StageInfo &stage : stages) {
      for (Value result : stage.getOp()->getResults())
        if (std::optional<unsigned> slot = temporaries.getSlotOf(result))
          t.place(result, placeTile(buffers[*slot], stage, tile));
      t.mostLanes = getMostLanes(kernel, &stage - stages.data());
      t.apart(optimize ? getWork(stage) / static_cast<double>(tiles) : 0, [&] {
        emitStage(t, stage, completeBox(stage, tile), getInits(t, stage),
                  optimize);
      });
    }
  };
  int64_t perTask = tiling.tilesPerTask;
  int64_t tasks = llvm::divideCeilSigned(tiles, perTask);
  t.forTasks(tasks, [&](const IndexExpr &task) {
    Span own{0, t.getMinimum(perTask, tiles - task * perTask), perTask};
    t.forBlocks(own, 1,
                [&](const Span &one) { emitTile(task * perTask + one.begin); });
  });
}

/// Each task reduces some of the terms; then their results are combined.
static void emitSplitReduction(TileEmitter &t, KernelOp kernel,
                               const StageInfo &stage,
                               const DenseMap<Value, Value> &buffers) {
  ArrayRef<int64_t> reduced = stage.getReduced();
  int64_t results = ShapedType::getNumElements(stage.getShape());
  Tiling tiling = readTiling(kernel);
  int64_t pieces = tiling.countTiles();

  ResultRange tensors = stage.getOp()->getResults();
  SmallVector<Value> partials;
  for (Value tensor : tensors)
    partials.push_back(memref::AllocaOp::create(
        t, getBufferType(pieces * results, getElementTypeOrSelf(tensor))));
  auto placePiece = [&](const IndexExpr &piece) {
    for (auto [tensor, partial] : llvm::zip(tensors, partials))
      t.place(tensor, {partial, piece * results});
  };
  t.mostLanes = getMostLanes(kernel, 0);
  t.forTasks(pieces, [&](const IndexExpr &piece) {
    Box box = completeBox(stage);
    llvm::copy(getTile(t, tiling, piece), box.end() - reduced.size());
    placePiece(piece);
    emitStage(t, stage, box, getIdentities(t, stage));
  });

  auto combinePieces = [&] {
    Scalars totals =
        t.foldBlocks(Span::whole(pieces), 1, getInits(t, stage),
                     [&](const Span &piece, const Scalars &sum) {
                       placePiece(piece.begin);
                       return combine(stage, sum, t.loadResults(stage));
                     });
    // A result that nothing uses has no buffer.
    for (auto [tensor, partial] : llvm::zip(tensors, partials))
      t.place(tensor,
              {buffers.contains(tensor) ? buffers.at(tensor) : partial});
    t.storeResults(stage, totals);
  };
  Axes axes =
      formAxes(stage, completeBox(stage), getParallelLoops(stage), {}, 0);
  if (axes.empty())
    return combinePieces();
  NestBody body{.widestBits = stage.getWidestBits()};
  t.mostLanes = std::min(t.mostLanes, t.target.vectorBits / body.widestBits);
  t.forNest(axes, planLanes(axes, body, t.target), combinePieces);
}

Launches findLaunches(ModuleOp module) {
  Launches launches;
  module.walk([&](kernel::LaunchOp launch) {
    launches[launch.getKernelAttr().getAttr()].push_back(launch);
  });
  return launches;
}

LogicalResult checkSchedule(KernelOp kernel) {
  kernel::ScheduleAttr schedule = kernel.getScheduleAttr();
  if (!schedule)
    return success();
  for (Operation *op : kernel.getStages()) {
    if (!schedule.getSplitsTerms() && !op->hasAttr(kPanelWidthAttr))
      continue;
    StageInfo stage(op);
    if (schedule.getSplitsTerms()) {
      if (stage.getCombiners().empty() || stage.sumsInOrder())
        return kernel.emitOpError(
            "cannot split terms that must keep their order");
      continue;
    }
    size_t columns = stage.getShape().size() - 1;
    if (columns < kernel.getSharedLoops() &&
        schedule.getPieces()[columns] > 1 &&
        schedule.getGranules()[columns] % getPanelWidth(stage) != 0)
      return kernel.emitOpError("must cut its columns between panels of ")
             << getPanelWidth(stage);
  }
  return success();
}

void emitKernel(KernelOp kernel, const DenseMap<Value, Value> &buffers,
                const CpuModel &target) {
  std::vector<StageInfo> stages;
  for (Operation *stage : kernel.getStages())
    stages.emplace_back(stage);
  TileEmitter t(kernel.front().getTerminator(), target);
  for (auto [tensor, buffer] : buffers)
    t.place(tensor, {buffer});
  if (kernel::ScheduleAttr schedule = kernel.getScheduleAttr();
      schedule && schedule.getSplitsTerms())
    return emitSplitReduction(t, kernel, stages[0], buffers);
  emitTiles(t, kernel, stages);
}

} // namespace mlir::topt::cpu
