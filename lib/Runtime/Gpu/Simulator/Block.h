//===- Block.h - The threads of one block ---------------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_SIMULATOR_BLOCK_H
#define TENSOROPT_RUNTIME_GPU_SIMULATOR_BLOCK_H

#include "Runtime/Gpu/Simulator/Traffic.h"

namespace tensor_opt::runtime::simulator {

/// Fresh memory holds this byte, so a float that nothing wrote is a NaN.
inline constexpr int kPoison = 0xFF;

/// Runs the blocks of a launch that is within the hardware's limits, up to the
/// first fault. `traffic` may be null. The caller lets one run at a time.
Fault runBlocks(const KernelImage &kernel, const Launch &launch,
                Traffic *traffic);

} // namespace tensor_opt::runtime::simulator

#endif // TENSOROPT_RUNTIME_GPU_SIMULATOR_BLOCK_H
