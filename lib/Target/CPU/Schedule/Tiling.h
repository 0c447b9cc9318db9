//===- Tiling.h - How a kernel is cut into tiles and tasks ----------------===//
//
// Nothing here knows the number of threads. Many of them may halve the tiles of
// a call, which leaves the order of all terms, and so the results, as they are.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_TILING_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_TILING_H

#include "Target/CPU/Schedule/Axis.h"

namespace mlir::topt::cpu {

/// Enough to balance any number of threads that is likely.
constexpr int64_t kMostTasks = 128;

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
  /// The loops whose pieces are halved, in turn, while there are threads to
  /// spare.
  SmallVector<int64_t> halvings;
};

/// The tiles of one call. For a static kernel, all these are constants.
struct CallTiling {
  /// As the schedule of `kernel` says, or one tile if it has none.
  static CallTiling of(KernelOp kernel, ArrayRef<StageInfo> stages);

  Size countTiles() const { return multiplyAll(counts); }
  Size countTasks() const { return countTiles().ceilDiv(tilesPerTask); }
  /// The `counts`, and what they are after each of the `halvings`.
  SmallVector<SmallVector<int64_t>> listSpreads() const;

  /// For each loop that is cut. Without a fixed cut, all pieces but the last
  /// have the same size.
  Extents extents, counts, maxSizes;
  SmallVector<std::optional<Cut>, 4> fixed;
  Size tilesPerTask = 1;
  SmallVector<int64_t> halvings;
};

class TileEmitter;
/// The function of the runtime that a kernel with halvings calls.
inline constexpr StringLiteral kThreadCount = "topt_thread_count";

/// The ranges of the tile with the row-major `number`.
Box getTile(TileEmitter &t, const CallTiling &tiling, const IndexExpr &number);
/// Shares the tiles among tasks.
void forTiles(TileEmitter &t, const CallTiling &tiling,
              function_ref<void(const Box &)> body);

/// `temporaryBytes` is what the stages pass each other for one point of
/// `shape`.
Tiling chooseTiling(ArrayRef<StageInfo> stages, ArrayRef<int64_t> shape,
                    int64_t temporaryBytes, const CpuModel &target,
                    int64_t leastTasks = 1);

/// For the first `loops` of `stages`, the multiples of which a tile should
/// span.
SmallVector<int64_t> chooseGranules(ArrayRef<StageInfo> stages, size_t loops,
                                    const CpuModel &target);
/// The same for the pieces of a long sum.
SmallVector<int64_t> getTermGranules(const StageInfo &stage);

/// How many tasks `work` is worth: a power of two.
int64_t countTasks(double work);

/// Even tiles of `shape` with about `points` points, whole in the inner loops.
/// Each size is a multiple of its granule, if there are any.
SmallVector<int64_t> fitTile(ArrayRef<int64_t> shape, int64_t points,
                             ArrayRef<int64_t> granules = {});

/// The schedule, without its stages, of a kernel whose work is open. `usual` is
/// the tiling that suits its estimates.
kernel::ScheduleAttr leaveToCall(KernelOp kernel, ArrayRef<StageInfo> stages,
                                 const Tiling &usual, bool splitsTerms,
                                 const CpuModel &target);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_TILING_H
