//===- Machines.h - LLVM's description of a CPU ---------------------------===//

#ifndef TENSOROPT_COMPILER_MACHINES_H
#define TENSOROPT_COMPILER_MACHINES_H

#include "Compiler/Loan.h"

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>

namespace mlir::topt {

/// An empty `triple` means this machine's. An empty `cpu` means this very CPU
/// on that triple, and the baseline on any other.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(llvm::StringRef triple, llvm::StringRef cpu);

/// A machine for this CPU. One serves one thread at a time.
Loan<llvm::TargetMachine> borrowHostMachine();

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_MACHINES_H
