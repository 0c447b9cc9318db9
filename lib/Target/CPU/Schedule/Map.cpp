//===- Map.cpp - The schedule of maps and procedures ----------------------===//

#include "Target/CPU/Schedule/Schedules.h"

namespace mlir::topt::cpu {

static Axes formMapAxes(const StageInfo &stage, const Box &box,
                        const NestBody &body) {
  return formAxes(stage, box, ~LoopSet{0}, body.accesses,
                  stage.getExposedLoops());
}

void emitMap(TileEmitter &t, const StageInfo &stage, const Box &box) {
  NestBody body = NestBody::of(stage);
  Axes axes = formMapAxes(stage, box, body);
  auto instance = [&] { t.emitInstance(stage); };
  if (axes.empty() || stage.hasDivergentLoops())
    return t.forAxes(axes, instance);
  LanePlan plan = planLanes(axes, body, t.target);
  if (!stage.hasLoops())
    return t.forNest(axes, plan, instance);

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
                                    const CpuTarget &target) {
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
