//===- ChooseSchedules.cpp - Writes and checks the schedules of kernels ---===//

#include "Support/Remarks.h"
#include "Target/GPU/Costs.h"
#include "Target/GPU/Passes.h"
#include "Target/GPU/Schedule/Attention.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CHOOSEGPUSCHEDULES
#include "Target/GPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::simt;
using kernel::GpuScheduleAttr;

static int64_t countOwnThreads(KernelOp kernel, bool ownsGrid) {
  if (GpuScheduleAttr given = kernel.getGpuScheduleAttr())
    return given.getThreads();
  if (ownsGrid && Attention::find(ChainedKernel(kernel)))
    return Attention::kThreads;
  double points = 1;
  for (Operation *op : kernel.getStages()) {
    StageInfo stage(op);
    if (isCooperative(op))
      return stage.getShape().back();
    points =
        std::max(points, stage.isOpen() ? double(kFillingBlocks * kBlockSize)
                                        : stage.countPoints());
    // A few long instances should be spread over all the multiprocessors.
    if (ownsGrid && isa<kernel::ProcedureOp>(op) && stage.hasLoops() &&
        points < kFillingBlocks * kBlockSize)
      points = std::min<double>(points, kWarpSize);
  }
  auto threads = static_cast<int64_t>(std::min<double>(points, kBlockSize));
  return threads == 1 ? 1 : std::max(roundUpToPower(threads), kWarpSize);
}

int64_t simt::countThreads(Operation *host, const SymbolTable &symbols) {
  auto sequence = dyn_cast<SequenceOp>(host);
  int64_t threads = 1;
  host->walk([&](Operation *op) {
    if (auto launch = dyn_cast<kernel::LaunchOp>(op))
      threads = std::max(
          threads, countOwnThreads(symbols.lookup<KernelOp>(launch.getKernel()),
                                   sequence && sequence.getPrologue()));
    else if (auto copy = dyn_cast<memref::CopyOp>(op))
      threads = std::max(
          threads,
          std::clamp(roundUpToPower(
                         countElements(copy.getSource().getType()).getUsual()),
                     kWarpSize, kBlockSize));
  });
  return threads;
}

/// For each shared loop, the least that a tile should span.
static SmallVector<int64_t> getGranules(ArrayRef<StageInfo> stages,
                                        ArrayRef<int64_t> shape) {
  SmallVector<int64_t> sizes(shape.size(), 1);
  auto widen = [&](LoopSet loops, int64_t wanted) {
    for (size_t loop : llvm::reverse(llvm::seq(shape.size()))) {
      if (!(loops & loopBit(loop)))
        continue;
      sizes[loop] = std::max(sizes[loop], std::min(shape[loop], wanted));
      wanted = divideUp(wanted, sizes[loop]);
    }
  };
  double mostPoints = 0;
  for (const StageInfo &stage : stages)
    mostPoints = std::max(mostPoints, stage.countPoints());
  for (const StageInfo &stage : stages) {
    if (isTiledProduct(stage)) {
      widen(stage.getProduct()->rows, kWarpSize);
      widen(stage.getProduct()->columns, 2 * kWarpSize);
      continue;
    }
    // Neighbouring threads should read neighbouring memory, if there is much.
    if (stage.countPoints() * kWarpSize < mostPoints)
      continue;
    for (const Access &access : stage.getAccesses())
      for (size_t loop : llvm::seq(shape.size()))
        if (isa<BlockArgument>(access.source) && access.strides[loop] == 1 &&
            std::abs(access.strides.back()) > 1)
          widen(loopBit(loop), kWarpSize);
  }
  return sizes;
}

