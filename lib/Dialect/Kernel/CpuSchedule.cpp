//===- CpuSchedule.cpp - How a CPU runs a kernel --------------------------===//
//
// These checks need only the loops. What depends on a stage's body, or on the
// machine, is checked where the schedule is emitted.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/Extents.h"

namespace mlir::topt::kernel {

static LogicalResult verifyStageSchedule(Operation *op, Attribute schedule) {
  auto stage = dyn_cast<StageOp>(op);
  size_t rank = stage ? stage.getShape().size()
                      : cast<ProcedureOp>(op).getDomain().size();
  size_t terms = stage ? stage.getReduced().size() : 0;
  auto refuse = [&] { return op->emitOpError("cannot follow its schedule: "); };
  auto hasSizes = [&](StringRef name, ArrayRef<int64_t> sizes, size_t count) {
    if (sizes.size() == count && llvm::all_of(sizes, [](int64_t size) {
          return size > 0 && size <= INT32_MAX;
        }))
      return true;
    refuse() << name << " needs " << count << " sizes from 1 to 2^31, but is ["
             << sizes << "]";
    return false;
  };
  auto mayHaveSizes = [&](StringRef name, ArrayRef<int64_t> sizes) {
    return sizes.empty() || hasSizes(name, sizes, rank);
  };
  auto hasLanes = [&](auto nest) {
    // The code grows with the lanes, and no machine has use for more.
    constexpr int64_t kMostLanes = 1024;
    if (nest.getLaneLoop() && *nest.getLaneLoop() >= rank + terms)
      refuse() << "it has no loop " << *nest.getLaneLoop();
    else if (nest.getLanes() < 1 ||
             nest.getLanes() > (nest.getLaneLoop() ? kMostLanes : 1))
      refuse() << "lanes needs a laneLoop, and must be from 1 to "
               << kMostLanes;
    else
      return mayHaveSizes("skipBlocks", nest.getSkipBlocks());
    return false;
  };

  if (!stage || !stage.isReduction()) {
    auto map = dyn_cast<MapScheduleAttr>(schedule);
    if (!map)
      return refuse() << "it needs a #topt_kernel.map";
    return success(hasLanes(map));
  }
  if (auto reduction = dyn_cast<ReductionScheduleAttr>(schedule))
    return success(hasLanes(reduction) &&
                   mayHaveSizes("sideBySide", reduction.getSideBySide()));
  auto product = dyn_cast<ProductScheduleAttr>(schedule);
  if (!product)
    return refuse() << "it needs a #topt_kernel.reduction or product";
  if (!hasSizes("registers", product.getRegisters(), 2) ||
      !hasSizes("block", product.getBlock(), 2) ||
      !hasSizes("depth", product.getDepth(), terms) ||
      !mayHaveSizes("skipBlocks", product.getSkipBlocks()))
    return failure();
  for (size_t side : {0, 1})
    if (product.getBlock()[side] % product.getRegisters()[side] != 0)
      return refuse() << "block must be a multiple of registers";
  if (product.getCopyLanes() < 0)
    return refuse() << "copyLanes must not be negative";
  return success();
}

LogicalResult ScheduleAttr::verifyOn(Operation *op) const {
  auto kernel = cast<KernelOp>(op);
  SmallVector<Operation *> stages = kernel.getStages();
  auto first = dyn_cast<StageOp>(stages.front());
  if (getSplitsTerms() &&
      (stages.size() != 1 || !first || first.getReduced().empty() ||
       getTilesPerTask() != 1))
    return kernel.emitOpError("can split the terms only of a lone reduction, "
                              "with one tile for each task");
  Extents loops = kernel.getCutLoops(getSplitsTerms());
  ArrayRef<int64_t> pieces = getPieces();
  ArrayRef<int64_t> granules = getGranules();
  if (pieces.size() != loops.size() || granules.size() != loops.size())
    return kernel.emitOpError(
               "needs pieces and a granule for each of the loops ")
           << listSizes(loops);
  bool isOpen = kernel.hasOpenSizes();
  for (auto [extent, granule, count] : llvm::zip(loops, granules, pieces)) {
    if (isOpen && count == kAtCall && granule >= 1 && granule <= INT32_MAX)
      continue;
    if (extent.isOpen())
      return kernel.emitOpError("needs 0 pieces, and a granule from 1 to 2^31, "
                                "for the open loop of ")
             << formatSize(extent);
    if (granule < 1 || count < 1 ||
        count > llvm::divideCeilSigned(extent.getKnown(), granule))
      return kernel.emitOpError("cannot cut a loop of ")
             << extent.getKnown() << " into " << count
             << " pieces between multiples of " << granule;
  }
  if (getTilesPerTask() < (isOpen ? kAtCall : 1))
    return kernel.emitOpError("needs at least one tile for each task");
  if (ArrayRef<int64_t> least = getLeastSizes();
      (!least.empty() && least.size() != loops.size()) || getTileBytes() < 0 ||
      getTileBytes() > INT32_MAX ||
      llvm::any_of(least, [](int64_t n) { return n < 1 || n > INT32_MAX; }))
    return kernel.emitOpError("needs leastSizes for all its loops or for none, "
                              "and those and tileBytes below 2^31");
  if (ArrayRef<int64_t> halved = getHalvings();
      !halved.empty() &&
      (isOpen || getSplitsTerms() || getTilesPerTask() != 1 ||
       llvm::any_of(halved,
                    [&](uint64_t loop) { return loop >= loops.size(); })))
    return kernel.emitOpError(
        "can halve only loops that its stages share, with "
        "known sizes and one tile for each task");
  if (!getStages().empty() && getStages().size() != stages.size())
    return kernel.emitOpError("needs a schedule for each of its ")
           << stages.size() << " stages, or for none";
  for (auto [stage, schedule] : llvm::zip(stages, getStages()))
    if (failed(verifyStageSchedule(stage, schedule)))
      return failure();
  return success();
}

} // namespace mlir::topt::kernel
