//===- Dots.h - The instructions behind topt_kernel.dot -------------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_DOTS_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_DOTS_H

#include "Dialect/Kernel/KernelOps.h"
#include "Support/Emitter.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::cpu {

bool hasInstruction(const CpuModel &target, kernel::DotOp dot);

/// `sums`, plus `dot` in each lane. The three are whole registers.
Scalar addDots(const CpuModel &target, kernel::DotOp dot, Scalar sums,
               Scalar lhs, Scalar rhs);

/// `dot` of two scalars, by plain arithmetic.
Scalar expandDot(kernel::DotOp dot, Scalar lhs, Scalar rhs);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_DOTS_H
