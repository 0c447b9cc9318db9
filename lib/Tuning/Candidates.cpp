//===- Candidates.cpp - The schedules that a search tries for one kernel --===//
//
// A change need not suit the kernel: the passes that obey schedules say which
// do. But none may loosen what docs/numerics.md promises of a sum.
//
//===----------------------------------------------------------------------===//

#include "Tuning/Candidates.h"

#include "Kernels/Analysis/StageInfo.h"
#include "Target/CPU/Passes.h"

#include <random>

namespace mlir::topt {

using kernel::MapScheduleAttr;
using kernel::ProductScheduleAttr;
using kernel::ReductionScheduleAttr;
using kernel::ScheduleAttr;

namespace {

using Sizes = SmallVector<int64_t>;

struct TileFields {
  Sizes pieces, granules;
  int64_t tilesPerTask;
  SmallVector<Attribute> stages;
};

/// Lists the schedules that are one change away from `start`.
class Neighbours {
public:
  Neighbours(kernel::KernelOp kernel, ScheduleAttr start, const CpuModel &model)
      : b(kernel), start(start), model(model),
        loops(getUsual(kernel.getCutLoops(start.getSplitsTerms()))) {
    varyTiles();
    for (auto [op, own] : llvm::zip(kernel.getStages(), start.getStages())) {
      StageInfo stage(op);
      TypeSwitch<Attribute>(own)
          .Case<MapScheduleAttr, ReductionScheduleAttr, ProductScheduleAttr>(
              [&](auto typed) { vary(stage, typed); });
      ++position;
    }
  }

  std::vector<ScheduleAttr> found;

private:
  /// The larger and the smaller neighbour of `size`, from 1 to `most`.
  static Sizes getSteps(int64_t size, int64_t most) {
    Sizes steps;
    if (size == ScheduleAttr::kAtCall)
      return steps;
    if (size < most)
      steps.push_back(std::min(2 * size, most));
    if (size > 1)
      steps.push_back(llvm::divideCeilSigned(std::min(size, most), 2));
    return steps;
  }

  DenseI64ArrayAttr wrap(ArrayRef<int64_t> sizes) {
    return b.getDenseI64ArrayAttr(sizes);
  }
  DenseI64ArrayAttr with(ArrayRef<int64_t> sizes, size_t index, int64_t size) {
    Sizes changed(sizes);
    changed[index] = size;
    return wrap(changed);
  }

  void add(function_ref<void(TileFields &)> change) {
    TileFields fields{Sizes(start.getPieces().asArrayRef()),
                      Sizes(start.getGranules().asArrayRef()),
                      start.getTilesPerTask(),
                      llvm::to_vector(start.getStages())};
    change(fields);
    for (auto [count, granule, extent] :
         llvm::zip(fields.pieces, fields.granules, loops))
      count = std::min(count, llvm::divideCeilSigned(extent, granule));
    found.push_back(b.getAttr<ScheduleAttr>(
        wrap(fields.pieces), wrap(fields.granules), fields.tilesPerTask,
        start.getSplitsTerms(), b.getArrayAttr(fields.stages),
        start.getLeastSizes(), start.getTileBytes(),
        fields.tilesPerTask == 1 ? start.getHalvings() : wrap({})));
  }
  void addStage(Attribute stage) {
    add([&](TileFields &fields) { fields.stages[position] = stage; });
  }

  void varyTiles() {
    constexpr int64_t kWholeVectors = 16;
    for (size_t loop : llvm::seq(loops.size()))
      for (int64_t count : getSteps(start.getPieces()[loop], loops[loop]))
        for (bool keepsStages : {false, true})
          add([&](TileFields &fields) {
            int64_t size = llvm::divideCeilSigned(loops[loop], count);
            if (size < fields.granules[loop])
              fields.granules[loop] = size > kWholeVectors
                                          ? llvm::alignTo(size, kWholeVectors)
                                          : size;
            fields.pieces[loop] = count;
            if (!keepsStages)
              fields.stages.clear();
          });
    for (int64_t count :
         getSteps(start.getTilesPerTask(),
                  ShapedType::getNumElements(start.getPieces())))
      add([&](TileFields &fields) { fields.tilesPerTask = count; });
  }

