//===- Emit.h - The pass behind --emit ------------------------------------===//

#ifndef TENSOROPT_COMPILER_EMIT_H
#define TENSOROPT_COMPILER_EMIT_H

#include "Compiler/Pipelines.h"

#include "llvm/Target/TargetMachine.h"

namespace mlir::topt {

enum class CodeForm : uint8_t { LLVM, Assembly };

/// The machine for code that is written out.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(const tensor_opt::CompileOptions &options);

/// Runs the target's pipeline unless that has been done, writes the code for
/// `machine` to `os`, and leaves the module empty. For a GPU, the code is that
/// of the kernels.
std::unique_ptr<Pass> createEmitPass(CodeForm form,
                                     const tensor_opt::CompileOptions &options,
                                     llvm::TargetMachine &machine,
                                     llvm::raw_ostream &os);

/// Before bytecode is written: a blob that asks for more than
/// `bytecodeAlignment` could not be read back.
std::unique_ptr<Pass> createLimitBlobAlignmentPass();

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_EMIT_H
