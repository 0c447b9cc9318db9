//===- Backend.h - All that is particular to a GPU ------------------------===//

#ifndef TENSOROPT_TARGET_GPU_BACKEND_H
#define TENSOROPT_TARGET_GPU_BACKEND_H

#include "Target/Backend.h"
#include "Target/Kind.h"

namespace mlir::topt {

/// Every GPU gets the same kernels and schedules.
inline constexpr StringLiteral kGpuModel = "gpu";

/// For code that is written out. It leaves nothing to libraries, and cannot
/// load.
std::unique_ptr<TargetBackend> createGpuBackend();

/// For code that runs on the device of `target`, which is not the CPU.
llvm::Expected<std::unique_ptr<TargetBackend>>
openGpuBackend(tensor_opt::Target target);

void registerGpuPasses();

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_BACKEND_H
