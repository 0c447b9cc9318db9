//===- Module.cpp - The extension module tensor_opt._native ---------------===//

#include "Arrays.h"
#include "Builder.h"
#include "Callbacks.h"
#include "Compiling.h"
#include "DeviceArray.h"
#include "Errors.h"
#include "Ffi.h"
#include "Formats/Safetensors.h"
#include "Function.h"
#include "Interrupt.h"
#include "Plugin.h"
#include "Runtime/Context.h"
#include "Runtime/Gpu/Cuda/Toolkit.h"
#include "Runtime/Gpu/Simulator/Simulator.h"
#include "Support/FatalErrors.h"

#include <nanobind/stl/vector.h>

using namespace tensor_opt;
using namespace tensor_opt::python;
namespace nb = nanobind;
using namespace nb::literals;

/// Whether JAX is tracing one of the values. It imports nothing.
static bool hasTracer(llvm::ArrayRef<PyObject *> values) {
  PyObject *core = PyDict_GetItemString(PyImport_GetModuleDict(), "jax.core");
  nb::object tracer =
      core ? nb::getattr(core, "Tracer", nb::none()) : nb::none();
  return tracer.is_type() && llvm::any_of(values, [&](nb::handle value) {
           return nb::isinstance(value, tracer);
         });
}

static llvm::SmallVector<PyObject *, 16> unpack(nb::handle tuple) {
  llvm::SmallVector<PyObject *, 16> values;
  for (nb::handle value : nb::borrow<nb::tuple>(tuple))
    values.push_back(value.ptr());
  return values;
}

/// A tracer has no elements, so a call with one always fails. Looking for them
/// only then costs other calls nothing.
static nb::object callOrStage(nb::handle self, nb::handle arguments) {
  llvm::SmallVector<PyObject *, 16> values = unpack(arguments);
  try {
    return nb::inst_ptr<Function>(self)->call(values);
  } catch (const nb::python_error &) {
    if (!hasTracer(values))
      throw;
  }
  return nb::module_::import_("tensor_opt._jax.ffi")
      .attr("stage")(self, arguments);
}

/// A slot of the type, since a bound `__call__` is looked up and dispatched on
/// every call.
static PyObject *callFunction(PyObject *self, PyObject *arguments,
                              PyObject *keywords) {
  if (!nb::inst_ready(self))
    return PyErr_Format(PyExc_TypeError, "tensor_opt.compile makes a Function");
  if (keywords && PyDict_Size(keywords) > 0)
    return PyErr_Format(PyExc_TypeError,
                        "a compiled function takes no keyword arguments");
  try {
    return callOrStage(self, arguments).release().ptr();
  } catch (nb::python_error &error) {
    error.restore();
    return nullptr;
  } catch (const std::bad_alloc &) {
    return PyErr_NoMemory();
  }
}

/// The shapes of arguments that have `sizes`. Throws unless they fit.
static std::vector<Shape> withSizes(const Function &function,
                                    const std::vector<Dims> &sizes) {
  const Signature &signature = function.getSignature();
  std::vector<Shape> shapes = signature.arguments;
  shapes.resize(sizes.size());
  for (auto [shape, given] : llvm::zip_equal(shapes, sizes))
    shape.sizes = given;
  if (llvm::Error error = signature.checkArguments(shapes))
    raise(std::move(error));
  return shapes;
}

static BoundArrays holdArrays(const nb::dict &values) {
  BoundArrays arrays;
  for (auto [number, value] : values) {
    Signature own{.arguments = {getShapeOf(value)}};
    Array array = toArgument(value, own, 0);
    arrays[nb::cast<int>(number)] = {
        Place(), own.arguments[0], {share(array.object), array.data}};
  }
  return arrays;
}

static nb::dict loadSafetensors(const nb::bytes &path) {
  if (std::strlen(path.c_str()) != path.size())
    throw nb::value_error("the path has a null byte");
  llvm::Expected<NamedArrays> arrays = mapSafetensors(path.c_str());
  if (!arrays)
    raise(fail(Failure::Kind::ArgumentShape, "{0}",
               llvm::toString(arrays.takeError())));
  nb::dict views;
  for (auto &[name, array] : *arrays)
    views[nb::str(name.data(), name.size())] = viewOnHost(std::move(array));
  return views;
}

