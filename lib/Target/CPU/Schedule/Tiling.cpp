//===- Tiling.cpp - How a kernel is cut into tiles and tasks --------------===//

#include "Target/CPU/Schedule/Tiling.h"

#include "Target/CPU/Costs.h"
#include "Target/CPU/Schedule/RegisterTile.h"
#include "Target/CPU/Schedule/Schedules.h"

namespace mlir::topt::cpu {

static int64_t multiply(ArrayRef<int64_t> sizes) {
  return ShapedType::getNumElements(sizes);
}

int64_t countTasks(double work) {
  return static_cast<int64_t>(llvm::bit_floor(static_cast<uint64_t>(
      std::clamp<double>(work / CpuModel::kTaskWork, 1, kMostTasks))));
}

Tiling Tiling::uniform(ArrayRef<int64_t> shape, ArrayRef<int64_t> sizes) {
  Tiling tiling;
  for (auto [extent, size] : llvm::zip_equal(shape, sizes))
    tiling.cuts.push_back({extent, size, llvm::divideCeilSigned(extent, size)});
  return tiling;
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
    sizes[loop] = std::min<int64_t>(shape[loop], llvm::alignTo(even, granule));
    if (sizes[loop] < shape[loop])
      break;
  }
  return sizes;
}

SmallVector<int64_t> getGranules(const StageInfo &stage,
                                 const CpuModel &target) {
  if (stage.getProduct())
    return getProductGranules(stage, target);
  return stage.getReduced().empty() ? getMapGranules(stage, target)
                                    : getReductionGranules(stage, target);
}

/// A stage that does little of the work has no say in the tiles.
static bool hasSay(const StageInfo &stage, ArrayRef<StageInfo> stages) {
  double work = 0;
  for (const StageInfo &other : stages)
    work += getWork(other);
  return getWork(stage) >= work / (2 * static_cast<double>(stages.size())) ||
         getPanelWidth(stage);
}

SmallVector<int64_t> chooseGranules(ArrayRef<StageInfo> stages, size_t loops,
                                    const CpuModel &target) {
  SmallVector<int64_t> granules(loops, 1);
  for (const StageInfo &stage : stages)
    if (hasSay(stage, stages))
      for (auto [granule, own] :
           llvm::zip(granules, getGranules(stage, target)))
        granule = getPanelWidth(stage)
                      ? std::lcm(granule, own)
                      : llvm::divideCeilSigned(own, granule) * granule;
  return granules;
}

SmallVector<int64_t> getTermGranules(const StageInfo &stage) {
  // Terms that lie side by side fill vectors, and the others are rows.
  constexpr int64_t kElements = 64, kRows = 16;
  bool areRows = !stage.isOpen() &&
                 llvm::any_of(stage.getAccesses(), [&](const Access &read) {
                   return !stage.getShape().empty() &&
                          read.strides[stage.getShape().size() - 1] == 1 &&
                          read.strides.back() >= kElements;
                 });
  SmallVector<int64_t> granules(stage.getReduced().size(), 1);
  granules.back() = areRows && !stage.getProduct() ? kRows : kElements;
  return granules;
}

/// The work for all tiles, counting what a thread may wait for an uneven share.
static double getTiledWork(ArrayRef<StageInfo> stages, const Tiling &tiling,
                           const CpuModel &target) {
  // As so many of the largest tile.
  double tiles = 1;
  for (const Cut &cut : tiling.cuts) {
    int64_t granules = cut.countGranules();
    int64_t largest = llvm::divideCeilSigned(granules, cut.count);
    double waiting = cut.count > 1 && granules % 2 != 0 ? 0.5 : 0;
    tiles *= (static_cast<double>(granules) + waiting) /
             static_cast<double>(largest);
  }
  double work = 0;
  for (const StageInfo &stage : stages) {
    SmallVector<int64_t> sizes = tiling.getMaxSizes();
    llvm::append_range(sizes, stage.getShape().drop_front(sizes.size()));
    // A product whose rows have bounds packs block by block, whatever its tile.
    const std::optional<Product> &product = stage.getProduct();
    work += product && !(product->rows & stage.getBoundedLoops())
                ? tiles * stage.getDensity() *
                      getProductTileWork(stage, sizes, target)
                : getWork(stage);
  }
  return work;
}

