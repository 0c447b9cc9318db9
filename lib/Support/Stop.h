//===- Stop.h - Ending a compilation early ----------------------*- C++ -*-===//

#ifndef TENSOROPT_SUPPORT_STOP_H
#define TENSOROPT_SUPPORT_STOP_H

#include "llvm/Support/Error.h"

#include <cstdint>

namespace llvm {
class Pass;
} // namespace llvm

namespace mlir {
class PassManager;
} // namespace mlir

namespace mlir::topt {

/// While this lives, a compilation on this thread fails as `Stopped` soon after
/// `*flag` is set, which a signal handler may do. The flag must then stay set.
class StopScope {
public:
  /// A null `flag` never stops it.
  explicit StopScope(const volatile int32_t *flag);
  ~StopScope();
  StopScope(const StopScope &) = delete;
  StopScope &operator=(const StopScope &) = delete;

  /// That of this thread, to hand to the threads that help it.
  static const volatile int32_t *getFlag();

private:
  const volatile int32_t *outer;
};

/// From then on steps may leave work out, so what they make must not be kept.
bool isStopping();

/// `outcome`, unless the compilation is stopping.
llvm::Error orStopped(llvm::Error outcome = llvm::Error::success());

/// Makes `pm` fail at its next pass.
void watchForStop(PassManager &pm);

/// LLVM's code generator cannot be left part way. Once the compilation is
/// stopping, this pass empties each function that remains for it.
llvm::Pass *createEmptyOnStopPass();

} // namespace mlir::topt

#endif // TENSOROPT_SUPPORT_STOP_H
