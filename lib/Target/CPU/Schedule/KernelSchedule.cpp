//===- KernelSchedule.cpp - One kernel as tasks, tiles and loops ----------===//

#include "Kernels/Buffers/Storage.h"
#include "Kernels/Buffers/Temporaries.h"
#include "Kernels/Combiners.h"
#include "Target/CPU/Costs.h"
#include "Target/CPU/Schedule/RegisterTile.h"
#include "Target/CPU/Schedule/Schedules.h"
#include "Target/CPU/Schedule/Tiling.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::topt::cpu {

static Scalars getInits(Emitter &e, const StageInfo &stage) {
  auto reduction = dyn_cast<kernel::StageOp>(stage.getOp());
  return reduction ? e.wrapAll(reduction.getInits()) : Scalars();
}

/// Null if `kernel` has no schedule.
static Attribute getStageSchedule(KernelOp kernel, size_t stage) {
  kernel::ScheduleAttr schedule = kernel.getScheduleAttr();
  return schedule ? schedule.getStages()[stage] : Attribute();
}

/// Whether each of `extents` is 1 or more.
static Scalar hasPoints(TileEmitter &t, ArrayRef<Size> extents) {
  Size least = 1;
  for (const Size &extent : extents)
    least = Size::min(least, extent);
  return t.materialize(least) > 0;
}

static void emitScheduled(TileEmitter &t, const StageInfo &stage,
                          const Box &box, Attribute schedule,
                          const Scalars &inits) {
  t.point = getOrigin(box);
  t.setLoc(stage.getOp()->getLoc());
  auto emitBy = [&](auto emit, auto kind, auto... rest) {
    forNeededBoxes(t, stage, box, kind.getSkipBlocks(), [&](const Box &needed) {
      t.point = getOrigin(needed);
      emit(t, stage, needed, kind, rest...);
    });
  };
  if (!schedule)
    return emitPlain(t, stage, inits);
  if (auto map = dyn_cast<kernel::MapScheduleAttr>(schedule))
    return emitBy(emitMap, map);
  if (auto product = dyn_cast<kernel::ProductScheduleAttr>(schedule))
    return emitBy(emitProduct, product, inits[0]);
  emitBy(emitReduction, cast<kernel::ReductionScheduleAttr>(schedule), inits);
}

/// The schedules assume that every loop runs, which an open one may not.
static void emitStage(TileEmitter &t, const StageInfo &stage, const Box &box,
                      Attribute schedule, const Scalars &inits) {
  if (t.hasRefused)
    return;
  t.when(hasPoints(t, stage.getParallelExtents()), [&] {
    Scalar hasTerms = hasPoints(t, stage.getReducedExtents());
    t.when(hasTerms, [&] { emitScheduled(t, stage, box, schedule, inits); });
    t.when(~hasTerms, [&] {
      t.point = getOrigin(box);
      t.forAxes(formAxes(stage, box, stage.getParallelLoops(), {}, ~LoopSet{0}),
                [&] { t.storeResults(stage, inits); });
    });
  });
}

/// The whole of the results of `stage`, and `terms` of their terms.
static Box completeTerms(const StageInfo &stage, const Box &terms) {
  Box box = completeBox(stage);
  llvm::copy(terms, box.end() - terms.size());
  return box;
}

void visitBoxes(
    KernelOp kernel, ArrayRef<StageInfo> stages, const CpuModel &target,
    function_ref<void(const StageInfo &, const Box &, ArrayRef<int64_t>)>
        visit) {
  // Only the index arithmetic of the loops around a box tells how large it can
  // be, so they are emitted and thrown away.
  TileEmitter t(kernel.front().getTerminator(), target);
  auto draft = scf::ExecuteRegionOp::create(t, TypeRange());
  t.createBlock(&draft.getRegion());
  CallTiling tiling = CallTiling::of(kernel, stages);
  forTiles(t, tiling, [&](const Box &tile) {
    for (const StageInfo &stage : stages) {
      SmallVector<int64_t> blocks;
      if (!stage.getBounds().empty()) {
        blocks = getGranules(stage, target);
        blocks.truncate(stage.getShape().size());
        // A bound may read a tensor.
        for (const Access &read : stage.getAccesses())
          t.place(read.source,
                  {emitScratch(t, getBufferType(read.source.getType()))});
      }
      forNeededBoxes(
          t, stage,
          kernel.getScheduleAttr().getSplitsTerms() ? completeTerms(stage, tile)
                                                    : completeBox(stage, tile),
          blocks, [&](const Box &box) { visit(stage, box, blocks); });
    }
  });
  draft.erase();
}

