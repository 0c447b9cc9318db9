//===- Passes.h - From products and stages to NVVM ------------------------===//

#ifndef TENSOROPT_TARGET_GPU_PASSES_H
#define TENSOROPT_TARGET_GPU_PASSES_H

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Target/GPU/Passes.h.inc"

/// It runs on `topt`. `hasCublas` is asked only if there is a product for it.
std::unique_ptr<Pass> createOffloadProducts(std::function<bool()> hasCublas);

/// Leaves the `gpu.module` in the LLVM and NVVM dialects. Nothing refers to it
/// any longer, and the rest is fit for the CPU's `addLoweringToPointers`.
void addGpuLowering(OpPassManager &pm);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_PASSES_H
