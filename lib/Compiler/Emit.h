//===- Emit.h - The pass behind --emit ------------------------------------===//

#ifndef TENSOROPT_COMPILER_EMIT_H
#define TENSOROPT_COMPILER_EMIT_H

#include "Compiler/Passes.h"
#include "Compiler/Pipelines.h"

#include "llvm/Target/TargetMachine.h"

namespace mlir::topt {

/// The machine for code that is written out.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(const tensor_opt::CompileOptions &options);

/// The back end for such a machine.
std::unique_ptr<TargetBackend>
createBackend(const llvm::TargetMachine &machine);

/// `topt-emit`, which prints to `os`.
std::unique_ptr<Pass> createEmitPass(CodeForm form,
                                     const tensor_opt::CompileOptions &options,
                                     llvm::raw_ostream &os);

/// Before bytecode is written: a blob that asks for more than
/// `bytecodeAlignment` could not be read back.
std::unique_ptr<Pass> createLimitBlobAlignmentPass();

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_EMIT_H
