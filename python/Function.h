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

  const Executable &getExecutable() const { return *executable; }
  const Signature &getSignature() const { return executable->getSignature(); }

  nanobind::object call(llvm::ArrayRef<PyObject *> values);

  /// Checks the arguments, and gives the code that a call with them runs.
  SizedCode prepare(llvm::ArrayRef<Shape> arguments) const;

  /// The report on the code for `values`. It may do without them.
  std::string report(llvm::ArrayRef<PyObject *> values) const;

  /// What `tensor_opt.compile` was given, from which it can be compiled again.
  nanobind::object recipe;

private:
  using Clock = std::chrono::steady_clock;

  /// A call that has been timed, which bounds the time of another on that code
  /// if none of its sizes is larger.
  struct Timed {
    bool covers(const SizedCode &other) const;

    const MachineCode *code = nullptr;
    GivenSizes given;
    Clock::duration time{};
  };

  void toArguments(llvm::ArrayRef<PyObject *> values,
                   llvm::SmallVectorImpl<Array> &arrays) const;
  SizedCode prepare(llvm::ArrayRef<Array> arguments) const;
  nanobind::object callOnHost(const SizedCode &code,
                              llvm::SmallVectorImpl<Array> &arrays);
  /// Null unless an argument is on the GPU. Then the results stay there.
  nanobind::object callOnDevice(llvm::ArrayRef<PyObject *> values);
  llvm::Error run(const SizedCode &code, void *const *buffers,
                  bool areOnDevice);
  void runToEnd(const SizedCode &code, void *const *buffers, bool areOnDevice);

  std::unique_ptr<Executable> executable;
  Timed last;
  int untimedCalls = 0;
};

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_FUNCTION_H
