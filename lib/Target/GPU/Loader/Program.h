//===- Program.h - Puts kernels and constants on a device -----------------===//

#ifndef TENSOROPT_TARGET_GPU_LOADER_PROGRAM_H
#define TENSOROPT_TARGET_GPU_LOADER_PROGRAM_H

#include "Target/Backend.h"

namespace mlir::topt {

/// Takes the kernels and constants out of `module`, which `addGpuLowering` has
/// lowered, and loads them. What stays is the host's code.
llvm::Expected<std::unique_ptr<DeviceProgram>>
loadProgram(ModuleOp module, tensor_opt::runtime::Device &device,
            bool isSimulated, bool verify);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_LOADER_PROGRAM_H
