//===- KernelSchedule.h - One kernel as tasks, tiles and loops ------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H

#include "Dialect/Kernel/KernelOps.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::cpu {

using Launches = DenseMap<StringAttr, SmallVector<kernel::LaunchOp>>;
/// Those of each kernel, by its name.
Launches findLaunches(ModuleOp module);

/// Refuses a schedule that the stages of `kernel` cannot follow, for a reason
/// that its verifier cannot see.
LogicalResult checkSchedule(KernelOp kernel);

/// Emits the code of `kernel` before its terminator: as its schedule says, or
/// without one as scalar loops on one thread. `buffers` has the memory of each
/// tensor that it takes or gives.
void emitKernel(KernelOp kernel, const DenseMap<Value, Value> &buffers,
                const CpuModel &target);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H
