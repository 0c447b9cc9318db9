//===- Fiber.h - Stacks that take turns on one thread ---------------------===//
//
// swapcontext makes a system call for each switch, and a kernel switches at
// every shuffle of every thread.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_SIMULATOR_FIBER_H
#define TENSOROPT_RUNTIME_GPU_SIMULATOR_FIBER_H

#include <cstddef>

namespace tensor_opt::runtime::simulator {

class Fiber {
public:
  /// Makes the next `resume` call `body`, which must never return, on the stack
  /// that ends at `top`. Whatever was running is abandoned.
  void reset(char *top, void (*body)());

  /// Runs the fibre until it calls `yield`.
  void resume();
  void yield();

private:
  /// The stack pointer of whichever side is waiting.
  void *waiting = nullptr;
};

} // namespace tensor_opt::runtime::simulator

#endif // TENSOROPT_RUNTIME_GPU_SIMULATOR_FIBER_H