  /// Gives `visit` other loops and numbers of lanes.
  void varyLanes(const StageInfo &stage, std::optional<unsigned> laneLoop,
                 int64_t lanes, function_ref<void(unsigned, int64_t)> visit) {
    constexpr int64_t kMostVectors = 8;
    int64_t vector = model.getLanes(stage.getWidestBits());
    if (laneLoop)
      for (int64_t count : getSteps(lanes, kMostVectors * vector))
        if (count >= vector)
          visit(*laneLoop, count);
    for (auto [loop, extent] : llvm::enumerate(stage.getLoops()))
      if (laneLoop != loop && extent > 1)
        visit(loop, std::max(lanes, vector));
  }

  void vary(const StageInfo &stage, MapScheduleAttr map) {
    varyLanes(stage, map.getLaneLoop(), map.getLanes(),
              [&](unsigned loop, int64_t lanes) {
                bool stays = map.getLaneLoop() == loop;
                addStage(b.getAttr<MapScheduleAttr>(
                    loop, lanes, stays ? map.getTransposedLoop() : std::nullopt,
                    stays ? map.getBorders() : wrap({}), map.getSkipBlocks()));
              });
    if (map.getTransposedLoop() || !map.getBorders().empty())
      addStage(b.getAttr<MapScheduleAttr>(map.getLaneLoop(), map.getLanes(),
                                          std::nullopt, wrap({}),
                                          map.getSkipBlocks()));
  }

  void vary(const StageInfo &stage, ReductionScheduleAttr sum) {
    constexpr int64_t kMostSideBySide = 16, kMostStreamedRows = 32;
    std::optional<unsigned> laneLoop = sum.getLaneLoop();
    auto addSum = [&](std::optional<unsigned> loop, int64_t lanes,
                      DenseI64ArrayAttr sideBySide, bool outermost,
                      int64_t rows) {
      addStage(b.getAttr<ReductionScheduleAttr>(
          loop, lanes, sideBySide, outermost, rows, sum.getSkipBlocks(),
          sum.getPrefetchesRows()));
    };
    varyLanes(stage, laneLoop, sum.getLanes(),
              [&](unsigned loop, int64_t lanes) {
                if (laneLoop != loop)
                  return addSum(loop, lanes, wrap({}), false, 0);
                addSum(loop, lanes, sum.getSideBySide(),
                       sum.getLanesOutermost(), sum.getStreamedRows());
              });
    // Fewer rows at a time would round more often.
    if (int64_t rows = sum.getStreamedRows())
      for (int64_t count : {int64_t{0}, std::min(2 * rows, kMostStreamedRows)})
        addSum(laneLoop, sum.getLanes(), wrap({}), false, count);

    ArrayRef<int64_t> shape = stage.getShape();
    if (!laneLoop || *laneLoop < shape.size())
      return;
    Sizes sideBySide(sum.getSideBySide().asArrayRef());
    sideBySide.resize(shape.size(), 1);
    for (auto [loop, extent] : llvm::enumerate(shape))
      for (int64_t count :
           getSteps(sideBySide[loop], std::min(extent, kMostSideBySide)))
        addSum(laneLoop, sum.getLanes(), with(sideBySide, loop, count),
               sum.getLanesOutermost(), 0);
    if (stage.getReduced().size() > 1)
      addSum(laneLoop, sum.getLanes(), sum.getSideBySide(),
             !sum.getLanesOutermost(), 0);
  }

  void varyRegisters(const StageInfo &stage, ProductScheduleAttr product) {
    constexpr int64_t kMostVectors = 4, kMostRows = 14;
    int64_t lanes = model.getLanes(stage.getWidestBits());
    ArrayRef<int64_t> old = product.getRegisters(), block = product.getBlock();
    for (int64_t vectors = 1; vectors <= kMostVectors; ++vectors) {
      // Beside the sums: a row of one operand, and an element of the other.
      int64_t most =
          std::min((model.vectorRegisters - 1) / vectors - 1, kMostRows);
      for (int64_t rows : {most, int64_t(llvm::bit_floor<uint64_t>(most))}) {
        int64_t registers[] = {rows, vectors * lanes};
        auto scale = [&](size_t side) {
          return block[side] == old[side]
                     ? registers[side]
                     : int64_t(llvm::alignTo(block[side], registers[side]));
        };
        add([&](TileFields &fields) {
          fields.stages[position] = b.getAttr<ProductScheduleAttr>(
              wrap(registers), wrap({scale(0), scale(1)}), product.getDepth(),
              product.getPacksRows(), product.getPacksColumns(),
              product.getPrefetchesRows(), product.getCopyLanes(),
              product.getSkipBlocks(), product.getPrefetchesColumns());
          // Cuts that fell between register tiles still do.
          for (auto [loop, granule] : llvm::enumerate(fields.granules)) {
            size_t side = stage.getProduct()->columns & loopBit(loop) ? 1 : 0;
            if (!start.getSplitsTerms() && granule == old[side])
              granule = registers[side];
          }
        });
      }
    }
  }

