//===- Callbacks.h - Custom calls that Python serves ----------------------===//

#ifndef TENSOROPT_PYTHON_CALLBACKS_H
#define TENSOROPT_PYTHON_CALLBACKS_H

#include <nanobind/nanobind.h>

#include "Import/HostCalls.h"

namespace tensor_opt::python {

/// Any thread may drop the last share, with or without the GIL.
std::shared_ptr<nanobind::object> share(nanobind::object object);
/// From then on, the last share leaks its object. Call it once.
void stopDroppingAtExit();

/// It asks `resolve(key, target, index)`, where `index` is the call's attribute
/// of that name, or None. That gives a function of numpy arrays, the handlers
/// of XLA's FFI, or None. Needs no GIL.
mlir::topt::HostCallResolver
makeResolver(std::shared_ptr<nanobind::object> resolve, int64_t key);

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_CALLBACKS_H
