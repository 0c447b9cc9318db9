//===- Compiling.h - The compiler beside other threads --------------------===//

#ifndef TENSOROPT_PYTHON_COMPILING_H
#define TENSOROPT_PYTHON_COMPILING_H

#include <nanobind/nanobind.h>

#include <shared_mutex>

namespace tensor_opt::python {

/// Releases the GIL while it lives. `os.fork` waits for it to end, since the
/// child would find the compiler's locks held for ever.
class CompilingScope {
public:
  /// Call it once, with the GIL.
  static void initialize();

  CompilingScope();

private:
  nanobind::gil_scoped_release released;
  std::shared_lock<std::shared_mutex> forkHeldOff;
};

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_COMPILING_H
