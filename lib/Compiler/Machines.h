//===- Machines.h - LLVM's description of a CPU ---------------------------===//

#ifndef TENSOROPT_COMPILER_MACHINES_H
#define TENSOROPT_COMPILER_MACHINES_H

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>

namespace mlir::topt {

/// An empty `triple` means this machine's. An empty `cpu` means this very CPU
/// on that triple, and the baseline on any other.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(llvm::StringRef triple, llvm::StringRef cpu);

/// The loan of a machine for this CPU. One serves one thread at a time, and is
/// slow to set up, so it is kept for the next compilation.
class HostMachine {
public:
  HostMachine();
  ~HostMachine();

  llvm::TargetMachine &operator*() const { return *machine; }

private:
  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_MACHINES_H
