//===- Borders.h - Where pads, rolls and concatenations change sides ------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_BORDERS_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_BORDERS_H

#include "Target/CPU/Schedule/Axis.h"

namespace mlir::topt::cpu {

/// Where to cut `loop`, so that between two cuts its index passes or fails each
/// test of the body throughout, and is used only in positions. Gives none if a
/// copy of the body for each piece would be too much code.
SmallVector<int64_t> findBorders(const StageInfo &stage, size_t loop);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_BORDERS_H
