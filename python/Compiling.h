//===- Compiling.h - The compiler beside other threads --------------------===//

#ifndef TENSOROPT_PYTHON_COMPILING_H
#define TENSOROPT_PYTHON_COMPILING_H

#include <nanobind/nanobind.h>

#include "Interrupt.h"
#include "Support/Stop.h"

#include <shared_mutex>

namespace tensor_opt::python {

/// Releases the GIL while it lives. `os.fork` waits for it to end, since the
/// child would find the compiler's locks held for ever. Ctrl-C stops the
/// compiler meanwhile.
class CompilingScope {
public:
  /// Call it once, with the GIL.
  static void initialize();

  CompilingScope();

private:
  InterruptScope interrupt{InterruptScope::Restart::Possible};
  mlir::topt::StopScope stop{interrupt.getFlag()};
  nanobind::gil_scoped_release released;
  std::shared_lock<std::shared_mutex> forkHeldOff;
};

/// The value of the `Expected` that `work` gives in a `CompilingScope`.
template <typename Work>
auto runCompiler(const Work &work) {
  while (true) {
    auto result = [&] {
      CompilingScope compiling;
      return work();
    }();
    if (result)
      return std::move(*result);
    raiseOrStartAgain(result.takeError());
  }
}

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_COMPILING_H
