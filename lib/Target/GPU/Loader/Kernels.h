//===- Kernels.h - Kernels as LLVM IR, and as PTX -------------------------===//

#ifndef TENSOROPT_TARGET_GPU_LOADER_KERNELS_H
#define TENSOROPT_TARGET_GPU_LOADER_KERNELS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::topt {

void registerNVVMTranslation(DialectRegistry &registry);

/// `architecture` is such as "sm_90".
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createGpuMachine(StringRef architecture);

/// Whether `module` has been through the GPU pipeline.
bool hasKernels(ModuleOp module);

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

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_LOADER_KERNELS_H
