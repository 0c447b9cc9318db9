//===- Passes.h - From products and stages to NVVM ------------------------===//

#ifndef TENSOROPT_TARGET_GPU_PASSES_H
#define TENSOROPT_TARGET_GPU_PASSES_H

#include "Runtime/Gpu/Device.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Target/GPU/Passes.h.inc"

/// As `Device::prepare`.
using LibraryQuery = std::function<tensor_opt::runtime::Fault(
    tensor_opt::runtime::DeviceLibrary)>;

/// It runs on `topt`, and asks only about a library that it has work for.
std::unique_ptr<Pass> createOffload(LibraryQuery prepare);

/// Leaves the `gpu.module` in the LLVM and NVVM dialects. Nothing refers to it
/// any longer, and the rest is fit for the CPU's `addLoweringToPointers`.
void addGpuLowering(OpPassManager &pm);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_PASSES_H