  void vary(const StageInfo &stage, ProductScheduleAttr product) {
    constexpr int64_t kMostTerms = 1024, kMostRegisterTiles = 128;
    varyRegisters(stage, product);
    auto addProduct = [&](DenseI64ArrayAttr block, DenseI64ArrayAttr depth,
                          int flipped = -1) {
      addStage(b.getAttr<ProductScheduleAttr>(
          product.getRegisters(), block, depth,
          product.getPacksRows() != (flipped == 0),
          product.getPacksColumns() != (flipped == 1),
          product.getPrefetchesRows() != (flipped == 2), product.getCopyLanes(),
          product.getSkipBlocks(),
          product.getPrefetchesColumns() != (flipped == 3)));
    };
    DenseI64ArrayAttr block = product.getBlock(), depth = product.getDepth();
    for (int flipped : {0, 1, 2, 3})
      addProduct(block, depth, flipped);
    for (size_t side : {0, 1}) {
      int64_t unit = product.getRegisters()[side];
      for (int64_t count : getSteps(block[side] / unit, kMostRegisterTiles))
        addProduct(with(block, side, count * unit), depth);
    }
    if (stage.sumsInOrder())
      return;
    for (auto [loop, extent] : llvm::enumerate(stage.getReduced()))
      for (int64_t terms : getSteps(depth[loop], extent))
        if (DenseI64ArrayAttr changed = with(depth, loop, terms);
            ShapedType::getNumElements(changed) <= kMostTerms)
          addProduct(block, changed);
  }

  Builder b;
  ScheduleAttr start;
  const CpuModel &model;
  Sizes loops;
  /// Of the stage that is being varied.
  size_t position = 0;
};

} // namespace

Candidates::Candidates(kernel::KernelOp kernel, const CpuModel &model)
    : kernel(kernel), model(model) {
  setBest(kernel.getScheduleAttr());
}

void Candidates::setBest(ScheduleAttr schedule) {
  best = schedule;
  seen.insert(schedule);
  std::vector<ScheduleAttr> found = Neighbours(kernel, best, model).found;
  // So that a short search tries changes of every kind.
  llvm::shuffle(found.begin(), found.end(), std::minstd_rand(seen.size()));
  waiting.assign(found.begin(), found.end());
}

ScheduleAttr Candidates::complete(ScheduleAttr schedule) {
  ScopedDiagnosticHandler silence(kernel.getContext(), [](Diagnostic &) {});
  if (failed(schedule.verifyOn(kernel)))
    return nullptr;
  OwningOpRef<ModuleOp> alone = ModuleOp::create(kernel.getLoc());
  kernel::KernelOp copy = kernel.clone();
  copy.setScheduleAttr(schedule);
  alone->push_back(copy);
  auto run = [&](std::unique_ptr<Pass> pass) {
    PassManager pm(kernel.getContext());
    pm.enableVerifier(false);
    pm.addPass(std::move(pass));
    return succeeded(pm.run(*alone));
  };
  if (!run(createCpuChooseSchedules({model.vectors})))
    return nullptr;
  schedule = copy.getScheduleAttr();
  return run(createCpuScheduleKernels({model.vectors})) ? schedule : nullptr;
}

ScheduleAttr Candidates::next() {
  while (!waiting.empty()) {
    ScheduleAttr proposed = waiting.front();
    waiting.pop_front();
    if (!seen.insert(proposed).second)
      continue;
    ScheduleAttr whole = complete(proposed);
    if (whole && (whole == proposed || seen.insert(whole).second))
      return whole;
  }
  return nullptr;
}

} // namespace mlir::topt
