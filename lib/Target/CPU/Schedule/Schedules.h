//===- Schedules.h - How one tile of each kind of stage is computed -------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_SCHEDULES_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_SCHEDULES_H

#include "Target/CPU/Schedule/TileEmitter.h"

namespace mlir::topt::cpu {

/// For each loop, the multiple of which a tile of `stage` should span.
SmallVector<int64_t> getGranules(const StageInfo &stage,
                                 const CpuModel &target);

/// Gives `emit` boxes that cover the points of `box` which `stage` needs.
void forNeededBoxes(TileEmitter &t, const StageInfo &stage, const Box &box,
                    function_ref<void(const Box &)> emit);

/// The part of the span of `loop` that may be needed in `box`. It is never
/// empty, so that every schedule still stores its results.
Span narrow(TileEmitter &t, const StageInfo &stage, const Box &box, size_t loop,
            int64_t granule);

// Maps and procedures.

void emitMap(TileEmitter &t, const StageInfo &stage, const Box &box);
void emitPlainMap(TileEmitter &t, const StageInfo &stage);
SmallVector<int64_t> getMapGranules(const StageInfo &stage,
                                    const CpuModel &target);

// Reductions.

void emitReduction(TileEmitter &t, const StageInfo &stage, const Box &box,
                   const Scalars &inits);
void emitPlainReduction(TileEmitter &t, const StageInfo &stage,
                        const Scalars &inits);
SmallVector<int64_t> getReductionGranules(const StageInfo &stage,
                                          const CpuModel &target);

// Products.

/// Emits nothing and fails if `box` has a single row or column.
LogicalResult emitProduct(TileEmitter &t, const StageInfo &stage,
                          const Box &box, Scalar init);
SmallVector<int64_t> getProductGranules(const StageInfo &stage,
                                        const CpuModel &target);
/// The work for a tile of these sizes, with its padding and packing.
double getProductTileWork(const StageInfo &stage, ArrayRef<int64_t> sizes,
                          const CpuModel &target);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_SCHEDULES_H