namespace {
struct Halving {
  size_t loop;
  Tiling tiling;
  double work;
};
} // namespace

/// Of the `loops`, whichever costs the least in repeated packing.
static std::optional<Halving> findHalving(ArrayRef<StageInfo> stages,
                                          const Tiling &tiling, LoopSet loops,
                                          const CpuModel &target) {
  std::optional<Halving> best;
  for (auto [loop, cut] : llvm::enumerate(tiling.cuts)) {
    if (!(loops & loopBit(loop)) || cut.count == cut.countGranules())
      continue;
    Tiling halved = tiling;
    halved.cuts[loop].count = std::min(2 * cut.count, cut.countGranules());
    double work = getTiledWork(stages, halved, target);
    // Whole rows of an image lie together, and run as one loop.
    auto cutsRows = [&](const StageInfo &stage) {
      LoopSet both = loopBit(best->loop) | loopBit(loop);
      return stage.getProduct() && (stage.getProduct()->rows & both) == both;
    };
    if (!best ||
        work < best->work * (llvm::any_of(stages, cutsRows) ? 0.9 : 0.999))
      best = {loop, halved, work};
  }
  return best;
}

/// The columns of products whose halves would be below `share` of their least.
static LoopSet findShortLoops(ArrayRef<StageInfo> stages, const Tiling &tiling,
                              double share, const CpuModel &target) {
  LoopSet loops = 0;
  for (const StageInfo &stage : stages)
    if (stage.getProduct() && stage.getShape().size() == tiling.cuts.size() &&
        double(tiling.cuts.back().getMaxSize()) <
            2 * share * double(getLeastColumns(stage, target)))
      loops |= loopBit(tiling.cuts.size() - 1);
  return loops;
}

/// A loop that runs as one with the loop outside it must stay whole for that.
static LoopSet findHalvableLoops(ArrayRef<StageInfo> stages,
                                 const Tiling &tiling) {
  LoopSet loops = ~LoopSet{0};
  for (const StageInfo &stage : stages) {
    if (!stage.getProduct())
      continue;
    for (LoopSet side : {stage.getProduct()->rows, stage.getProduct()->columns})
      for (size_t loop : llvm::seq<size_t>(1, tiling.cuts.size()))
        if ((side >> (loop - 1) & 3) == 3 && tiling.cuts[loop].count == 1 &&
            tiling.cuts[loop - 1].getMaxSize() > 1)
          loops &= ~loopBit(loop);
  }
  return loops;
}

/// Smaller kernels do not repay the longer code.
constexpr int64_t kLeastTasksToHalve = 16;

/// A sum over rows reads long stretches of them, which may leave few tiles.
/// Many threads are worth shorter ones.
static void halveStretches(Tiling &tiling, int64_t tasks) {
  constexpr int64_t kShortStretch = 128;
  if (tasks < kLeastTasksToHalve || tiling.cuts.empty() ||
      tiling.cuts.back().granule <= 2 * kShortStretch)
    return;
  Cut &cut = tiling.cuts.back();
  for (int64_t times = 1; times * tiling.countTiles() <= tasks / 2 &&
                          2 * times * cut.count * kShortStretch <= cut.extent;
       times *= 2)
    tiling.halvings.push_back(std::ssize(tiling.cuts) - 1);
  if (!tiling.halvings.empty())
    cut.granule = kShortStretch;
}