/// `bytes` is what the chains pass each other for one point of `shape`.
static SmallVector<int64_t> chooseTile(ArrayRef<StageInfo> stages,
                                       ArrayRef<int64_t> shape, int64_t bytes) {
  SmallVector<int64_t> sizes = getGranules(stages, shape);
  // For one point of `shape`, in the stage that has the most.
  double points = 1;
  for (const StageInfo &stage : stages)
    points = std::max(points, stage.countPoints(~(loopBit(shape.size()) - 1)));
  // More for each thread keeps more loads under way, if blocks are plenty.
  double allPoints =
      static_cast<double>(ShapedType::getNumElements(shape)) * points;
  double tilePoints = std::clamp<double>(allPoints / (8 * kFillingBlocks),
                                         4 * kBlockSize, 16 * kBlockSize);
  for (size_t loop : llvm::reverse(llvm::seq(shape.size()))) {
    while (sizes[loop] < shape[loop]) {
      int64_t size = ShapedType::getNumElements(sizes);
      if (static_cast<double>(size) * points >= tilePoints ||
          2 * size * bytes > kSharedBytesBesideProduct)
        return sizes;
      sizes[loop] = std::min(2 * sizes[loop], shape[loop]);
    }
  }
  return sizes;
}

/// A schedule holds for any tile or window, so an unknown stands for its place.
static Site getSite(const ChainedKernel &kernel, const Chain &chain,
                    ArrayRef<int64_t> sizes, int64_t threads, bool ownsGrid) {
  const IndexExpr unknown({.atom = 0, .factor = 1});
  Point place;
  for (auto [size, extent] : llvm::zip_equal(sizes, kernel.tiledLoops))
    place.push_back(extent != size ? unknown : 0);
  Box tile = kernel.getTile(sizes, place),
      box = Box::of(chain.getLeader(), tile);
  if (chain.hasWindows(tile)) {
    Span &last = box.spans[chain.getLeader().getShape().size() - 1];
    last.begin = unknown * Chain::kWindow;
    last.size = Chain::kWindow;
  }
  return {chain, box, threads, ownsGrid && kernel.chains.size() == 1};
}

static Attribute choosePlan(const Site &site, bool optimize) {
  MLIRContext *context = site.chain.getContext();
  if (site.chain.isReduction()) {
    if (!optimize)
      return GpuReductionAttr::get(context, 1, 1, 1, 1);
    Attribute product = chooseProduct(site);
    return product ? product : chooseReduction(site);
  }
  if (!optimize || isa<kernel::ProcedureOp>(site.chain.getLeader().getOp()))
    return GpuMapAttr::get(context, 1, 1);
  Attribute transposition = chooseTransposition(site);
  return transposition ? transposition : chooseMap(site);
}

static GpuScheduleAttr chooseSchedule(KernelOp op, int64_t threads,
                                      bool ownsGrid, bool optimize) {
  ChainedKernel kernel(op);
  std::optional<Attention> attention;
  if (threads == Attention::kThreads)
    attention = Attention::find(kernel);
  SmallVector<int64_t> tile =
      attention ? attention->getTile()
                : chooseTile(kernel.stages, getUsual(kernel.tiledLoops),
                             kernel.bytes.getUsual());
  SmallVector<Attribute> plans;
  for (const Chain &chain : kernel.chains)
    plans.push_back(
        attention && attention->takes(chain)
            ? attention->choosePlan()
            : choosePlan(getSite(kernel, chain, tile, threads, ownsGrid),
                         optimize));
  Builder b(op);
  return b.getAttr<GpuScheduleAttr>(threads, b.getDenseI64ArrayAttr(tile),
                                    b.getArrayAttr(plans));
}

