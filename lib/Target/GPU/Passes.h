//===- Passes.h - From products and stages to NVVM ------------------------===//

#ifndef TENSOROPT_TARGET_GPU_PASSES_H
#define TENSOROPT_TARGET_GPU_PASSES_H

#include "Runtime/Gpu/Problems.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Target/GPU/Passes.h.inc"

using LibraryQuery = std::function<bool(tensor_opt::runtime::DeviceLibrary)>;

/// It runs on `topt`, and asks only about a library that it has work for.
std::unique_ptr<Pass> createOffload(LibraryQuery has);

/// Leaves the `gpu.module` in the LLVM and NVVM dialects. Nothing refers to it
/// any longer, and the rest is fit for the CPU's `addLoweringToPointers`.
void addGpuLowering(OpPassManager &pm);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_PASSES_H
