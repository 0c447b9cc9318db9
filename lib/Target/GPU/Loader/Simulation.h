//===- Simulation.h - Kernels as code for the simulator -------------------===//

#ifndef TENSOROPT_TARGET_GPU_LOADER_SIMULATION_H
#define TENSOROPT_TARGET_GPU_LOADER_SIMULATION_H

#include "CodeGen/Jit.h"
#include "Runtime/Gpu/Device.h"

#include "llvm/IR/Module.h"

namespace mlir::topt {

/// Compiles optimised kernels for the host, and describes them in `image`.
/// libdevice is not linked in: the C library stands in for it.
llvm::Expected<std::unique_ptr<LoadedCode>>
compileForSimulator(llvm::Module &module, tensor_opt::runtime::Image &image);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_LOADER_SIMULATION_H