/// Many threads are worth repeated work that a few are not.
static SmallVector<int64_t> chooseHalvings(ArrayRef<StageInfo> stages,
                                           Tiling tiling, int64_t tasks,
                                           const CpuModel &target) {
  SmallVector<int64_t> halvings;
  if (tasks < kLeastTasksToHalve)
    return halvings;
  LoopSet loops = findHalvableLoops(stages, tiling);
  double work = getTiledWork(stages, tiling, target);
  while (tiling.countTiles() <= tasks * 3 / 4) {
    std::optional<Halving> next = findHalving(
        stages, tiling, loops & ~findShortLoops(stages, tiling, 0.125, target),
        target);
    if (!next || next->work > 1.5 * work)
      break;
    halvings.push_back(static_cast<int64_t>(next->loop));
    tiling = next->tiling;
    work = next->work;
  }
  return halvings;
}

/// Halves for as long as the gain in balance or in locality is worth it.
static Tiling tileProducts(ArrayRef<StageInfo> stages, ArrayRef<int64_t> shape,
                           ArrayRef<int64_t> granules, int64_t temporaryBytes,
                           int64_t tasks, const CpuModel &target) {
  Tiling tiling;
  for (auto [extent, granule] : llvm::zip_equal(shape, granules))
    tiling.cuts.push_back({extent, granule, 1});
  double whole = getTiledWork(stages, tiling, target);
  while (true) {
    std::optional<Halving> next = findHalving(
        stages, tiling, ~findShortLoops(stages, tiling, 1, target), target);
    int64_t tiles = tiling.countTiles();
    int64_t bytes = multiply(tiling.getMaxSizes()) * temporaryBytes;
    double allowed = tiles >= tasks ? 0
                     : tiles < 2    ? 2
                     : tiles < 8    ? 1.06
                                    : 1.02;
    // A product needs many rows at once, so they get the second cache.
    int64_t cached = target.secondCacheBytes / 2;
    if (bytes > cached)
      allowed = std::max(allowed, bytes > 64 * cached ? 2 : 1.1);
    if (!next || next->work > whole * allowed)
      break;
    tiling = next->tiling;
  }
  tiling.halvings = chooseHalvings(stages, tiling, tasks, target);
  return tiling;
}

Tiling chooseTiling(ArrayRef<StageInfo> stages, ArrayRef<int64_t> shape,
                    int64_t temporaryBytes, const CpuModel &target,
                    int64_t leastTasks) {
  double work = 0;
  for (const StageInfo &stage : stages)
    work += getWork(stage);
  int64_t tasks = std::max(countTasks(work), leastTasks);
  // A second thread pays sooner if it has little to hand back.
  constexpr int64_t kLittleBytes = 4096;
  if (tasks == 1 && work >= CpuModel::kTaskWork / 2 &&
      llvm::all_of(stages, [&](const StageInfo &stage) {
        return multiply(stage.getShape()) * stage.getWidestBits() / 8 <=
               kLittleBytes;
      }))
    tasks = 2;

  SmallVector<int64_t> granules = chooseGranules(stages, shape.size(), target);
  bool hasProduct = llvm::any_of(stages, [&](const StageInfo &stage) {
    return stage.getProduct() && hasSay(stage, stages);
  });

  Tiling tiling;
  if (hasProduct) {
    tiling =
        tileProducts(stages, shape, granules, temporaryBytes, tasks, target);
  } else {
    int64_t points = llvm::divideCeilSigned(multiply(shape), tasks);
    if (temporaryBytes != 0)
      points = std::min(points, target.firstCacheBytes / 2 / temporaryBytes);
    SmallVector<int64_t> sizes = fitTile(shape, points, granules);
    // Two threads with narrow tiles beat one with a wide tile.
    while (tasks > 1 && sizes == shape && !shape.empty()) {
      int64_t &widest = *llvm::max_element(granules);
      if (widest * stages[0].getWidestBits() <= target.vectorBits)
        break;
      widest /= 2;
      sizes = fitTile(shape, points, granules);
    }
    tiling = Tiling::uniform(shape, sizes);
    if (llvm::none_of(stages, [](const StageInfo &stage) {
          return stage.getProduct() || !stage.getBounds().empty();
        }))
      halveStretches(tiling, tasks);
  }
  tiling.tilesPerTask = llvm::divideCeilSigned(tiling.countTiles(), tasks);
  return tiling;
}

} // namespace mlir::topt::cpu
