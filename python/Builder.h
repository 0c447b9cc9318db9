//===- Builder.h - The C++ builder's types in Python ----------------------===//

#ifndef TENSOROPT_PYTHON_BUILDER_H
#define TENSOROPT_PYTHON_BUILDER_H

#include <nanobind/nanobind.h>

#include "TensorOpt/Client/Ops.h"

namespace tensor_opt::python {

/// `tensor_opt.Op`. Unlike the C++ one, it keeps its builder alive.
struct Value {
  client::Op op;
  nanobind::object builder;
};

/// None stands for `Shape::kDynamic`.
using OpenSizes = std::vector<std::optional<int64_t>>;
client::Dims toDims(const OpenSizes &sizes);

/// An `Op`, or else a number or an array that is to become a constant.
struct Operand {
  nanobind::handle value;
};

/// The constants join the builder of the first op, and a number takes its type.
/// Throws if there is no op.
client::Ops toOps(std::initializer_list<Operand> operands);

/// Gives the builder's next ops the line of Python that is running.
client::Builder *locate(client::Builder *builder);

/// None unless numpy takes `dtype` for one of our element types.
std::optional<client::ElementType>
toElementType(nanobind::handle dtype) noexcept;

/// Adds `Builder`, `Op` and `Computation`.
void defineBuilder(nanobind::module_ &module);
/// Adds the functions of Ops.h.
void defineOps(nanobind::module_ module);

} // namespace tensor_opt::python

namespace nanobind::detail {

template <>
struct type_caster<tensor_opt::client::Op> {
  using Wrapper = tensor_opt::python::Value;
  NB_TYPE_CASTER(tensor_opt::client::Op, make_caster<Wrapper>::Name)

  bool from_python(handle source, uint32_t, cleanup_list *) noexcept {
    if (!isinstance<Wrapper>(source) || !inst_ready(source))
      return false;
    value = inst_ptr<Wrapper>(source)->op;
    tensor_opt::python::locate(value.builder());
    return true;
  }

  static handle from_cpp(Value op, rv_policy, cleanup_list *cleanup) noexcept {
    return make_caster<Wrapper>::from_cpp(
        Wrapper{op, op.builder() ? find(op.builder()) : none()},
        rv_policy::move, cleanup);
  }
};

template <>
struct type_caster<tensor_opt::python::Operand> {
  NB_TYPE_CASTER(tensor_opt::python::Operand,
                 const_name("tensor_opt.Op | numpy.typing.ArrayLike"))

  bool from_python(handle source, uint32_t, cleanup_list *) noexcept {
    value = {source};
    return !source.is_none();
  }
};

template <>
struct type_caster<tensor_opt::client::ElementType> {
  NB_TYPE_CASTER(tensor_opt::client::ElementType,
                 const_name("numpy.typing.DTypeLike"))

  bool from_python(handle source, uint32_t, cleanup_list *) noexcept {
    auto type = tensor_opt::python::toElementType(source);
    value = type.value_or(Value());
    return type.has_value();
  }
};

} // namespace nanobind::detail

#endif // TENSOROPT_PYTHON_BUILDER_H
