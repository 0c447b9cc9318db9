//===- StepLoops.h - The loops that replace topt_kernel.lanes -------------===//

#ifndef TENSOROPT_TARGET_CPU_VECTORIZE_STEPLOOPS_H
#define TENSOROPT_TARGET_CPU_VECTORIZE_STEPLOOPS_H

#include "Dialect/Kernel/KernelOps.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::vectorize {

/// If `lanes` are too few for a vector, fills vectors from the loop around them
/// as well. Returns whether that loop is gone, and `lanes` with it. Otherwise
/// it still runs whatever records are left.
bool vectorizeAcrossRecords(kernel::LanesOp lanes, const CpuModel &target);

void replaceWithLoops(kernel::LanesOp lanes, const CpuModel &target);

} // namespace mlir::topt::vectorize

#endif // TENSOROPT_TARGET_CPU_VECTORIZE_STEPLOOPS_H
