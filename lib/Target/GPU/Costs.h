//===- Costs.h - What makes a good kernel for a GPU -----------------------===//

#ifndef TENSOROPT_TARGET_GPU_COSTS_H
#define TENSOROPT_TARGET_GPU_COSTS_H

#include "Kernels/Analysis/StageInfo.h"
#include "Target/GPU/Model.h"

namespace mlir::topt {

/// In simple operations on 32 bits. Unlike a core, a block hides the latency of
/// scattered accesses.
double getGpuWork(const StageInfo &stage);

/// Whether a reduction mostly reads memory in which its results, rather than
/// its terms, are neighbours.
bool readsAcrossResults(const StageInfo &stage);

/// Whether a stage is a product whose operands are worth staging in tiles.
bool isTiledProduct(const StageInfo &stage);

/// Into how many pieces the terms of a stage must be cut to fill a GPU.
int64_t countGpuPieces(const StageInfo &stage);

/// Whether `stage` still runs well if a block gets a tile of its first loops.
bool toleratesSharingOnGpu(const StageInfo &stage, size_t sharedLoops);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_COSTS_H
