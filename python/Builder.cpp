//===- Builder.cpp - The C++ builder's types in Python --------------------===//

#include "Builder.h"

#include "Arrays.h"
#include "Client/Internals.h"
#include "Errors.h"
#include "Support/Failure.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace tensor_opt;
using namespace tensor_opt::python;
using client::Builder;
using client::Computation;
using client::Op;
namespace nb = nanobind;
using namespace nb::literals;

client::Dims python::toDims(const OpenSizes &sizes) {
  client::Dims dims;
  for (std::optional<int64_t> size : sizes)
    dims.push_back(size.value_or(client::Shape::kDynamic));
  return dims;
}

Builder *python::locate(Builder *builder) {
  PyFrameObject *frame = PyEval_GetFrame();
  if (!builder || !frame)
    return builder;
  nb::object code =
      nb::steal(reinterpret_cast<PyObject *>(PyFrame_GetCode(frame)));
  nb::object name = code.attr("co_filename");
  // A name that is not UTF-8 gives no place, rather than an error.
  if (const char *file = PyUnicode_AsUTF8AndSize(name.ptr(), nullptr))
    builder->setLocation(file, PyFrame_GetLineNumber(frame), 1);
  else
    PyErr_Clear();
  return builder;
}

std::optional<client::ElementType>
python::toElementType(nb::handle dtype) noexcept {
  try {
    return getElementType(dtype);
  } catch (const nb::python_error &) {
    return std::nullopt;
  }
}

template <typename T>
static T valueOf(client::StatusOr<T> result) {
  if (!result.ok())
    raise(fail(Failure::Kind::Program, "{0}", result.status().message()));
  return *std::move(result);
}

static nb::tuple describeShape(Op op) { return describe(valueOf(op.shape())); }

static Op addParameter(Builder &builder, int64_t number, const OpenSizes &sizes,
                       nb::handle dtype) {
  return locate(&builder)->parameter(number,
                                     {getElementType(dtype), toDims(sizes)});
}

static Op addConstant(Builder &builder, nb::handle value, nb::handle dtype) {
  nb::object array =
      dtype.is_none()
          ? toNumpy(value)
          : nb::module_::import_("numpy").attr("asarray")(value, dtype);
  Signature signature{"constant", {getShapeOf(array)}};
  Array dense = toArgument(array, signature, 0);
  Literal literal(signature.arguments[0]);
  std::copy_n(static_cast<const char *>(dense.data), literal.byteSize(),
              static_cast<char *>(literal.data()));
  return locate(&builder)->constant(literal);
}

/// A number takes the type of the op beside it, unless that is of a narrower
/// kind. Then it keeps its own, and the op reports the mismatch.
static Op toOperand(nb::handle other, Op beside) {
  if (Op op; nb::try_cast(other, op))
    return op;
  client::StatusOr<client::Shape> shape = beside.shape();
  if (!shape.ok())
    return beside;
  Shape scalar{shape->elementType};
  nb::object dtype = isWeakScalarFor(other, infoOf(scalar))
                         ? nb::object(describe(scalar)[1])
                         : nb::none();
  return addConstant(*beside.builder(), other, dtype);
}

client::Ops python::toOps(std::initializer_list<Operand> operands) {
  for (Operand operand : operands)
    if (Op first; nb::try_cast(operand.value, first)) {
      client::Ops ops;
      for (Operand each : operands)
        ops.push_back(toOperand(each.value, first));
      return ops;
    }
  throw nb::type_error("expected at least one Op");
}

static void defineOperators(nb::class_<Value> &type) {
  using Binary = Op (*)(Op, Op);
  // clang-format off
  static constexpr std::pair<const char *, Binary> arithmetic[] = {
      {"add", client::operator+},     {"sub", client::operator-},
      {"mul", client::operator*},     {"truediv", client::operator/},
      {"mod", client::operator%},     {"and", client::operator&},
      {"or", client::operator|},      {"xor", client::operator^},
      {"lshift", client::operator<<}, {"rshift", client::operator>>},
      {"matmul", client::dot},
      {"pow", [](Op x, Op y) { return client::pow(x, y); }}};
  // clang-format on
  for (auto [name, function] : arithmetic)
    for (bool reflected : {false, true})
      type.def(
          llvm::formatv("__{0}{1}__", reflected ? "r" : "", name).str().c_str(),
          [function = function, reflected](Op self, Operand other) {
            Op operand = toOperand(other.value, self);
            return reflected ? function(operand, self)
                             : function(self, operand);
          },
          nb::is_operator());

  using enum client::Comparison;
  static constexpr std::pair<const char *, client::Comparison> comparisons[] = {
      {"__eq__", EQ}, {"__ne__", NE}, {"__lt__", LT},
      {"__le__", LE}, {"__gt__", GT}, {"__ge__", GE}};
  for (auto [name, direction] : comparisons)
    type.def(
        name,
        [direction = direction](Op self, Operand other) {
          return client::compare(self, toOperand(other.value, self), direction);
        },
        nb::is_operator());

  type.def("__neg__", client::neg)
      .def("__invert__", client::bitwiseNot)
      .def("__abs__", client::abs)
      .def("__bool__", [](Op) -> bool {
        throw nb::type_error("an Op has no value until the program runs; use "
                             "ops.select or ops.conditional");
      });
  // numpy then leaves `array * op` to the op.
  type.attr("__array_ufunc__") = nb::none();
}

static Computation build(Builder &builder, nb::handle results) {
  locate(&builder);
  if (results.is_none())
    return valueOf(builder.build());
  if (Op result; nb::try_cast(results, result))
    return valueOf(builder.build(result));
  if (client::Ops several; nb::try_cast(results, several))
    return valueOf(builder.build(several));
  raise(fail(Failure::Kind::ArgumentType,
             "expected an Op or a sequence of them, but received {0}",
             nb::inst_name(results).c_str()));
}

void python::defineBuilder(nb::module_ &module) {
  nb::class_<Value> op(module, "Op",
                       "A tensor in a program under construction.");
  op.def_ro("builder", &Value::builder)
      .def_prop_ro("shape",
                   [](Op op) -> nb::object { return describeShape(op)[0]; })
      .def_prop_ro("dtype",
                   [](Op op) -> nb::object { return describeShape(op)[1]; })
      .def("__repr__", [](Op op) {
        client::StatusOr<client::Shape> shape = op.shape();
        return "<tensor_opt.Op " + (shape.ok() ? shape->str() : "in error") +
               ">";
      });
  defineOperators(op);

  nb::class_<Computation>(module, "Computation",
                          "A finished program, to compile or to use in an op.")
      .def_prop_ro("name", &Computation::name)
      .def("text", &Computation::text)
      .def("bytecode", [](const Computation &computation) {
        const std::string &bytecode = computation.bytecode();
        return nb::bytes(bytecode.data(), bytecode.size());
      });

  nb::class_<Builder>(module, "Builder",
                      "Makes a program one op at a time. The first error is "
                      "kept, and `build` raises it.")
      .def(nb::init<std::string>(), "name"_a = "main")
      .def("parameter", addParameter, "number"_a, "shape"_a, "dtype"_a)
      .def("constant", addConstant, "value"_a, "dtype"_a = nb::none())
      .def("build", build, "results"_a = nb::none());
}
