//===- Costs.h - What a stage costs a CPU ---------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_COSTS_H
#define TENSOROPT_TARGET_CPU_COSTS_H

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Fusion/Grouping.h"

namespace mlir::topt::cpu {

/// Work is counted in simple operations on one 32-bit element, of which a core
/// does about a hundred in a nanosecond. Less than this is not worth a thread.
inline constexpr double kTaskWork = 400e3;

double getWork(const StageInfo &stage);

/// Whether it has too few results to share out, so its terms are shared out.
bool isLongReduction(const StageInfo &stage);

extern const GroupingPolicy kGrouping;

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_COSTS_H
