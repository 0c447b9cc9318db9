//===- Tiling.cpp - How a kernel is cut into tiles and tasks --------------===//

#include "Target/CPU/Schedule/Tiling.h"

#include "Target/CPU/Schedule/RegisterTile.h"
#include "Target/CPU/Schedule/Schedules.h"

namespace mlir::topt::cpu {

constexpr int64_t kMostTasks = 128;
/// What a tile's temporaries should fit in; a product needs many rows at once.
constexpr int64_t kFirstCacheBytes = int64_t{16} * 1024;
constexpr int64_t kSecondCacheBytes = int64_t{256} * 1024;

static int64_t multiply(ArrayRef<int64_t> sizes) {
  return ShapedType::getNumElements(sizes);
}

static int64_t roundUp(int64_t size, int64_t granule) {
  return llvm::divideCeilSigned(size, granule) * granule;
}

int64_t countTasks(double work) {
  return static_cast<int64_t>(llvm::bit_floor(static_cast<uint64_t>(
      std::clamp<double>(work / kTaskWork, 1, kMostTasks))));
}

SmallVector<int64_t> countTiles(ArrayRef<int64_t> shape,
                                ArrayRef<int64_t> sizes) {
  SmallVector<int64_t> counts;
  for (auto [extent, size] : llvm::zip_equal(shape, sizes))
    counts.push_back(llvm::divideCeilSigned(extent, size));
  return counts;
}

SmallVector<int64_t> fitTile(ArrayRef<int64_t> shape, int64_t points,
                             ArrayRef<int64_t> granules) {
  SmallVector<int64_t> sizes(shape.size(), 1);
  for (auto [size, extent, granule] : llvm::zip(sizes, shape, granules))
    size = std::min(extent, granule);
  for (size_t loop : llvm::reverse(llvm::seq(shape.size()))) {
    int64_t granule = sizes[loop];
    int64_t wanted = std::max<int64_t>(
        1, llvm::divideCeilSigned(points, multiply(sizes) / granule));
    int64_t even = llvm::divideCeilSigned(
        shape[loop], llvm::divideCeilSigned(shape[loop], wanted));
    sizes[loop] = std::min(shape[loop], roundUp(even, granule));
    if (sizes[loop] < shape[loop])
      break;
  }
  return sizes;
}

SmallVector<int64_t> getGranules(const StageInfo &stage,
                                 const CpuTarget &target) {
  if (stage.getProduct())
    return getProductGranules(stage, target);
  return stage.getReduced().empty() ? getMapGranules(stage, target)
                                    : getReductionGranules(stage, target);
}

/// The work for all tiles of the given sizes.
static double getTiledWork(ArrayRef<StageInfo> stages, ArrayRef<int64_t> shape,
                           ArrayRef<int64_t> sizes, const CpuTarget &target) {
  auto tiles = static_cast<double>(multiply(countTiles(shape, sizes)));
  double work = 0;
  for (const StageInfo &stage : stages) {
    SmallVector<int64_t> whole(sizes);
    llvm::append_range(whole, stage.getShape().drop_front(sizes.size()));
    // A product with bounds packs block by block, whatever its tile.
    work += stage.getProduct() && stage.getBounds().empty()
                ? tiles * getProductTileWork(stage, whole, target)
                : stage.getWork();
  }
  return work;
}

/// Halves whichever loop costs the least in repeated packing, for as long as
/// the gain in balance or in locality is worth it.
static SmallVector<int64_t> tileProducts(ArrayRef<StageInfo> stages,
                                         ArrayRef<int64_t> shape,
                                         ArrayRef<int64_t> granules,
                                         int64_t temporaryBytes, int64_t tasks,
                                         const CpuTarget &target) {
  SmallVector<int64_t> sizes(shape);
  double whole = getTiledWork(stages, shape, sizes, target);
  while (true) {
    SmallVector<int64_t> best;
    double least = std::numeric_limits<double>::infinity();
    for (size_t loop : llvm::seq(shape.size())) {
      SmallVector<int64_t> halved = sizes;
      halved[loop] =
          roundUp(llvm::divideCeilSigned(sizes[loop], 2), granules[loop]);
      double work = getTiledWork(stages, shape, halved, target);
      if (halved[loop] < sizes[loop] && work < least * 0.999) {
        least = work;
        best = halved;
      }
    }
    int64_t tiles = multiply(countTiles(shape, sizes));
    int64_t bytes = multiply(sizes) * temporaryBytes;
    double allowed = tiles >= tasks ? 0
                     : tiles < 2    ? 2
                     : tiles < 8    ? 1.06
                                    : 1.02;
    if (bytes > kSecondCacheBytes)
      allowed = std::max(allowed, bytes > 64 * kSecondCacheBytes ? 2 : 1.1);
    if (best.empty() || least > whole * allowed)
      return sizes;
    sizes = best;
  }
}

Tiling chooseTiling(ArrayRef<StageInfo> stages, ArrayRef<int64_t> shape,
                    int64_t temporaryBytes, const CpuTarget &target) {
  double work = 0;
  for (const StageInfo &stage : stages)
    work += stage.getWork();
  int64_t tasks = countTasks(work);
  // A second thread pays sooner if it has little to hand back.
  constexpr int64_t kLittleBytes = 4096;
  if (tasks == 1 && work >= kTaskWork / 2 &&
      llvm::all_of(stages, [&](const StageInfo &stage) {
        return multiply(stage.getShape()) * stage.getWidestBits() / 8 <=
               kLittleBytes;
      }))
    tasks = 2;

  // A stage that does little of the work has no say.
  SmallVector<int64_t> granules(shape.size(), 1);
  bool hasProduct = false;
  for (const StageInfo &stage : stages) {
    if (stage.getWork() < work / (2 * static_cast<double>(stages.size())) &&
        !getPanelWidth(stage))
      continue;
    hasProduct |= stage.getProduct().has_value();
    for (auto [granule, own] : llvm::zip(granules, getGranules(stage, target)))
      granule = getPanelWidth(stage)
                    ? std::lcm(granule, own)
                    : llvm::divideCeilSigned(own, granule) * granule;
  }

  SmallVector<int64_t> sizes;
  if (hasProduct) {
    sizes =
        tileProducts(stages, shape, granules, temporaryBytes, tasks, target);
  } else {
    int64_t points = llvm::divideCeilSigned(multiply(shape), tasks);
    if (temporaryBytes != 0)
      points = std::min(points, kFirstCacheBytes / temporaryBytes);
    sizes = fitTile(shape, points, granules);
    // Two threads with narrow tiles beat one with a wide tile.
    if (tasks > 1 && sizes == shape && !shape.empty()) {
      int64_t &widest = *llvm::max_element(granules);
      if (widest * stages[0].getWidestBits() > target.vectorBits)
        widest /= 2;
      sizes = fitTile(shape, points, granules);
    }
  }
  return {sizes,
          llvm::divideCeilSigned(multiply(countTiles(shape, sizes)), tasks)};
}

} // namespace mlir::topt::cpu