LogicalResult simt::checkSchedule(KernelOp op) {
  GpuScheduleAttr schedule = op.getGpuScheduleAttr();
  if (!schedule)
    return op.emitOpError(
        "has no gpu_schedule, which topt-gpu-choose-schedules writes");
  ChainedKernel kernel(op);
  int64_t threads = schedule.getThreads();
  if (threads != 1 && !isPowerWithin(threads, kWarpSize, kBlockSize))
    return op.emitOpError("needs 1, 32, 64, 128 or 256 threads, but has ")
           << threads;
  if (const StageInfo &first = kernel.stages[0];
      isCooperative(first.getOp()) &&
      (first.getShape().empty() || threads < kWarpSize ||
       (hasBarrier(first.getOp()) && threads != first.getShape().back())))
    return op.emitOpError("needs whole warps for its procedure, and with a "
                          "barrier as many threads as its last loop counts");
  ArrayRef<int64_t> tile = schedule.getTile();
  if (!llvm::equal(tile, kernel.tiledLoops,
                   [](int64_t size, const Size &extent) {
                     return size >= 1 && size <= extent.getConstant().value_or(
                                                     kBlockSize * kBlockSize);
                   }))
    return op.emitOpError("needs a tile within the loops ")
           << listSizes(kernel.tiledLoops);
  if (schedule.getChains().size() != kernel.chains.size())
    return op.emitOpError("needs a schedule for each of its ")
           << kernel.chains.size() << " chains";
  bool hasAttention =
      llvm::any_of(schedule.getChains(), llvm::IsaPred<GpuAttentionAttr>);
  std::optional<Attention> attention =
      hasAttention ? Attention::find(kernel) : std::nullopt;
  if (hasAttention && (!attention || threads != Attention::kThreads ||
                       tile != ArrayRef(attention->getTile())))
    return op.emitOpError(
        "needs scores on tensor cores, 128 threads and a tile "
        "of 64 rows for gpu_attention");
  for (auto [chain, plan] : llvm::zip(kernel.chains, schedule.getChains())) {
    Site site = getSite(kernel, chain, tile, threads, /*ownsGrid=*/false);
    const char *lack = "to be a map, a transposition, a reduction or a product";
    visitPlan(plan, [&](auto typed) { lack = findLack(typed, site); });
    if (auto own = dyn_cast<GpuAttentionAttr>(plan);
        attention && attention->takes(chain))
      lack = own && isPowerWithin(own.getWindow(), 32, 128)
                 ? nullptr
                 : "to be gpu_attention, with a window of 32, 64 or 128";
    if (lack)
      return chain.getLeader().getOp()->emitOpError("cannot obey ")
             << plan << ", which needs " << lack;
  }
  return success();
}

static void explainSchedule(KernelOp kernel, GpuScheduleAttr schedule) {
  if (!schedule.getTile().empty())
    explainKernel(kernel, "tile: {0}", formatSizes(schedule.getTile()));
  for (auto [number, plan] : llvm::enumerate(schedule.getChains()))
    explainKernel(kernel, "chain {0}: {1}", number,
                  StringRef(llvm::to_string(plan)).split("gpu_").second);
}

namespace {
struct ChooseGpuSchedules
    : topt::impl::ChooseGpuSchedulesBase<ChooseGpuSchedules> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    // By kernel, threads, and whether it owns the grid. Threads are all counted
    // first, since a schedule would fix those of its kernel.
    llvm::MapVector<std::tuple<KernelOp, int64_t, unsigned>,
                    SmallVector<kernel::LaunchOp>>
        launches;
    for (Operation &host : *getOperation().getBody()) {
      auto sequence = dyn_cast<SequenceOp>(host);
      int64_t shared = sequence ? countThreads(sequence, symbols) : 0;
      host.walk([&](kernel::LaunchOp launch) {
        auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
        if (!kernel)
          return;
        if (GpuScheduleAttr given = kernel.getGpuScheduleAttr()) {
          if (wantsRemarks(&getContext()))
            explainSchedule(kernel, given);
          return;
        }
        int64_t threads =
            sequence ? shared : countOwnThreads(kernel, /*ownsGrid=*/true);
        launches[{kernel, threads, !sequence || sequence.getPrologue()}]
            .push_back(launch);
        if (sequence)
          explainKernel(kernel, "part of the one launch {0}; threads: {1}",
                        sequence.getName(), threads);
      });
    }
    for (auto &[key, its] : launches) {
      auto [kernel, threads, ownsGrid] = key;
      GpuScheduleAttr schedule =
          chooseSchedule(kernel, threads, ownsGrid, optimize);
      if (wantsRemarks(&getContext()))
        explainSchedule(kernel, schedule);
      if (kernel.getGpuScheduleAttr())
        symbols.insert(kernel = kernel.clone());
      kernel.setGpuScheduleAttr(schedule);
      for (kernel::LaunchOp launch : its)
        launch.setKernel(kernel.getName());
    }
  }
};
} // namespace
