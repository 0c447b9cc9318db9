//===- StepLoops.h - The loops that replace topt_kernel.lanes -------------===//

#ifndef TENSOROPT_TARGET_CPU_VECTORIZE_STEPLOOPS_H
#define TENSOROPT_TARGET_CPU_VECTORIZE_STEPLOOPS_H

#include "Dialect/Kernel/KernelOps.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::vectorize {

void replaceWithLoops(kernel::LanesOp lanes, const CpuModel &target);

} // namespace mlir::topt::vectorize

#endif // TENSOROPT_TARGET_CPU_VECTORIZE_STEPLOOPS_H