static void emitTiles(TileEmitter &t, KernelOp kernel,
                      ArrayRef<StageInfo> stages) {
  if (llvm::is_contained(kernel.getCutLoops(/*splitsTerms=*/false), 0))
    return;
  Temporaries temporaries(kernel, stages);
  CallTiling tiling = CallTiling::of(kernel, stages);
  Size tiles = tiling.countTiles();

  forTiles(t, tiling, [&](const Box &tile) {
    SmallVector<Value> buffers;
    for (MemRefType slot : temporaries.getSlots())
      buffers.push_back(emitScratch(
          t, getBufferType(countElements(slot) * multiplyAll(tiling.maxSizes),
                           slot.getElementType())));
    for (const StageInfo &stage : stages) {
      for (Value result : stage.getOp()->getResults())
        if (std::optional<unsigned> slot = temporaries.getSlotOf(result))
          t.placeTile(result, {buffers[*slot]}, stage, getOrigin(tile),
                      tiling.maxSizes);
      Attribute schedule = getStageSchedule(kernel, &stage - stages.data());
      t.apart(schedule ? getWork(stage) / static_cast<double>(tiles.getUsual())
                       : 0,
              [&] {
                emitStage(t, stage, completeBox(stage, tile), schedule,
                          getInits(t, stage));
              });
    }
  });
}

/// Each task reduces some of the terms; then their results are combined.
static void emitSplitReduction(TileEmitter &t, KernelOp kernel,
                               const StageInfo &stage,
                               const DenseMap<Value, Value> &buffers) {
  if (stage.getCombiners().empty() || stage.sumsInOrder())
    return t.refuse(stage, "it cannot split terms that must keep their order");
  Size results = multiplyAll(stage.getParallelExtents());
  CallTiling tiling = CallTiling::of(kernel, stage);
  Size pieces = tiling.countTiles();
  if (kernel.getScheduleAttr().getGranules().asArrayRef().back() %
          getTermGranule(stage) !=
      0)
    return t.refuse(stage, "it cuts the terms of a matrix instruction");

  ResultRange tensors = stage.getOp()->getResults();
  SmallVector<Value> partials;
  for (Value tensor : tensors)
    partials.push_back(emitScratch(
        t, getBufferType(pieces * results, getElementTypeOrSelf(tensor))));
  auto placePiece = [&](const IndexExpr &piece) {
    for (auto [tensor, partial] : llvm::zip(tensors, partials))
      t.place(tensor, {.buffer = partial, .offset = piece * results});
  };
  t.forTasks(pieces, [&](const IndexExpr &piece) {
    Box box = completeTerms(stage, getTile(t, tiling, piece));
    placePiece(piece);
    emitStage(t, stage, box, getStageSchedule(kernel, 0),
              getIdentities(t, stage));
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
      formAxes(stage, completeBox(stage), stage.getParallelLoops(), {}, 0);
  if (axes.empty())
    return combinePieces();
  NestBody body{.widestBits = stage.getWidestBits()};
  LanePlan plan = planLanes(axes, body, t.target);
  plan.width = std::min(plan.width, t.target.getLanes(body.widestBits));
  t.forNest(axes, plan, combinePieces);
}

Launches findLaunches(ModuleOp module) {
  Launches launches;
  module.walk([&](kernel::LaunchOp launch) {
    launches[launch.getKernelAttr().getAttr()].push_back(launch);
  });
  return launches;
}

LogicalResult emitKernel(KernelOp kernel, const DenseMap<Value, Value> &buffers,
                         const CpuModel &target) {
  kernel::ScheduleAttr schedule = kernel.getScheduleAttr();
  if (schedule && schedule.getStages().empty())
    return kernel.emitOpError("has a schedule without stages, which "
                              "topt-cpu-choose-schedules would add");
  std::vector<StageInfo> stages = analyzeStages(kernel);
  TileEmitter t(kernel.front().getTerminator(), target);
  for (auto [tensor, buffer] : buffers)
    t.place(tensor, {buffer});
  if (schedule && schedule.getSplitsTerms())
    emitSplitReduction(t, kernel, stages[0], buffers);
  else
    emitTiles(t, kernel, stages);
  return failure(t.hasRefused);
}

} // namespace mlir::topt::cpu
