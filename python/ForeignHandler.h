//===- ForeignHandler.h - Calling a handler of XLA's FFI ------------------===//

#ifndef TENSOROPT_PYTHON_FOREIGNHANDLER_H
#define TENSOROPT_PYTHON_FOREIGNHANDLER_H

#include <nanobind/nanobind.h>

#include "Import/HostCalls.h"

namespace tensor_opt::python {

/// `handlers` is as jaxlib lists it: a capsule for each stage, by its name.
llvm::Expected<mlir::topt::HostFunction>
bindForeignHandler(const nanobind::dict &handlers,
                   const mlir::topt::HostCallSite &site);

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_FOREIGNHANDLER_H
