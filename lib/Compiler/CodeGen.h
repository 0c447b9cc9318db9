//===- CodeGen.h - From the LLVM dialect to machine code ------------------===//

#ifndef TENSOROPT_COMPILER_CODEGEN_H
#define TENSOROPT_COMPILER_CODEGEN_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::topt {

void registerLLVMTranslations(DialectRegistry &registry);

/// Null, with a diagnostic, if `module` is not all in the LLVM dialect.
std::unique_ptr<llvm::Module> translateToLLVM(ModuleOp module,
                                              llvm::LLVMContext &context,
                                              llvm::TargetMachine &machine,
                                              bool verify);

/// `pipeline` is written as for `opt -passes`.
void runLLVMPasses(llvm::Module &module, llvm::TargetMachine &machine,
                   StringRef pipeline);

/// Cleans up the scalar code around the loops, which stay as scheduled.
void optimizeLLVM(llvm::Module &module, llvm::TargetMachine &machine);

llvm::Error emitCode(llvm::Module &module, llvm::TargetMachine &machine,
                     llvm::CodeGenFileType type, llvm::raw_pwrite_stream &os);

using Objects = std::vector<std::unique_ptr<llvm::MemoryBuffer>>;

/// Optimises `module` and makes object files of it for this CPU: one, or for a
/// large module one on each of up to `threads` threads.
llvm::Expected<Objects> compileForHost(llvm::Module &module,
                                       llvm::TargetMachine &host, int threads);

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_CODEGEN_H
