//===- Arrays.h - numpy arrays as arguments and results -------------------===//
//
// This uses numpy's C API. The buffer protocol and DLPack each cost more than a
// small program takes to run.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_PYTHON_ARRAYS_H
#define TENSOROPT_PYTHON_ARRAYS_H

#include <nanobind/nanobind.h>

#include "Execution/Executable.h"
#include "Execution/Place.h"

namespace tensor_opt::python {

/// A dense, aligned, row-major numpy array, and its elements.
struct Array {
  nanobind::object object;
  void *data;
};

/// Call it once, before the others.
void importNumpy();

/// `value` as argument `index`: itself if it is such an array, or else a copy.
/// Throws if its type or shape does not fit.
Array toArgument(nanobind::handle value, const Signature &signature,
                 size_t index);

llvm::ArrayRef<int64_t> getSizes(const Array &array);

/// Any library's array as a numpy array, which shares its elements if it can.
nanobind::object toNumpy(nanobind::handle value);

/// As in JAX, a Python number takes on any type of its own kind or a wider one.
bool isWeakScalarFor(nanobind::handle value, const ElementInfo &type);

/// For whatever numpy takes as a dtype. Throws if it is none of ours.
ElementType getElementType(nanobind::handle dtype);

/// For anything with a `dtype` and a `shape`.
Shape getShapeOf(nanobind::handle array);

/// `(sizes, dtype)`, with None for a size that each call chooses.
nanobind::tuple describe(const Shape &shape);

/// A view of `shape` on argument `donor`, unless that is read-only or shares
/// bytes with another of the `arguments`.
std::optional<Array> takeDonor(llvm::ArrayRef<Array> arguments, size_t donor,
                               const Shape &shape);

/// A read-only view, which keeps the memory of `array` alive.
nanobind::object viewOnHost(PlacedArray array);

/// The elements are not initialised.
Array allocateResult(const Shape &shape);

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_ARRAYS_H
