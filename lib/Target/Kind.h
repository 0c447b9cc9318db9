//===- Kind.h - Where a program runs --------------------------------------===//

#ifndef TENSOROPT_TARGET_KIND_H
#define TENSOROPT_TARGET_KIND_H

#include <cstdint>

namespace tensor_opt {

enum class Target : uint8_t {
  Cpu,
  /// The first device of the CUDA driver.
  Cuda,
  /// The same kernels and launches, on a GPU that the host simulates.
  GpuSimulator,
};

/// As users write them, in the order of the enumeration.
inline constexpr const char *kTargetNames[] = {"cpu", "cuda", "gpu-sim"};

} // namespace tensor_opt

#endif // TENSOROPT_TARGET_KIND_H
