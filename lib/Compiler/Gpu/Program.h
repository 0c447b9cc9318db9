//===- Program.h - What a compiled function keeps on a device -------------===//

#ifndef TENSOROPT_COMPILER_GPU_PROGRAM_H
#define TENSOROPT_COMPILER_GPU_PROGRAM_H

#include "Compiler/Gpu/Memory.h"
#include "Compiler/Jit.h"

namespace mlir::topt {

struct GpuProgram {
  /// Takes the kernels and constants out of `module`, which `addGpuLowering`
  /// has lowered, and loads them. What stays is the host's code.
  static llvm::Expected<std::unique_ptr<GpuProgram>>
  load(ModuleOp module, const tensor_opt::CompileOptions &options);

  tensor_opt::runtime::Device &device;
  /// The code of the kernels, if the device is the simulator.
  std::unique_ptr<LoadedCode> simulated;
  std::unique_ptr<tensor_opt::runtime::Module> kernels;

  /// The host's code takes such an arena after the results, and then these.
  int64_t arenaBytes = 0;
  std::vector<tensor_opt::DeviceBuffer> constants;
  size_t constantBytes = 0;
};

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_GPU_PROGRAM_H
