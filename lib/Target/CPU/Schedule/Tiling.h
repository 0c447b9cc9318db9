//===- Tiling.h - How a kernel is cut into tiles and tasks ----------------===//
//
// Nothing here knows the number of threads, so neither do the results.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_TILING_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_TILING_H

#include "Target/CPU/Schedule/Axis.h"

namespace mlir::topt::cpu {

/// A loop in `count` pieces, which share out its granules evenly.
struct Cut {
  int64_t extent, granule, count;

  int64_t countGranules() const {
    return llvm::divideCeilSigned(extent, granule);
  }
  int64_t getMaxSize() const {
    return std::min(extent,
                    llvm::divideCeilSigned(countGranules(), count) * granule);
  }
};

struct Tiling {
  /// As its schedule says, or one tile if it has none.
  static Tiling of(KernelOp kernel);
  /// Tiles of `sizes`, but for those at the edges.
  static Tiling uniform(ArrayRef<int64_t> shape, ArrayRef<int64_t> sizes);

  SmallVector<int64_t> getMaxSizes() const {
    return llvm::map_to_vector(cuts, std::mem_fn(&Cut::getMaxSize));
  }
  SmallVector<int64_t> getCounts() const {
    return llvm::map_to_vector(cuts, std::mem_fn(&Cut::count));
  }
  int64_t countTiles() const { return ShapedType::getNumElements(getCounts()); }
  int64_t countTasks() const {
    return llvm::divideCeilSigned(countTiles(), tilesPerTask);
  }

  /// One for each loop that the stages share.
  SmallVector<Cut, 4> cuts;
  int64_t tilesPerTask = 1;
};

/// `temporaryBytes` is what the stages pass each other for one point of
/// `shape`.
Tiling chooseTiling(ArrayRef<StageInfo> stages, ArrayRef<int64_t> shape,
                    int64_t temporaryBytes, const CpuModel &target);

/// How many tasks `work` is worth: a power of two.
int64_t countTasks(double work);

/// Even tiles of `shape` with about `points` points, whole in the inner loops.
/// Each size is a multiple of its granule, if there are any.
SmallVector<int64_t> fitTile(ArrayRef<int64_t> shape, int64_t points,
                             ArrayRef<int64_t> granules = {});

inline SmallVector<int64_t> getMaxSizes(ArrayRef<Span> box) {
  return llvm::map_to_vector(box, std::mem_fn(&Span::maxSize));
}

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_TILING_H
