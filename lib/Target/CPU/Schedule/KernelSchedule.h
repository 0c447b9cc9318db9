//===- KernelSchedule.h - One kernel as tasks, tiles and loops ------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H

#include "Kernels/Kernel.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::cpu {

/// A stage with less work than these gets shorter code, which runs slower.
struct MinorWork {
  double forScalars, forOneRegister;
};

/// Emits the code of `kernel` before its terminator. `buffers` has the memory
/// of each tensor that it takes or gives.
void emitKernel(Kernel kernel, const DenseMap<Value, Value> &buffers,
                const CpuModel &target, bool optimize, const MinorWork &minor);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_KERNELSCHEDULE_H
