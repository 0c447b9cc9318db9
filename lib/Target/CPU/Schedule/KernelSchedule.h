//===- KernelSchedule.h - One kernel as tasks, tiles and loops ------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H

#include "Target/CPU/Schedule/Axis.h"

namespace mlir::topt::cpu {

using Launches = DenseMap<StringAttr, SmallVector<kernel::LaunchOp>>;
/// Those of each kernel, by its name.
Launches findLaunches(ModuleOp module);

/// Gives `visit` each of `stages` with the box that it will be emitted for in
/// the tiles of `kernel`, if it skips points by the `skipBlocks` that suit it.
void visitBoxes(KernelOp kernel, ArrayRef<StageInfo> stages,
                const CpuModel &target,
                function_ref<void(const StageInfo &, const Box &,
                                  ArrayRef<int64_t> skipBlocks)>
                    visit);

/// Emits the code of `kernel` before its terminator: as its schedule says, or
/// without one as scalar loops on one thread. `buffers` has the memory of each
/// tensor that it takes or gives. Fails if a stage cannot follow its schedule.
LogicalResult emitKernel(KernelOp kernel, const DenseMap<Value, Value> &buffers,
                         const CpuModel &target);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H
