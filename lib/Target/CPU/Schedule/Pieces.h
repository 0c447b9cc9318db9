//===- Pieces.h - Where pads, rolls and concatenations change sides -------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_PIECES_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_PIECES_H

#include "Target/CPU/Schedule/Axis.h"

namespace mlir::topt::cpu {

/// Cuts `loop` into pieces in which its index passes or fails each test of the
/// body throughout, and is used only in positions. Gives none if there is no
/// such cut, or if a copy of the body for each piece would be too much code.
SmallVector<Span> findPieces(const StageInfo &stage, size_t loop);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_PIECES_H
