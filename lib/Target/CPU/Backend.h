//===- Backend.h - All that is particular to a CPU ------------------------===//

#ifndef TENSOROPT_TARGET_CPU_BACKEND_H
#define TENSOROPT_TARGET_CPU_BACKEND_H

#include "Target/Backend.h"
#include "Target/CPU/Model.h"

namespace mlir::topt {

std::unique_ptr<TargetBackend> createCpuBackend(const CpuModel &model);

void registerCpuPasses();

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_BACKEND_H
