//===- DLPack.cpp - The arrays of other libraries -------------------------===//

#include "DLPack.h"

#include "Errors.h"
#include "Support/Failure.h"

using namespace tensor_opt;
using namespace tensor_opt::python;
namespace nb = nanobind;

static nb::dlpack::dtype_code getCode(const ElementInfo &type) {
  using Code = nb::dlpack::dtype_code;
  switch (type.kind) {
  case ElementKind::Bool:
    return Code::Bool;
  case ElementKind::Signed:
    return Code::Int;
  case ElementKind::Unsigned:
    return Code::UInt;
  case ElementKind::Float:
    // DLPack has the 8-bit floats in our order, from 7.
    if (type.isNarrow())
      return Code(7 + type.type - client::F8E3M4);
    return type.isBFloat16() ? Code::Bfloat : Code::Float;
  case ElementKind::Complex:
    return Code::Complex;
  }
  llvm_unreachable("unknown kind of element");
}

nb::dlpack::dtype python::toDLPack(const ElementInfo &type) {
  if (type.isSubByte())
    throw nb::buffer_error(
        ("DLPack packs " + type.numpyName + ", but here each takes a byte")
            .str()
            .c_str());
  return {uint8_t(getCode(type)), uint8_t(8 * type.bytes), 1};
}

const ElementInfo *python::fromDLPack(nb::dlpack::dtype given) {
  for (const ElementInfo &type : ElementInfo::all())
    if (!type.isSubByte() && given == toDLPack(type))
      return &type;
  return nullptr;
}

/// nanobind could ask for the capsule too, but would drop the library's reason
/// for refusing it.
nb::object python::requestCapsule(nb::handle value, const nb::dict &request) {
  // PyTorch negates lazily, and would lend the elements without their sign.
  nb::object resolved = nb::hasattr(value.type(), "resolve_neg")
                            ? value.attr("resolve_neg")()
                            : nb::borrow(value);
  nb::object lend = resolved.attr("__dlpack__");
  try {
    // A read-only array is lent only to those who know version 1.
    return lend(nb::arg("max_version") = nb::make_tuple(1, 0), **request);
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_TypeError))
      throw;
  }
  return lend(**request);
}

std::optional<LentArray> python::borrowFromHost(nb::handle value) {
  if (!nb::hasattr(value.type(), "__dlpack__"))
    return std::nullopt;
  LentArray array;
  if (!nb::try_cast(requestCapsule(value), array.tensor, /*convert=*/false))
    raise(fail(Failure::Kind::ArgumentType,
               "{0}.__dlpack__ gave no valid tensor",
               nb::inst_name(value).c_str()));
  int device = array.tensor.device_type();
  if (device != nb::device::cpu::value &&
      device != nb::device::cuda_host::value)
    return std::nullopt;

  nb::dlpack::dtype type = array.tensor.dtype();
  array.element = fromDLPack(type);
  if (!array.element)
    raise(fail(Failure::Kind::ArgumentType,
               "the elements of a {0} are of an unsupported type: DLPack's "
               "code {1}, with {2} bits",
               nb::inst_name(value).c_str(), int(type.code), int(type.bits)));
  return array;
}
