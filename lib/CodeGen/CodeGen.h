//===- CodeGen.h - From the LLVM dialect to machine code ------------------===//

#ifndef TENSOROPT_CODEGEN_CODEGEN_H
#define TENSOROPT_CODEGEN_CODEGEN_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::topt {

void registerLLVMTranslations(DialectRegistry &registry);

/// Null, with a diagnostic, if `module` is not all in the LLVM dialect.
std::unique_ptr<llvm::Module>
translateToLLVM(ModuleOp module, llvm::LLVMContext &context,
                const llvm::TargetMachine &machine, bool verify);

/// `pipeline` is written as for `opt -passes`.
void runLLVMPasses(llvm::Module &module, llvm::TargetMachine &machine,
                   StringRef pipeline);

/// Cleans up the scalar code around the loops, which stay as scheduled.
void optimizeLLVM(llvm::Module &module, llvm::TargetMachine &machine);

/// Moves each piece of a very long block of an entry, or of a very long row of
/// loops and branches, into a function of its own. LLVM's back end is
/// superlinear in both.
void outlineLongBlocks(llvm::Module &module);

/// When LLVM 22 finds only during instruction selection that no lane of a
/// `vmaskmov` is active, it may emit a plain load, past the end of the buffer.
/// So each mask goes through an empty `asm`, which it cannot see into. And LLVM
/// is kept from making a masked store of a plain one.
void makeMasksOpaque(llvm::Module &module, const llvm::TargetMachine &machine);

/// Writes a file for each module that it is given.
class CodeGenerator : public llvm::legacy::PassManager {
public:
  /// It has the sole use of `machine` and `os` until it is destroyed.
  static llvm::Expected<std::unique_ptr<CodeGenerator>>
  create(llvm::TargetMachine &machine, llvm::CodeGenFileType type,
         llvm::raw_pwrite_stream &os);

  void run(llvm::Module &module);

private:
  explicit CodeGenerator(const llvm::TargetMachine &machine)
      : machine(machine) {}

  void add(llvm::Pass *pass) override;

  const llvm::TargetMachine &machine;
};

/// The same for one module.
llvm::Error emitCode(llvm::Module &module, llvm::TargetMachine &machine,
                     llvm::CodeGenFileType type, llvm::raw_pwrite_stream &os);

} // namespace mlir::topt

#endif // TENSOROPT_CODEGEN_CODEGEN_H
