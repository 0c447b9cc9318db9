//===- Module.cpp - The extension module tensor_opt._native ---------------===//

#include "Arrays.h"
#include "Errors.h"
#include "Function.h"
#include "Interrupt.h"
#include "Runtime/Context.h"
#include "Runtime/Gpu/Simulator/Simulator.h"

using namespace tensor_opt;
using namespace tensor_opt::python;
namespace nb = nanobind;

/// A slot of the type, since a bound `__call__` is looked up and dispatched on
/// every call.
static PyObject *callFunction(PyObject *self, PyObject *arguments,
                              PyObject *keywords) {
  if (!nb::inst_ready(self))
    return PyErr_Format(PyExc_TypeError, "tensor_opt.compile makes a Function");
  if (keywords && PyDict_GET_SIZE(keywords) > 0)
    return PyErr_Format(PyExc_TypeError,
                        "a compiled function takes no keyword arguments");
  try {
    llvm::ArrayRef<PyObject *> values(PySequence_Fast_ITEMS(arguments),
                                      PyTuple_GET_SIZE(arguments));
    return nb::inst_ptr<Function>(self)->call(values).release().ptr();
  } catch (nb::python_error &error) {
    error.restore();
    return nullptr;
  } catch (const std::bad_alloc &) {
    return PyErr_NoMemory();
  }
}

static Function compile(const nb::bytes &source, const char *function,
                        bool optimize, int threads, int target) {
  llvm::MemoryBufferRef buffer({source.c_str(), source.size()}, "<program>");
  // The defaults read the environment, which the GIL guards.
  CompileOptions options{function, optimize, threads};
  options.target = Target(target);
  return Function(unwrap([&] {
    nb::gil_scoped_release released;
    return Executable::compile(buffer, options);
  }()));
}

NB_MODULE(_native, module) {
  importNumpy();
  InterruptScope::initialize();
  // A function in a global variable may well outlive the interpreter.
  nb::set_leak_warnings(false);

  static PyType_Slot slots[] = {
      {Py_tp_call, reinterpret_cast<void *>(callFunction)}, {0, nullptr}};
  nb::class_<Function>(
      module, "Function", nb::type_slots(slots), nb::is_final(),
      nb::is_weak_referenceable(),
      "A compiled program. Any number of threads may call it at once.")
      .def("__repr__", [](const Function &function) {
        return nb::str("<tensor_opt.Function {}>")
            .format(function.getSignature().str().c_str());
      });
  module.def("compile", compile);
  module.def("count_launches", [](const nb::callable &work) {
    runtime::simulator::Recording recording;
    work();
    return nb::str(recording.launches.c_str());
  });
  module.attr("MAX_THREADS") = runtime::kMaxThreads;
  module.attr("__version__") = TOPT_VERSION;
}
