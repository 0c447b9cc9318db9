//===- Passes.h - The schedules of kernels on a GPU -----------------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_PASSES_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#include "Target/GPU/Schedule/Passes.h.inc"

/// Marks a `gpu.func` whose indices all fit 32 bits.
inline constexpr StringLiteral kNarrowAttrName = "topt.narrow_indices";

/// From launches of kernels on planned buffers to `gpu.launch_func`s and a
/// `gpu.module`. Every buffer must be aligned to 16 bytes.
void addGpuSchedules(OpPassManager &pm, bool optimize);

void registerGpuSchedulePasses();

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_PASSES_H
