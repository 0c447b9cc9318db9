//===- Plugin.h - The PJRT plugin, for JAX --------------------------------===//

#ifndef TENSOROPT_PYTHON_PLUGIN_H
#define TENSOROPT_PYTHON_PLUGIN_H

#include <nanobind/nanobind.h>

namespace tensor_opt::python {

void definePlugin(nanobind::module_ &module);

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_PLUGIN_H
