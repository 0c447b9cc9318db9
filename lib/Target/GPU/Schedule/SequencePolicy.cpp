//===- SequencePolicy.cpp - Which host code is worth one block ------------===//

#include "Target/GPU/Schedule/SequencePolicy.h"

#include "Kernels/Buffers/Storage.h"
#include "Target/GPU/Costs.h"
#include "Target/GPU/Schedule/Arena.h"
#include "Target/GPU/Schedule/Schedules.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::topt::simt {

using kernel::LaunchOp;

/// What it costs to give the kernel a single block.
double SequencePolicy::getWork(LaunchOp launch) {
  auto [entry, isNew] = kernelWork.try_emplace(launch.getKernelAttr());
  if (!isNew)
    return entry->second;
  auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
  for (Operation *op : kernel.getStages()) {
    StageInfo stage(op);
    // A barrier is for the whole block, so a smaller team needs its own.
    if (stage.isOpen() ||
        (hasBarrier(op) && stage.getShape().back() != kBlockSize))
      entry->second = std::numeric_limits<double>::infinity();
    else if (stage.countPoints() > kWarpSize)
      entry->second += getGpuWork(stage);
  }
  return entry->second;
}

bool SequencePolicy::isSmall(Operation *op) {
  // On the host, the carries and the condition of a loop cost launches too.
  double mostWork =
      op->getNumRegions() == 0 ? kLaunchWork / 2 : 2 * kLaunchWork;
  auto visit = [&](Operation *nested) {
    bool fits = !isa<kernel::LibraryCallOp>(nested);
    if (auto launch = dyn_cast<LaunchOp>(nested))
      fits = optimize && getWork(launch) <= mostWork;
    else if (auto copy = dyn_cast<memref::CopyOp>(nested))
      fits = optimize && !hasOpenSize(copy.getSource().getType()) &&
             static_cast<double>(getByteSize(copy.getSource().getType())) <=
                 mostWork;
    return fits ? WalkResult::advance() : WalkResult::interrupt();
  };
  return !op->walk(visit).wasInterrupted();
}

bool SequencePolicy::isLongScalarLoop(Operation *op) const {
  constexpr double kLong = 256;
  return estimateTripCount(op) >= kLong && countThreads(op, symbols) == 1;
}

bool SequencePolicy::canLeadInto(ArrayRef<Operation *> ops,
                                 LaunchOp launch) const {
  constexpr size_t kMostOps = 32;
  // Other blocks may have written their results by then.
  ValueRange written = launch.getInputs().take_back(
      symbols.lookup<KernelOp>(launch.getKernel()).getNumResults());
  auto isRepeatable = [&](Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op))
      return llvm::none_of(written, [&](Value result) {
        return overlap(result, load.getMemRef());
      });
    return op->getNumRegions() == 0 && isMemoryEffectFree(op);
  };
  auto isInside = [&](Operation *user) {
    return user == launch || llvm::is_contained(ops, user);
  };
  return optimize && ops.size() <= kMostOps &&
         llvm::all_of(ops, [&](Operation *op) {
           return isRepeatable(op) && llvm::all_of(op->getUsers(), isInside);
         });
}

} // namespace mlir::topt::simt
