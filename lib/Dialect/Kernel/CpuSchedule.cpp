//===- CpuSchedule.cpp - How a CPU runs a kernel --------------------------===//

#include "Dialect/Kernel/KernelOps.h"

namespace mlir::topt::kernel {

SmallVector<int64_t> KernelOp::getTileSizes() {
  ScheduleAttr schedule = getScheduleAttr();
  SmallVector<int64_t> sizes;
  for (auto [extent, granule, pieces] :
       llvm::zip_equal(getCutLoops(schedule.getSplitsTerms()),
                       schedule.getGranules().asArrayRef(),
                       schedule.getPieces().asArrayRef()))
    sizes.push_back(
        std::min(extent, granule * llvm::divideCeilSigned(
                                       llvm::divideCeilSigned(extent, granule),
                                       pieces)));
  return sizes;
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
  ArrayRef<int64_t> loops = kernel.getCutLoops(getSplitsTerms());
  ArrayRef<int64_t> pieces = getPieces();
  ArrayRef<int64_t> granules = getGranules();
  if (pieces.size() != loops.size() || granules.size() != loops.size())
    return kernel.emitOpError("needs pieces and a granule for each of the "
                              "loops [")
           << loops << "]";
  for (auto [extent, granule, count] : llvm::zip(loops, granules, pieces))
    if (granule < 1 || count < 1 ||
        count > llvm::divideCeilSigned(extent, granule))
      return kernel.emitOpError("cannot cut a loop of ")
             << extent << " into " << count << " pieces between multiples of "
             << granule;
  if (getTilesPerTask() < 1)
    return kernel.emitOpError("needs at least one tile for each task");
  ArrayRef<int64_t> lanes = getLanes();
  if (lanes.size() != stages.size() || *llvm::min_element(lanes) < 0)
    return kernel.emitOpError("needs lanes, of 0 or more, for each of its ")
           << stages.size() << " stages";
  return success();
}

} // namespace mlir::topt::kernel
