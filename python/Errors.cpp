//===- Errors.cpp - From errors to exceptions -----------------------------===//

#include <nanobind/nanobind.h>

#include "Errors.h"

#include "Support/Failure.h"

using namespace tensor_opt;
namespace nb = nanobind;

static nb::object createException(const Failure &failure) {
  // The message may quote any bytes of the program.
  nb::object message = nb::steal(PyUnicode_DecodeUTF8(
      failure.text.data(), failure.text.size(), "replace"));
  auto own = [](const char *name) -> nb::object {
    return nb::module_::import_("tensor_opt._errors").attr(name);
  };
  switch (failure.kind) {
  case Failure::Kind::Program:
    if (failure.place.line == 0)
      return own("CompileError")(message);
    return own("CompileError")(message, failure.place.line,
                               failure.place.column);
  case Failure::Kind::ArgumentType:
    return nb::handle(PyExc_TypeError)(message);
  case Failure::Kind::ArgumentShape:
    return nb::handle(PyExc_ValueError)(message);
  case Failure::Kind::OutOfMemory:
    return nb::handle(PyExc_MemoryError)(message);
  case Failure::Kind::Execution:
  case Failure::Kind::Stopped:
    return own("ExecutionError")(message);
  }
  llvm_unreachable("unknown kind of failure");
}

void python::raise(llvm::Error error) {
  nb::object exception = createException(Failure::from(std::move(error)));
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}
