//===- Arrays.cpp - numpy arrays as arguments and results -----------------===//

#include "Arrays.h"

#include "DLPack.h"
#include "Errors.h"
#include "Runtime/GuardPages.h"
#include "Runtime/Memory.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

using namespace tensor_opt;
using namespace tensor_opt::python;
namespace nb = nanobind;

/// numpy allocates smaller results itself, which saves an object to own them.
static constexpr size_t kMinRecycledBytes = 4096;

void python::importNumpy() {
  if (_import_array() < 0)
    throw nb::python_error();
}

static nb::object check(PyObject *result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

static PyArrayObject *asArray(nb::handle object) {
  return reinterpret_cast<PyArrayObject *>(object.ptr());
}

/// A borrowed reference. ml_dtypes is imported only for a program that needs
/// it.
static PyArray_Descr *getDescriptor(const ElementInfo &type) {
  static std::vector<PyArray_Descr *> descriptors(ElementInfo::all().size());
  PyArray_Descr *&descriptor = descriptors[type.type];
  if (!descriptor) {
    // It teaches numpy the name.
    if (type.needsMlDtypes())
      nb::module_::import_("ml_dtypes");
    if (!PyArray_DescrConverter(nb::str(type.numpyName.data()).ptr(),
                                &descriptor))
      throw nb::python_error();
  }
  return descriptor;
}

/// For the functions of numpy that take over a reference.
static PyArray_Descr *newDescriptor(const ElementInfo &type) {
  PyArray_Descr *descriptor = getDescriptor(type);
  Py_INCREF(reinterpret_cast<PyObject *>(descriptor));
  return descriptor;
}

llvm::ArrayRef<int64_t> python::getSizes(const Array &array) {
  PyArrayObject *object = asArray(array.object);
  return {PyArray_DIMS(object), size_t(PyArray_NDIM(object))};
}

static bool isReady(nb::handle value, const Shape &expected) {
  if (!PyArray_Check(value.ptr()))
    return false;
  PyArrayObject *array = asArray(value);
  if (PyArray_DESCR(array) != getDescriptor(infoOf(expected)) ||
      !PyArray_CHKFLAGS(array, NPY_ARRAY_CARRAY_RO) ||
      size_t(PyArray_NDIM(array)) != expected.sizes.size())
    return false;
  const npy_intp *given = PyArray_DIMS(array);
  for (int64_t size : expected.sizes)
    if (*given++ != size && size != Shape::kDynamic)
      return false;
  return true;
}

bool python::isWeakScalarFor(nb::handle value, const ElementInfo &type) {
  if (PyLong_CheckExact(value.ptr()))
    return type.kind != ElementKind::Bool;
  if (PyFloat_CheckExact(value.ptr()))
    return type.isInexact();
  return PyComplex_CheckExact(value.ptr()) && type.kind == ElementKind::Complex;
}

/// Null if it is none of ours. The byte order does not matter.
static const ElementInfo *findElementType(nb::handle dtype) {
  nb::str name(dtype.attr("name"));
  // What numpy.load makes of bf16.
  if (llvm::StringRef(name.c_str()) == "void16" &&
      dtype.attr("names").is_none())
    return &infoOf(client::BF16);
  for (const ElementInfo &type : ElementInfo::all())
    if (type.numpyName == name.c_str())
      return &type;
  return nullptr;
}

ElementType python::getElementType(nb::handle dtype) {
  PyArray_Descr *descriptor = nullptr;
  if (!PyArray_DescrConverter(dtype.ptr(), &descriptor))
    throw nb::python_error();
  nb::object owned = nb::steal(reinterpret_cast<PyObject *>(descriptor));
  if (const ElementInfo *type = findElementType(owned))
    return type->type;
  raise(fail(Failure::Kind::ArgumentType, "the dtype {0} is not supported",
             nb::str("{}").format(owned).c_str()));
}

Shape python::getShapeOf(nb::handle array) {
  Shape shape{getElementType(array.attr("dtype"))};
  for (nb::handle size : array.attr("shape"))
    shape.sizes.push_back(nb::cast<int64_t>(size));
  return shape;
}

nb::tuple python::describe(const Shape &shape) {
  nb::list sizes;
  for (int64_t size : shape.sizes)
    sizes.append(size == Shape::kDynamic ? nb::none() : nb::cast(size));
  auto *dtype = reinterpret_cast<PyObject *>(getDescriptor(infoOf(shape)));
  return nb::make_tuple(nb::tuple(sizes), nb::handle(dtype));
}

static void setOwner(nb::handle array, nb::object owner) {
  if (PyArray_SetBaseObject(asArray(array), owner.release().ptr()) < 0)
    throw nb::python_error();
}

/// A read-only view.
static nb::object view(LentArray lent) {
  llvm::SmallVector<npy_intp, 6> strides;
  for (size_t i = 0; i < lent.tensor.ndim(); ++i)
    strides.push_back(lent.tensor.stride(i) * npy_intp(lent.element->bytes));
  nb::object array = check(PyArray_NewFromDescr(
      &PyArray_Type, newDescriptor(*lent.element), int(strides.size()),
      lent.tensor.shape_ptr(), strides.data(),
      const_cast<void *>(lent.tensor.data()), 0, nullptr));
  setOwner(array,
           nb::capsule(new LentArray(std::move(lent)), [](void *lent) noexcept {
             delete static_cast<LentArray *>(lent);
           }));
  return array;
}

nb::object python::toNumpy(nb::handle value) {
  // Where a library offers both, as JAX does, a buffer is the quicker to get.
  if (!PyObject_CheckBuffer(value.ptr()))
    if (std::optional<LentArray> lent = borrowFromHost(value))
      return view(std::move(*lent));
  return check(PyArray_FromAny(value.ptr(), nullptr, 0, 0, 0, nullptr));
}

static nb::object convert(nb::handle value, const Signature &signature,
                          size_t index) {
  const Shape &expected = signature.arguments[index];
  const ElementInfo &type = infoOf(expected);
  nb::object array =
      isWeakScalarFor(value, type)
          ? check(PyArray_FromAny(value.ptr(), newDescriptor(type), 0, 0, 0,
                                  nullptr))
          : toNumpy(value);
  if (isReady(array, expected))
    return array;

  const ElementInfo *element =
      PyArray_DESCR(asArray(array)) == getDescriptor(type)
          ? &type
          : findElementType(array.attr("dtype"));
  if (!element)
    raise(fail(Failure::Kind::ArgumentType,
               "argument {0} of @{1}: expected {2}, but received {3} of dtype "
               "{4}",
               index, signature.name, expected.str(),
               nb::inst_name(value).c_str(),
               nb::str("{}").format(array.attr("dtype")).c_str()));
  Shape given{element->type, getSizes({array, nullptr})};
  if (llvm::Error error = signature.checkArgument(index, given))
    raise(std::move(error));

  if (PyArray_TYPE(asArray(array)) == NPY_VOID)
    array = check(PyArray_View(asArray(array), newDescriptor(type), nullptr));
  return check(PyArray_FromArray(asArray(array), newDescriptor(type),
                                 NPY_ARRAY_CARRAY_RO));
}

Array python::toArgument(nb::handle value, const Signature &signature,
                         size_t index) {
  nb::object array = isReady(value, signature.arguments[index])
                         ? nb::borrow(value)
                         : convert(value, signature, index);
  void *data = PyArray_DATA(asArray(array));
  return {std::move(array), data};
}

static nb::object createArray(const Shape &shape, void *data) {
  return check(PyArray_NewFromDescr(
      &PyArray_Type, newDescriptor(infoOf(shape)), int(shape.sizes.size()),
      shape.sizes.data(), nullptr, data, data ? NPY_ARRAY_CARRAY : 0, nullptr));
}

std::optional<Array> python::takeDonor(llvm::ArrayRef<Array> arguments,
                                       size_t donor, const Shape &shape) {
  auto getEnd = [](const Array &array) -> void * {
    return static_cast<char *>(array.data) +
           PyArray_NBYTES(asArray(array.object));
  };
  const Array &given = arguments[donor];
  void *end = getEnd(given);
  if (!PyArray_ISWRITEABLE(asArray(given.object)) ||
      llvm::any_of(arguments, [&](const Array &other) {
        return &other != &given && other.data < end &&
               given.data < getEnd(other);
      }))
    return std::nullopt;
  nb::object view = createArray(shape, given.data);
  setOwner(view, given.object);
  return Array{std::move(view), given.data};
}

nb::object python::viewOnHost(PlacedArray array) {
  nb::object view = createArray(array.shape, array.memory.get());
  PyArray_CLEARFLAGS(asArray(view), NPY_ARRAY_WRITEABLE);
  using Memory = std::shared_ptr<void>;
  setOwner(view, nb::capsule(new Memory(std::move(array.memory)),
                             [](void *memory) noexcept {
                               delete static_cast<Memory *>(memory);
                             }));
  return view;
}

Array python::allocateResult(const Shape &shape) {
  size_t bytes = countElements(shape) * infoOf(shape).bytes;
  if (bytes < kMinRecycledBytes && !runtime::usesGuardPages()) {
    nb::object array = createArray(shape, nullptr);
    void *data = PyArray_DATA(asArray(array));
    return {std::move(array), data};
  }

  void *data = runtime::allocate(bytes);
  if (!data)
    raise(fail(Failure::Kind::OutOfMemory,
               "not enough memory for a result of {0}", shape.str()));
  nb::capsule owner(data, [](void *data) noexcept { runtime::release(data); });
  nb::object array = createArray(shape, data);
  setOwner(array, std::move(owner));
  return {std::move(array), data};
}