static Function compile(const nb::bytes &source, const char *function,
                        bool optimize, bool structure, bool assumeFinite,
                        int threads, int target,
                        const nb::bytes &cacheDirectory,
                        const nb::dict &customCalls, const char *cpu,
                        const nb::tuple &donated, const nb::bytes &schedules,
                        const std::vector<Dims> &estimates, bool lineTables,
                        const nb::object &resolve, bool explain, bool profile,
                        const nb::object &bound) {
  llvm::MemoryBufferRef buffer({source.c_str(), source.size()}, "<program>");
  // The defaults read the environment, which the GIL guards.
  CompileOptions options{{function,
                          optimize,
                          threads,
                          structure,
                          assumeFinite,
                          cacheDirectory.c_str(),
                          {},
                          cpu},
                         Target(target)};
  options.schedules = schedules.c_str();
  options.estimates = estimates;
  options.lineTables = lineTables;
  options.explain = explain;
  options.profile = profile;
  for (nb::handle number : donated)
    options.donatedArguments.push_back(nb::cast<int>(number));
  if (!resolve.is_none())
    options.resolveCall = makeResolver(share(resolve), /*key=*/0);
  for (auto [name, address] : customCalls)
    options.customCalls[nb::str(name).c_str()] =
        reinterpret_cast<ToptLibraryFunction>(PyLong_AsVoidPtr(address.ptr()));
  std::optional<BoundArrays> arrays;
  if (!bound.is_none())
    arrays = holdArrays(nb::cast<nb::dict>(bound));
  return Function(runCompiler([&] {
    return mlir::topt::survive(
        [&] { return Executable::compile(buffer, options, arrays); });
  }));
}

NB_MODULE(_native, module) {
  importNumpy();
  mlir::topt::enableFatalErrorRecovery();
  CompilingScope::initialize();
  InterruptScope::initialize();
  stopDroppingAtExit();
  // A function in a global variable may well outlive the interpreter.
  nb::set_leak_warnings(false);

  static PyType_Slot slots[] = {
      {Py_tp_call, reinterpret_cast<void *>(callFunction)}, {0, nullptr}};
  nb::class_<Function>(
      module, "Function", nb::type_slots(slots), nb::is_final(),
      nb::is_weak_referenceable(),
      "A compiled program. Any number of threads may call it at once.")
      .def_rw("_recipe", &Function::recipe)
      .def_prop_ro("_arguments",
                   [](const Function &function) {
                     nb::list arguments;
                     for (const Shape &shape :
                          function.getSignature().arguments)
                       arguments.append(describe(shape));
                     return arguments;
                   })
      .def(
          "_convert",
          [](const Function &function, size_t index, nb::handle value) {
            const Signature &signature = function.getSignature();
            if (index >= signature.arguments.size())
              raise(signature.checkArgumentCount(index + 1));
            return toArgument(value, signature, index).object;
          },
          nb::arg(), nb::arg().none())
      .def("_report",
           [](const Function &function, const nb::args &arguments) {
             return nb::str(function.report(unpack(arguments)).c_str());
           })
      .def("_specialize",
           [](const Function &function, const std::vector<Dims> &sizes) {
             std::vector<Shape> shapes = withSizes(function, sizes);
             runCompiler(
                 [&] { return function.getExecutable().specialize(shapes); });
           })
      .def("_is_general",
           [](const Function &function, const std::vector<Dims> &sizes) {
             const Executable &executable = function.getExecutable();
             return sizes.empty()
                        ? executable.getGeneral() != nullptr
                        : executable.runsGeneral(withSizes(function, sizes));
           })
      .def("__repr__", [](const Function &function) {
        return nb::str("<tensor_opt.Function {}>")
            .format(function.getSignature().str().c_str());
      });
  module.def("compile", compile, "source"_a, "function"_a, "optimize"_a,
             "structure"_a, "assume_finite"_a, "threads"_a, "target"_a,
             "cache_dir"_a, "custom_calls"_a, "cpu"_a, "donated"_a,
             "schedules"_a, "estimates"_a, "line_tables"_a, "resolve"_a.none(),
             "explain"_a, "profile"_a, "bound"_a.none());
  module.def("load_safetensors", loadSafetensors);
  module.def("count_launches", [](const nb::callable &work) {
    runtime::simulator::Recording recording;
    work();
    return nb::str(recording.launches.c_str());
  });
  module.def("add_nvidia_folder", [](const nb::bytes &folder) {
    runtime::cuda::addPackageFolder(folder.c_str());
  });
  module.attr("MAX_THREADS") = runtime::kMaxThreads;
  module.attr("__version__") = TOPT_VERSION;
  module.def("to_numpy", toNumpy, nb::arg().none());
  defineDeviceArray(module);
  defineFfi(module);
  definePlugin(module);
  defineBuilder(module);
  defineOps(module.def_submodule("ops"));
}
