//===- Passes.h - From lanes to vectors -----------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_VECTORIZE_PASSES_H
#define TENSOROPT_TARGET_CPU_VECTORIZE_PASSES_H

#include "Target/CPU/Model.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

/// Replaces each `topt_kernel.lanes` with loops over vectors, or over scalars
/// where its body allows nothing better.
void addVectorization(OpPassManager &pm, const CpuModel &target);

void registerVectorizationPasses();

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_VECTORIZE_PASSES_H
