//===- Schedules.h - How kernels, and each kind of stage, are computed ----===//
//
// Each kind has a function that chooses its attribute for the `box` of a tile,
// and one that emits what any such attribute says, or refuses it.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_SCHEDULES_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_SCHEDULES_H

#include "Target/CPU/Schedule/TileEmitter.h"

namespace mlir::topt::cpu {

// Kernels.

using Launches = DenseMap<StringAttr, SmallVector<kernel::LaunchOp>>;
/// Those of each kernel, by its name.
Launches findLaunches(ModuleOp module);

/// Gives `visit` each of `stages` with the box that it will be emitted for in
/// the tiles of `kernel`, if it skips points by the `skipBlocks` that suit it.
void visitBoxes(KernelOp kernel, ArrayRef<StageInfo> stages,
                const CpuModel &target,
                function_ref<void(const StageInfo &, const Box &,
                                  ArrayRef<int64_t> skipBlocks)>
                    visit);

/// Emits the code of `kernel` before its terminator: as its schedule says, or
/// without one as scalar loops on one thread. `buffers` has the memory of each
/// tensor that it takes or gives. Fails if a stage cannot follow its schedule.
LogicalResult emitKernel(KernelOp kernel, const DenseMap<Value, Value> &buffers,
                         const CpuModel &target);

// Stages of any kind.

/// What a stage's schedule is chosen for.
struct StageTile {
  const StageInfo &stage;
  const Box &box;
  const CpuModel &target;
  /// Fewer lanes run slower, but compile faster.
  int64_t mostLanes;
  DenseI64ArrayAttr skipBlocks;
};

/// Scalar loops, for a stage with no schedule.
void emitPlain(TileEmitter &t, const StageInfo &stage, const Scalars &inits);

/// For each loop, the multiple of which a tile of `stage` should span.
SmallVector<int64_t> getGranules(const StageInfo &stage,
                                 const CpuModel &target);

/// Gives `emit` boxes that cover the points of `box` which `stage` needs. They
/// are found for `blocks` of its parallel loops at a time, if there are any.
void forNeededBoxes(TileEmitter &t, const StageInfo &stage, const Box &box,
                    ArrayRef<int64_t> blocks,
                    function_ref<void(const Box &)> emit);

/// The part of the span of `loop` that may be needed in `box`. It is never
/// empty, so that every schedule still stores its results.
Span narrow(TileEmitter &t, const StageInfo &stage, const Box &box, size_t loop,
            int64_t granule);

// Maps and procedures.

/// Where to cut `loop`, so that between two cuts its index passes or fails each
/// test of the body throughout, and is used only in positions. Gives none if a
/// copy of the body for each piece would be too much code.
SmallVector<int64_t> findBorders(const StageInfo &stage, size_t loop);
kernel::MapScheduleAttr chooseMap(const StageTile &tile);
void emitMap(TileEmitter &t, const StageInfo &stage, const Box &box,
             kernel::MapScheduleAttr schedule);
SmallVector<int64_t> getMapGranules(const StageInfo &stage,
                                    const CpuModel &target);

// Reductions.

kernel::ReductionScheduleAttr chooseReduction(const StageTile &tile);
void emitReduction(TileEmitter &t, const StageInfo &stage, const Box &box,
                   kernel::ReductionScheduleAttr schedule,
                   const Scalars &inits);
SmallVector<int64_t> getReductionGranules(const StageInfo &stage,
                                          const CpuModel &target);

// Products.

/// Null unless the stage is a product with several rows and columns in the box.
kernel::ProductScheduleAttr chooseProduct(const StageTile &tile);
void emitProduct(TileEmitter &t, const StageInfo &stage, const Box &box,
                 kernel::ProductScheduleAttr schedule, Scalar init);
SmallVector<int64_t> getProductGranules(const StageInfo &stage,
                                        const CpuModel &target);
/// The work for a tile of these sizes, with its padding and packing.
double getProductTileWork(const StageInfo &stage, ArrayRef<int64_t> sizes,
                          const CpuModel &target);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_SCHEDULES_H
