//===- Passes.h - The schedules of kernels on a GPU -----------------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_PASSES_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Target/GPU/Schedule/Passes.h.inc"

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_PASSES_H
