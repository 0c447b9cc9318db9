//===- Kernels.h - Kernels as LLVM IR, and as PTX -------------------------===//

#ifndef TENSOROPT_TARGET_GPU_LOADER_KERNELS_H
#define TENSOROPT_TARGET_GPU_LOADER_KERNELS_H

#include "Target/Backend.h"

namespace mlir::topt {

/// `architecture` is such as "sm_90".
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createGpuMachine(StringRef architecture);

/// Takes the kernels out of `module`, which `addGpuLowering` has lowered. They
/// keep their order. Null, with a diagnostic, if they cannot be translated.
std::unique_ptr<llvm::Module> takeKernels(ModuleOp module,
                                          llvm::LLVMContext &context,
                                          llvm::TargetMachine &machine,
                                          bool verify);

SmallVector<llvm::Function *> getKernels(llvm::Module &module);

/// The functions of libdevice that `module` calls and does not define.
SmallVector<llvm::Function *> getLibdeviceCallees(llvm::Module &module);

/// Defines them. The file is looked for only if there are any.
llvm::Error linkLibdevice(llvm::Module &module);

void optimizeKernels(llvm::Module &module, llvm::TargetMachine &machine);

/// PTX's `neg` and `abs` give any NaN for a NaN, where LLVM's change one bit.
/// This replaces those whose bits may be seen, and comes last before PTX.
void changeSignsAsBits(llvm::Module &module);

/// Compiles optimised kernels for the host, and describes them in `image`.
/// libdevice is not linked in: the C library stands in for it.
llvm::Error compileForSimulator(llvm::Module &module,
                                tensor_opt::runtime::Image &image);
/// Gives each kernel of such an image its `thread`.
llvm::Expected<std::unique_ptr<LoadedCode>>
linkForSimulator(tensor_opt::runtime::Image &image);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_LOADER_KERNELS_H
