//===- Costs.h - What a stage costs a CPU ---------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_COSTS_H
#define TENSOROPT_TARGET_CPU_COSTS_H

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Fusion/Grouping.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::cpu {

/// Whether `read` is of a tensor that is unlikely to stay in the second cache.
bool isDistant(const Access &read, const CpuModel &target);

/// In the units of `CpuModel::kTaskWork`.
double getWork(const StageInfo &stage);

/// Whether it has too few results to share out, so its terms are shared out.
bool isLongReduction(const StageInfo &stage);

extern const GroupingPolicy kGrouping;

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_COSTS_H
