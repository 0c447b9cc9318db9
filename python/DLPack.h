//===- DLPack.h - The arrays of other libraries ---------------------------===//

#ifndef TENSOROPT_PYTHON_DLPACK_H
#define TENSOROPT_PYTHON_DLPACK_H

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "Execution/Shape.h"

#include <optional>

namespace tensor_opt::python {

/// Elements that another library lends for as long as `tensor` lives.
struct LentArray {
  nanobind::ndarray<nanobind::ro> tensor;
  const ElementInfo *element;
};

nanobind::dlpack::dtype toDLPack(const ElementInfo &type);
/// Null if it is none of ours.
const ElementInfo *fromDLPack(nanobind::dlpack::dtype given);

/// Calls `value.__dlpack__` with the keywords of `request`.
nanobind::object requestCapsule(nanobind::handle value,
                                const nanobind::dict &request = {});

/// None unless `value` speaks DLPack and is in the host's memory. Throws if its
/// library refuses, or if the element type is none of ours.
std::optional<LentArray> borrowFromHost(nanobind::handle value);

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_DLPACK_H
