//===- ChooseSchedules.cpp - Writes a schedule on each kernel -------------===//

#include "Kernels/Buffers/Temporaries.h"
#include "Target/CPU/Costs.h"
#include "Target/CPU/Passes.h"
#include "Target/CPU/Schedule/Schedules.h"
#include "Target/CPU/Schedule/Tiling.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUCHOOSESCHEDULES
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

namespace mlir::topt::cpu {

namespace {
/// How often a kernel runs in a call.
struct Runs {
  double least = 0, most = 0;
};

/// A stage with less work than these gets shorter code, which runs slower.
struct MinorWork {
  double forScalars, forOneRegister;
};
} // namespace

static Runs countRuns(ArrayRef<kernel::LaunchOp> launches) {
  // As good as endless, for a loop whose length is not known.
  constexpr double kEndless = 1e9;
  Runs total;
  for (kernel::LaunchOp launch : launches) {
    Runs runs{1, 1};
    for (Operation *op = launch->getParentOp(); !isa<func::FuncOp>(op);
         op = op->getParentOp()) {
      if (auto loop = dyn_cast<scf::ForOp>(op);
          loop && loop.getStaticTripCount())
        runs = {runs.least * estimateTripCount(op),
                runs.most * estimateTripCount(op)};
      else if (isa<LoopLikeOpInterface>(op))
        runs.most *= kEndless;
      else
        runs.least = 0;
    }
    total = {total.least + runs.least, total.most + runs.most};
  }
  total.most = std::max(total.most, 1.0);
  return total;
}

/// For all the runs of a stage together. The smallest stages take too little of
/// a call to repay the time that faster code takes to compile.
static MinorWork findMinorWork(ArrayRef<KernelOp> kernels, Launches &launches) {
  constexpr double kScalarShare = 0.002, kOneRegisterShare = 0.02;
  // More work repays it within some dozens of calls, however long they are.
  constexpr double kMostScalarWork = CpuModel::kTaskWork / 8,
                   kMostOneRegisterWork = 4 * CpuModel::kTaskWork;
  SmallVector<double> works;
  double certain = 0;
  for (KernelOp kernel : kernels) {
    Runs runs = countRuns(launches[kernel.getNameAttr()]);
    for (const StageInfo &stage : analyzeStages(kernel)) {
      works.push_back(runs.most * getWork(stage));
      // The work of a sort, say, may be far less than it seems.
      certain +=
          stage.hasLoops() || stage.isOpen() ? 0 : runs.least * getWork(stage);
    }
  }
  llvm::sort(works);
  auto findLimit = [&](double allowance) {
    for (double work : works) {
      allowance -= work;
      // A little less, so that rounding does not decide for this stage itself.
      if (allowance < 0)
        return 0.99 * work;
    }
    return 0.0;
  };
  return {
      findLimit(std::min(kScalarShare * certain, kMostScalarWork)),
      findLimit(std::min(kOneRegisterShare * certain, kMostOneRegisterWork))};
}

static int64_t limitLanes(const StageInfo &stage, const MinorWork &minor,
                          const CpuModel &target) {
  double work = stage.isOpen() ? HUGE_VAL : getWork(stage);
  return work < minor.forScalars       ? 1
         : work < minor.forOneRegister ? target.getLanes(stage.getWidestBits())
                                       : INT64_MAX;
}

static Tiling tileTerms(const StageInfo &stage) {
  // Each piece must have many more terms than it has results to combine.
  constexpr int64_t kLeastTerms = 128;
  ArrayRef<int64_t> reduced = stage.getReduced();
  int64_t terms = ShapedType::getNumElements(reduced);
  int64_t wanted = std::min<int64_t>(
      countTasks(getWork(stage)),
      llvm::bit_floor<uint64_t>(std::max<int64_t>(terms / kLeastTerms, 1)));
  if (stage.getProduct())
    wanted = std::min<int64_t>(wanted, 8);
  auto cut = [&](int64_t pieces) {
    return Tiling::uniform(
        reduced, fitTile(reduced, llvm::divideCeilSigned(terms, pieces),
                         getTermGranules(stage)));
  };
  // One of two threads would wait for a quarter of the time.
  Tiling tiling = cut(wanted);
  return tiling.countTiles() == 3 ? cut(2 * wanted) : tiling;
}

static kernel::ScheduleAttr chooseTiles(KernelOp kernel,
                                        ArrayRef<StageInfo> stages,
                                        const CpuModel &target) {
  bool splitsTerms = stages.size() == 1 && isLongReduction(stages[0]);
  Extents loops = kernel.getCutLoops(splitsTerms);
  bool hasOpenWork = llvm::any_of(stages, std::mem_fn(&StageInfo::isOpen));
  // If a call cannot cut any loop further, it needs tiles to share out.
  constexpr int64_t kSpareTasks = 32;
  Tiling tiling =
      splitsTerms
          ? tileTerms(stages[0])
          : chooseTiling(stages, getUsual(loops),
                         Temporaries(kernel, stages).getBytes().getUsual(),
                         target,
                         hasOpenWork && !isOpen(loops) ? kSpareTasks : 1);
  if (hasOpenWork)
    return leaveToCall(kernel, stages, tiling, splitsTerms, target);
  if (kernel.hasOpenSizes())
    tiling.halvings.clear();
  Builder b(kernel);
  return b.getAttr<kernel::ScheduleAttr>(
      b.getDenseI64ArrayAttr(tiling.getCounts()),
      b.getDenseI64ArrayAttr(
          llvm::map_to_vector(tiling.cuts, std::mem_fn(&Cut::granule))),
      tiling.tilesPerTask, splitsTerms, b.getArrayAttr({}),
      b.getDenseI64ArrayAttr({}), 0, b.getDenseI64ArrayAttr(tiling.halvings));
}

/// Chooses whatever the schedule of `kernel` leaves open.
static void chooseSchedule(KernelOp kernel, const MinorWork &minor,
                           const CpuModel &target) {
  std::vector<StageInfo> stages = analyzeStages(kernel);
  if (!kernel.getScheduleAttr())
    kernel.setScheduleAttr(chooseTiles(kernel, stages, target));
  kernel::ScheduleAttr tiles = kernel.getScheduleAttr();
  if (!tiles.getStages().empty())
    return;
  Builder b(kernel);
  SmallVector<Attribute> chosen;
  auto choose = [&](const StageInfo &stage, const Box &box,
                    ArrayRef<int64_t> skipBlocks) {
    StageTile tile{stage, box, target, limitLanes(stage, minor, target),
                   b.getDenseI64ArrayAttr(skipBlocks)};
    auto op = dyn_cast<kernel::StageOp>(stage.getOp());
    if (!op || !op.isReduction())
      chosen.push_back(chooseMap(tile));
    else if (Attribute product = chooseProduct(tile))
      chosen.push_back(product);
    else
      chosen.push_back(chooseReduction(tile));
  };
  visitBoxes(kernel, stages, target, choose);
  kernel.setScheduleAttr(tiles.withStages(b.getArrayAttr(chosen)));
}

namespace {
struct ChooseSchedules : topt::impl::CpuChooseSchedulesBase<ChooseSchedules> {
  using Base::Base;

  void runOnOperation() override {
    CpuModel target = CpuModel::of(vectors);
    Launches launches = findLaunches(getOperation());
    auto kernels = llvm::to_vector(getOperation().getOps<KernelOp>());
    MinorWork minor = findMinorWork(kernels, launches);
    for (KernelOp kernel : kernels) {
      if (llvm::is_contained(kernel.getCutLoops(/*splitsTerms=*/false), 0))
        continue;
      double runs = countRuns(launches[kernel.getNameAttr()]).most;
      chooseSchedule(kernel,
                     {minor.forScalars / runs, minor.forOneRegister / runs},
                     target);
    }
  }
};
} // namespace

} // namespace mlir::topt::cpu
