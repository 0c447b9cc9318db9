//===- Function.h - A compiled program as a Python callable ---------------===//

#ifndef TENSOROPT_PYTHON_FUNCTION_H
#define TENSOROPT_PYTHON_FUNCTION_H

#include <nanobind/nanobind.h>

#include "Execution/Executable.h"

#include <chrono>

namespace tensor_opt::python {

struct Array;

/// The GIL guards its state.
class Function {
public:
  explicit Function(std::unique_ptr<Executable> executable)
      : executable(std::move(executable)) {}

  const Signature &getSignature() const { return executable->getSignature(); }

  nanobind::object call(llvm::ArrayRef<PyObject *> values);

  /// Checks the arguments, and gives the code for them.
  std::shared_ptr<const Specialization>
  specialize(llvm::ArrayRef<Shape> arguments) const;

  /// The report on the code for `values`, which static sizes make needless.
  std::string report(llvm::ArrayRef<PyObject *> values) const;

  /// What pickle saves: a Python function that compiles this one again, and its
  /// arguments.
  nanobind::object recipe;

private:
  using Clock = std::chrono::steady_clock;

  std::shared_ptr<const Specialization>
  specialize(llvm::ArrayRef<Array> arguments) const;
  /// Null unless an argument is on the GPU. Then the results stay there.
  nanobind::object callOnDevice(llvm::ArrayRef<PyObject *> values);
  llvm::Error run(const Specialization &code, void *const *buffers,
                  bool areOnDevice);
  void runToEnd(const Specialization &code, void *const *buffers,
                bool areOnDevice);

  std::unique_ptr<Executable> executable;
  /// The last call, which says how long the next one of that code will take.
  const Specialization *lastCode = nullptr;
  Clock::duration lastTime{};
};

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_FUNCTION_H
