//===- Passes.h - From linalg to kernels on planned buffers ---------------===//

#ifndef TENSOROPT_KERNELS_PASSES_H
#define TENSOROPT_KERNELS_PASSES_H

#include "Dialect/Kernel/KernelOps.h"

#include "mlir/Pass/Pass.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Kernels/Passes.h.inc"

struct GroupingPolicy;
/// Without a `policy`, which must outlive the pass, each stage is a kernel.
std::unique_ptr<Pass> createOutlineKernels(const GroupingPolicy *policy);

/// From linalg on tensors to stages, which are fused if it may `optimize`.
void addFusion(OpPassManager &functions, bool optimize, bool hasFma);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_PASSES_H
