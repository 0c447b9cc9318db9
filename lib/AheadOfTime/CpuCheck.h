//===- CpuCheck.h - Code that asks whether a CPU can run the rest ---------===//

#ifndef TENSOROPT_AHEADOFTIME_CPUCHECK_H
#define TENSOROPT_AHEADOFTIME_CPUCHECK_H

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace tensor_opt {

/// Keeps `function` to the instructions that every CPU of its architecture has.
void compileForAnyCpu(llvm::Function &function,
                      const llvm::TargetMachine &machine);

/// Defines a function that gives null if the CPU and its operating system can
/// run code for `machine`, or else a message about `entryName`. It is fast
/// after its first success. Null if there is nothing to check.
llvm::Function *defineCpuCheck(llvm::Module &module,
                               const llvm::TargetMachine &machine,
                               llvm::StringRef entryName);

} // namespace tensor_opt

#endif // TENSOROPT_AHEADOFTIME_CPUCHECK_H
