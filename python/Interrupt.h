//===- Interrupt.h - Ctrl-C during a call or a compilation ----------------===//

#ifndef TENSOROPT_PYTHON_INTERRUPT_H
#define TENSOROPT_PYTHON_INTERRUPT_H

#include "llvm/Support/Error.h"

#include <csignal>
#include <cstdint>

namespace tensor_opt::python {

/// Python handles a signal only between its own instructions. While this lives
/// on the main thread, SIGINT also sets a flag that compiled loops and the
/// compiler watch.
class InterruptScope {
public:
  /// Call it once, with the GIL.
  static void initialize();

  /// Work that cannot start again is stopped only if Python's handler is the
  /// one that raises KeyboardInterrupt.
  enum class Restart : uint8_t { Possible, Impossible };

  explicit InterruptScope(Restart restart);
  ~InterruptScope();
  InterruptScope(const InterruptScope &) = delete;
  InterruptScope &operator=(const InterruptScope &) = delete;

  /// Null where Python would not be interrupted either.
  const volatile int32_t *getFlag() const { return flag; }

private:
  const volatile int32_t *flag = nullptr;
};

/// Throws the exception that suits `error`. Returns only if Ctrl-C stopped the
/// work, and Python's handler for it raised nothing.
void raiseOrStartAgain(llvm::Error error);

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_INTERRUPT_H
