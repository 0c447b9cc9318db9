//===- Program.h - What a program keeps on a device -----------------------===//

#ifndef TENSOROPT_TARGET_GPU_LOADER_PROGRAM_H
#define TENSOROPT_TARGET_GPU_LOADER_PROGRAM_H

#include "Target/Backend.h"

namespace mlir::topt {

/// A device, and what a compilation has asked about it.
struct DeviceView {
  tensor_opt::runtime::Fault
  prepare(tensor_opt::runtime::DeviceLibrary library) {
    tensor_opt::runtime::Fault fault = device.prepare(library);
    libraries[library] = !fault;
    return fault;
  }
  /// The one that its code is compiled for.
  StringRef getArchitecture() const;

  tensor_opt::runtime::Device &device;
  bool isSimulated;
  std::map<tensor_opt::runtime::DeviceLibrary, bool> libraries;
};

// As the functions of `TargetBackend` for a device's code. `addGpuLowering` has
// lowered `module`, and what stays in it is the host's code.

llvm::Error compileProgram(ModuleOp module, const DeviceView &view, bool verify,
                           function_ref<llvm::Error(StringRef)> addPart);
bool suitsDevice(ArrayRef<StringRef> parts, const DeviceView &view);
llvm::Expected<std::unique_ptr<DeviceProgram>>
loadProgram(ArrayRef<StringRef> parts, const DeviceView &view);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_LOADER_PROGRAM_H
