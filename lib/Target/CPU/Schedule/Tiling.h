//===- Tiling.h - How a kernel is cut into tiles and tasks ----------------===//
//
// Nothing here knows the number of threads, so neither do the results.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_TILING_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_TILING_H

#include "Target/CPU/Schedule/Axis.h"

namespace mlir::topt::cpu {

struct Tiling {
  /// Of a tile, along each loop that the stages share.
  SmallVector<int64_t> sizes;
  int64_t tilesPerTask;
};

/// `temporaryBytes` is what the stages pass each other for one point of
/// `shape`.
Tiling chooseTiling(ArrayRef<StageInfo> stages, ArrayRef<int64_t> shape,
                    int64_t temporaryBytes, const CpuTarget &target);

/// How many tasks `work` is worth: a power of two.
int64_t countTasks(double work);

/// Even tiles of `shape` with about `points` points, whole in the inner loops.
/// Each size is a multiple of its granule, if there are any.
SmallVector<int64_t> fitTile(ArrayRef<int64_t> shape, int64_t points,
                             ArrayRef<int64_t> granules = {});

/// The tiles along each loop.
SmallVector<int64_t> countTiles(ArrayRef<int64_t> shape,
                                ArrayRef<int64_t> sizes);

inline SmallVector<int64_t> getMaxSizes(ArrayRef<Span> box) {
  return llvm::map_to_vector(box, std::mem_fn(&Span::maxSize));
}

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_TILING_H
