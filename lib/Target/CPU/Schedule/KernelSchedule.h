//===- KernelSchedule.h - One kernel as tasks, tiles and loops ------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H

#include "Kernels/Kernel.h"
#include "Target/CPU/Target.h"

namespace mlir::topt::cpu {

/// Emits the code of `kernel` before its terminator. `buffers` has the memory
/// of each tensor that it takes or gives. A stage with less than `minorWork`
/// gets the shortest code, not the fastest.
void emitKernel(Kernel kernel, const DenseMap<Value, Value> &buffers,
                const CpuTarget &target, bool optimize, double minorWork);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H
