//===- Map.cpp - The schedule of maps and procedures ----------------------===//

#include "Target/CPU/Schedule/Pieces.h"
#include "Target/CPU/Schedule/Schedules.h"

namespace mlir::topt::cpu {

static Axes formMapAxes(const StageInfo &stage, const Box &box,
                        const NestBody &body) {
  return formAxes(stage, box, ~LoopSet{0}, body.accesses,
                  stage.getExposedLoops());
}

/// Gives each piece of the loop in the lanes a body without its tests. In a row
/// of a few vectors, masks at the borders would take most of the time.
static LogicalResult emitInPieces(TileEmitter &t, const StageInfo &stage,
                                  Box box, const NestBody &body,
                                  const Axis &lanes) {
  // In a shorter row, interleaving the pieces in registers is better.
  constexpr int64_t kLeastRow = 12;
  size_t loop = lanes.firstLoop;
  int64_t extent = stage.getLoops()[loop];
  if (box[loop].size != extent || extent < kLeastRow)
    return failure();
  SmallVector<Span> pieces = findPieces(stage, loop);
  if (pieces.empty())
    return failure();
  LoopSet outer = loopBit(loop) - 1;
  LoopSet exposed = stage.getExposedLoops() & ~loopBit(loop);
  auto instance = [&] { t.emitInstance(stage); };
  t.forAxes(formAxes(stage, box, outer, body.accesses, exposed), [&] {
    for (const Span &piece : pieces) {
      box[loop] = piece;
      t.point[loop] = piece.begin;
      Axes axes = formAxes(stage, box, ~outer, body.accesses, exposed);
      if (axes.empty())
        instance();
      else
        t.forNest(axes, planLanes(axes, body, t.target), instance);
    }
  });
  return success();
}

void emitMap(TileEmitter &t, const StageInfo &stage, const Box &box) {
  NestBody body = NestBody::of(stage);
  Axes axes = formMapAxes(stage, box, body);
  auto instance = [&] { t.emitInstance(stage); };
  if (axes.empty() || stage.hasDivergentLoops())
    return t.forAxes(axes, instance);
  LanePlan plan = planLanes(axes, body, t.target);
  if (!stage.hasLoops()) {
    if (plan.transposed ||
        failed(emitInPieces(t, stage, box, body, axes[plan.axis])))
      t.forNest(axes, plan, instance);
    return;
  }

  // The loops that matter are those in the body, so nothing goes around them.
  Axis lanes = axes[plan.axis];
  axes.erase(axes.begin() + plan.axis);
  t.forAxes(axes, [&] { t.forLanes(lanes, plan.width, instance); });
}

void emitPlainMap(TileEmitter &t, const StageInfo &stage) {
  t.forAxes(formAxes(stage, completeBox(stage), ~LoopSet{0}, {}, ~LoopSet{0}),
            [&] { t.emitInstance(stage); });
}

SmallVector<int64_t> getMapGranules(const StageInfo &stage,
                                    const CpuModel &target) {
  // A few cache lines in each direction.
  constexpr int64_t kTransposedRun = 64;
  SmallVector<int64_t> granules(stage.getLoops().size(), 1);
  NestBody body = NestBody::of(stage);
  Axes axes = formMapAxes(stage, completeBox(stage), body);
  if (axes.empty() || stage.hasDivergentLoops())
    return granules;
  LanePlan plan = planLanes(axes, body, target);
  granules[axes[plan.axis].getLastLoop()] = plan.width;
  if (plan.transposed)
    granules[axes[*plan.transposed].getLastLoop()] = kTransposedRun;
  return granules;
}

} // namespace mlir::topt::cpu
