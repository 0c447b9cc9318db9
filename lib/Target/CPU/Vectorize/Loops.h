//===- Loops.h - The loops that take the place of topt_kernel.lanes -------===//

#ifndef TENSOROPT_TARGET_CPU_VECTORIZE_LOOPS_H
#define TENSOROPT_TARGET_CPU_VECTORIZE_LOOPS_H

#include "Dialect/Kernel/KernelOps.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::vectorize {

void replaceWithLoops(kernel::LanesOp lanes, const CpuModel &target);

} // namespace mlir::topt::vectorize

#endif // TENSOROPT_TARGET_CPU_VECTORIZE_LOOPS_H
