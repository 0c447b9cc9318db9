//===- Map.cpp - The schedule of maps and procedures ----------------------===//

#include "Target/CPU/Schedule/Schedules.h"

namespace mlir::topt::cpu {

static Axes formMapAxes(const StageInfo &stage, const Box &box,
                        const NestBody &body) {
  return formAxes(stage, box, ~LoopSet{0}, body.accesses,
                  stage.getExposedLoops());
}

/// Those that could go into lanes.
static Axes findLaneAxes(const StageInfo &stage, const Box &box,
                         const NestBody &body) {
  if (stage.hasDivergentLoops())
    return {};
  Axes axes = formMapAxes(stage, box, body);
  llvm::erase_if(axes, [&](const Axis &axis) {
    return stage.getScatteringLoops() & loopBit(axis.getLastLoop());
  });
  return axes;
}

kernel::MapScheduleAttr chooseMap(const StageTile &tile) {
  const StageInfo &stage = tile.stage;
  NestBody body = NestBody::of(stage);
  Axes axes = findLaneAxes(stage, tile.box, body);
  std::optional<unsigned> laneLoop, transposedLoop;
  int64_t lanes = 1;
  SmallVector<int64_t> borders;
  if (!axes.empty()) {
    LanePlan plan = planLanes(axes, body, tile.target);
    laneLoop = axes[plan.axis].getLastLoop();
    lanes = std::min(plan.width, tile.mostLanes);
    // In a row of a few vectors, masks at the borders would take most of the
    // time. In a shorter row, interleaving the pieces in registers is better.
    constexpr int64_t kLeastRow = 12;
    int64_t extent = stage.getLoops()[*laneLoop];
    if (plan.transposed && !stage.hasLoops())
      transposedLoop = axes[*plan.transposed].getLastLoop();
    else if (!stage.hasLoops() && tile.box[*laneLoop].size == extent &&
             extent >= kLeastRow)
      borders = findBorders(stage, *laneLoop);
  }
  Builder b(stage.getOp());
  return b.getAttr<kernel::MapScheduleAttr>(laneLoop, lanes, transposedLoop,
                                            b.getDenseI64ArrayAttr(borders),
                                            tile.skipBlocks);
}

/// Gives each piece of the loop in the lanes a body without its tests, and as
/// many of the lanes as it can use.
static void emitBetweenBorders(TileEmitter &t, const StageInfo &stage, Box box,
                               const NestBody &body,
                               kernel::MapScheduleAttr schedule) {
  unsigned loop = *schedule.getLaneLoop();
  SmallVector<int64_t> ends{0};
  llvm::append_range(ends, schedule.getBorders().asArrayRef());
  ends.push_back(stage.getLoops()[loop]);
  if (box[loop].size != ends.back() || schedule.getTransposedLoop() ||
      llvm::adjacent_find(ends, std::greater_equal<>()) != ends.end())
    return t.refuse(stage,
                    "borders must ascend within a laneLoop that is whole "
                    "in a tile, with no transposedLoop");
  LoopSet outer = loopBit(loop) - 1;
  LoopSet exposed = stage.getExposedLoops() & ~loopBit(loop);
  auto instance = [&] { t.emitInstance(stage); };
  t.forAxes(formAxes(stage, box, outer, body.accesses, exposed), [&] {
    for (auto [begin, end] : llvm::zip(ends, llvm::drop_begin(ends))) {
      box[loop] = Span(begin, end - begin, end - begin);
      t.point[loop] = begin;
      Axes axes = formAxes(stage, box, ~outer, body.accesses, exposed);
      if (axes.empty()) {
        instance();
        continue;
      }
      LanePlan plan = planLanes(axes, body, t.target);
      plan.width = std::min(plan.width, schedule.getLanes());
      t.forNest(axes, plan, instance);
    }
  });
}

void emitMap(TileEmitter &t, const StageInfo &stage, const Box &box,
             kernel::MapScheduleAttr schedule) {
  NestBody body = NestBody::of(stage);
  Axes axes = formMapAxes(stage, box, body);
  auto instance = [&] { t.emitInstance(stage); };
  std::optional<unsigned> transposed = schedule.getTransposedLoop();
  if (!schedule.getLaneLoop()) {
    if (transposed || !schedule.getBorders().empty())
      return t.refuse(stage, "transposedLoop and borders need a laneLoop");
    return t.forAxes(axes, instance);
  }
  std::optional<size_t> axis =
      t.findLaneAxis(stage, axes, *schedule.getLaneLoop());
  if (!axis)
    return;
  if (!schedule.getBorders().empty())
    return emitBetweenBorders(t, stage, box, body, schedule);
  LanePlan plan{*axis, schedule.getLanes()};
  if (transposed) {
    plan.transposed = findAxis(axes, *transposed);
    if (!plan.transposed || plan.transposed == axis)
      return t.refuse(stage, "its transposedLoop must run several times in a "
                             "tile, and apart from its laneLoop");
  }
  if (transposed || !stage.hasLoops())
    return t.forNest(axes, plan, instance);

  // The loops that matter are those in the body, so nothing goes around them.
  Axis lanes = axes[plan.axis];
  axes.erase(axes.begin() + plan.axis);
  t.forAxes(axes, [&] { t.forLanes(lanes, plan.width, instance); });
}

SmallVector<int64_t> getMapGranules(const StageInfo &stage,
                                    const CpuModel &target) {
  // A few cache lines in each direction.
  constexpr int64_t kTransposedRun = 64;
  SmallVector<int64_t> granules(stage.getLoops().size(), 1);
  NestBody body = NestBody::of(stage);
  Axes axes = findLaneAxes(stage, completeBox(stage), body);
  if (axes.empty())
    return granules;
  LanePlan plan = planLanes(axes, body, target);
  granules[axes[plan.axis].getLastLoop()] = plan.width;
  if (plan.transposed)
    granules[axes[*plan.transposed].getLastLoop()] = kTransposedRun;
  return granules;
}

} // namespace mlir::topt::cpu
