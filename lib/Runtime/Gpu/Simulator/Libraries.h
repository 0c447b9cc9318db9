//===- Libraries.h - What stands in for cuFFT and cuSOLVER ----------------===//

#ifndef TENSOROPT_RUNTIME_GPU_SIMULATOR_LIBRARIES_H
#define TENSOROPT_RUNTIME_GPU_SIMULATOR_LIBRARIES_H

#include "Runtime/Gpu/Device.h"

namespace tensor_opt::runtime::simulator {

Fault transform(const Transform &transform);
Fault factor(const Factorization &problems);

} // namespace tensor_opt::runtime::simulator

#endif // TENSOROPT_RUNTIME_GPU_SIMULATOR_LIBRARIES_H
