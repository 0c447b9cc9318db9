//===- CallTiling.cpp - Tiles that follow the sizes of a call -------------===//
//
// As for a static kernel, they depend on sizes alone, and not on the threads.
//
//===----------------------------------------------------------------------===//

#include "Kernels/Buffers/Temporaries.h"
#include "Target/CPU/Costs.h"
#include "Target/CPU/Schedule/Schedules.h"
#include "Target/CPU/Schedule/Tiling.h"

namespace mlir::topt::cpu {

using kernel::ScheduleAttr;

/// 1, or else an even number, which two threads share without waiting.
static Size roundDownToEven(const Size &count) {
  return Size::max(count.floorDiv(2) * 2, 1);
}

static Size countWantedTasks(ArrayRef<StageInfo> stages) {
  Size work;
  for (const StageInfo &stage : stages) {
    Size volume = stage.getVolume();
    double each = getWork(stage) /
                  std::max(double(volume.getUsual()), stage.countPoints());
    work += volume * int64_t(std::clamp(each, 1.0, CpuModel::kTaskWork));
  }
  return roundDownToEven(
      Size::min(work.floorDiv(int64_t(CpuModel::kTaskWork)), kMostTasks));
}

/// Cuts the outer loops first, and each only as far as is still wanted.
static void cutAtCall(CallTiling &tiling, ScheduleAttr schedule,
                      const Size &tasks, const Size &temporaryBytes) {
  // A tile that would leave the cache may be so many times below its least
  // size.
  constexpr int64_t kCacheShare = 4;
  Size tiles = tiling.countTiles(), forCache = 1;
  if (schedule.getTileBytes() != 0)
    forCache = (multiplyAll(tiling.extents) * temporaryBytes)
                   .ceilDiv(schedule.getTileBytes());

  auto open =
      llvm::filter_to_vector(llvm::seq(tiling.fixed.size()),
                             [&](size_t loop) { return !tiling.fixed[loop]; });
  for (size_t loop : open) {
    const Size &extent = tiling.extents[loop];
    int64_t granule = schedule.getGranules()[loop];
    int64_t least =
        schedule.getLeastSizes().empty() ? 1 : schedule.getLeastSizes()[loop];
    auto getCount = [&](const Size &wanted, int64_t size) {
      Size count = wanted.ceilDiv(Size::max(tiles, 1));
      return size <= granule
                 ? count
                 : Size::min(count, roundDownToEven(extent.floorDiv(size)));
    };
    Size count = Size::max(getCount(tasks, least),
                           getCount(forCache, least / kCacheShare));
    // An even number keeps a second thread busy, which is worth any repeated
    // work.
    if (Size all = tiles * count; loop == open.back())
      count += Size::min(all - all.floorDiv(2) * 2, tasks - 1);
    Size size = extent.ceilDiv(Size::max(count, 1)).alignTo(granule);
    tiling.maxSizes[loop] = Size::max(Size::min(size, extent), 1);
    tiling.counts[loop] = extent.ceilDiv(tiling.maxSizes[loop]);
    tiles *= tiling.counts[loop];
  }
}

CallTiling CallTiling::of(KernelOp kernel, ArrayRef<StageInfo> stages) {
  ScheduleAttr schedule = kernel.getScheduleAttr();
  CallTiling tiling{kernel.getCutLoops(schedule && schedule.getSplitsTerms())};
  tiling.maxSizes = tiling.extents;
  tiling.counts.assign(tiling.extents.size(), 1);
  tiling.fixed.resize(tiling.extents.size());
  if (!schedule)
    return tiling;

  for (auto [loop, count] :
       llvm::enumerate(schedule.getPieces().asArrayRef())) {
    if (count == ScheduleAttr::kAtCall)
      continue;
    tiling.fixed[loop] = {tiling.extents[loop].getKnown(),
                          schedule.getGranules()[loop], count};
    tiling.maxSizes[loop] = tiling.fixed[loop]->getMaxSize();
    tiling.counts[loop] = count;
  }
  llvm::append_range(tiling.halvings, schedule.getHalvings().asArrayRef());
  Size perTask = schedule.getTilesPerTask();
  if (kernel.hasOpenSizes()) {
    Size tasks = countWantedTasks(stages);
    cutAtCall(tiling, schedule, tasks, Temporaries(kernel, stages).getBytes());
    if (perTask == ScheduleAttr::kAtCall)
      perTask = tiling.countTiles().ceilDiv(tasks);
  }
  tiling.tilesPerTask = Size::max(Size::min(perTask, tiling.countTiles()), 1);
  return tiling;
}

SmallVector<SmallVector<int64_t>> CallTiling::listSpreads() const {
  SmallVector<SmallVector<int64_t>> spreads{getUsual(counts)};
  for (int64_t loop : halvings) {
    SmallVector<int64_t> finer = spreads.back();
    finer[loop] = std::min(2 * finer[loop], fixed[loop]->countGranules());
    spreads.push_back(std::move(finer));
  }
  return spreads;
}

/// For each loop that is cut, the least that repays a tile's own costs.
static SmallVector<int64_t> chooseLeastSizes(ArrayRef<StageInfo> stages,
                                             size_t loops, bool splitsTerms) {
  // Each tile of a product packs its operands anew, and each piece of a sum has
  // its results combined.
  constexpr int64_t kLeastSide = 256, kLeastTerms = 128,
                    kLeastProductTerms = 512;
  SmallVector<int64_t> least(loops, 1);
  if (splitsTerms) {
    ArrayRef<int64_t> terms = stages[0].getReduced();
    int64_t wanted = stages[0].getProduct() ? kLeastProductTerms : kLeastTerms;
    for (size_t loop : llvm::seq(loops))
      least[loop] = llvm::divideCeilSigned(
          wanted, ShapedType::getNumElements(terms.drop_front(loop + 1)));
    return least;
  }
  for (const StageInfo &stage : stages) {
    const std::optional<Product> &product = stage.getProduct();
    for (size_t loop : llvm::seq(product ? loops : 0))
      for (LoopSet side : {product->rows, product->columns})
        if (side & loopBit(loop))
          least[loop] = std::max(
              least[loop],
              int64_t(kLeastSide /
                      stage.countPoints(side & ~(loopBit(loop + 1) - 1))));
  }
  return least;
}

ScheduleAttr leaveToCall(KernelOp kernel, ArrayRef<StageInfo> stages,
                         const Tiling &usual, bool splitsTerms,
                         const CpuModel &target) {
  Extents loops = kernel.getCutLoops(splitsTerms);
  SmallVector<int64_t> pieces = usual.getCounts();
  auto granules = llvm::map_to_vector(usual.cuts, std::mem_fn(&Cut::granule));
  bool hasProduct = llvm::any_of(stages, [](const StageInfo &stage) {
    return stage.getProduct().has_value();
  });

  // The loops inside the last open one keep their cuts, and so their constants.
  size_t open = loops.size();
  while (open > 0 && !loops[open - 1].isOpen())
    --open;
  SmallVector<int64_t> least =
      chooseLeastSizes(stages, loops.size(), splitsTerms);
  SmallVector<int64_t> own = splitsTerms
                                 ? getTermGranules(stages[0])
                                 : chooseGranules(stages, loops.size(), target);
  for (size_t loop : llvm::seq(open)) {
    pieces[loop] = ScheduleAttr::kAtCall;
    granules[loop] = own[loop];
  }
  int64_t cached =
      hasProduct ? target.secondCacheBytes : target.firstCacheBytes;
  bool hasTemporaries = Temporaries(kernel, stages).getBytes() != 0;
  Builder b(kernel);
  return b.getAttr<ScheduleAttr>(
      b.getDenseI64ArrayAttr(pieces), b.getDenseI64ArrayAttr(granules),
      splitsTerms ? 1 : ScheduleAttr::kAtCall, splitsTerms, b.getArrayAttr({}),
      b.getDenseI64ArrayAttr(
          open && (hasProduct || splitsTerms) ? least : SmallVector<int64_t>()),
      open && hasTemporaries && !splitsTerms ? cached / 2 : 0,
      b.getDenseI64ArrayAttr({}));
}

} // namespace mlir::topt::cpu
