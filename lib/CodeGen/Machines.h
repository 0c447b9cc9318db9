//===- Machines.h - LLVM's description of a CPU ---------------------------===//

#ifndef TENSOROPT_CODEGEN_MACHINES_H
#define TENSOROPT_CODEGEN_MACHINES_H

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>

namespace mlir::topt {

/// The widest vector instructions that a CPU has all the needed parts of.
enum class VectorSet : uint8_t { Sse, Avx2, Avx512, Neon, Generic };
VectorSet getVectorSet(const llvm::TargetMachine &machine);

/// An empty `triple` means this machine's. An empty `cpu` means this very CPU
/// on that triple, and the baseline on any other.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(llvm::StringRef triple, llvm::StringRef cpu);

/// Describes this CPU to any thread. One that generates code needs its own.
const llvm::TargetMachine &getHostMachine();

/// The same for the CPU called `name`, if this one can run its code. An empty
/// name means this very CPU.
llvm::Expected<std::shared_ptr<const llvm::TargetMachine>>
getRunnableMachine(llvm::StringRef name);

} // namespace mlir::topt

#endif // TENSOROPT_CODEGEN_MACHINES_H
