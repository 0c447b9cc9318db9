//===- KernelSchedule.cpp - One kernel as a block for each tile -----------===//

#include "Kernels/Buffers/Storage.h"
#include "Target/GPU/Costs.h"
#include "Target/GPU/Schedule/Arena.h"
#include "Target/GPU/Schedule/Schedules.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt::simt {

/// What is left of shared memory beside the tiles of a product.
constexpr int64_t kMostTemporaryBytes = int64_t{28} * 1024;

static void emitBox(BlockEmitter &b, const Chain &chain, const Box &box,
                    bool optimize) {
  const StageInfo &leader = chain.getLeader();
  BlockEmitter::Scope scope(b);
  b.point = llvm::map_to_vector<4>(box.spans, std::mem_fn(&Span::begin));
  b.setLoc(leader.getOp()->getLoc());
  auto stage = dyn_cast<kernel::StageOp>(leader.getOp());
  if (stage && stage.isReduction()) {
    if (!optimize || failed(emitProduct(b, chain, box)))
      emitReduction(b, chain, box, optimize);
  } else if (!stage || !optimize) {
    emitInstances(b, chain, box);
  } else if (failed(emitTransposition(b, chain, box))) {
    emitMap(b, chain, box);
  }
}

/// The part of `chain` that belongs to `tile`. A block walks through the
/// windows of its last loop that hold needed results.
static void emitChain(BlockEmitter &b, const Chain &chain, const Box &tile,
                      bool optimize) {
  constexpr int64_t kWindow = 128;
  ArrayRef<int64_t> shape = chain.getLeader().getShape();
  if (llvm::is_contained(shape, 0))
    return;
  Box box = Box::of(chain.getLeader(), tile);
  const StageInfo *stage = chain.getOnlyStored();
  size_t loop = shape.size() - 1;
  auto limitsResults = [&](const Bound &bound) {
    return bound.factors[loop] != 0 &&
           llvm::all_of(llvm::drop_begin(bound.factors, shape.size()),
                        std::logical_not());
  };
  if (tile.spans.empty() || tile.spans.size() == shape.size() || !stage ||
      shape.back() <= kWindow ||
      llvm::none_of(stage->getBounds(), limitsResults))
    return emitBox(b, chain, box, optimize);

  Point first, last;
  for (const Span &span : box.spans) {
    first.push_back(span.begin);
    last.push_back(span.begin + (span.loop < loop ? span.size - 1 : 0));
  }
  Steps windows = getNeededSteps(b, *stage, box.select(loopBit(loop)), kWindow,
                                 first, last);
  b.loopIndex(windows.begin, windows.end, windows.count,
              [&](const IndexExpr &window) {
                box.spans[loop].begin = window * kWindow;
                box.spans[loop].size = kWindow;
                b.repeatable([&] { emitBox(b, chain, box, optimize); });
              });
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
          2 * size * bytes > kMostTemporaryBytes)
        return sizes;
      sizes[loop] = std::min(2 * sizes[loop], shape[loop]);
    }
  }
  return sizes;
}

/// Where the part of a result of `stage` that belongs to `tile` lies.
static Placement placeTile(Placement placement, const StageInfo &stage,
                           const Box &tile) {
  SmallVector<int64_t> global = computeSuffixProduct(stage.getShape());
  SmallVector<int64_t> local =
      computeSuffixProduct(Box::of(stage, tile).getResults(stage).getSizes());
  for (auto [span, from, to] : llvm::zip(tile.spans, global, local)) {
    placement.offset += span.begin * -to;
    placement.corrections.push_back(to - from);
  }
  return placement;
}

static Box getTile(BlockEmitter &b, ArrayRef<int64_t> shape,
                   ArrayRef<int64_t> sizes, ArrayRef<int64_t> counts,
                   const IndexExpr &number) {
  Box tile;
  for (auto [loop, index] : llvm::enumerate(b.split(number, counts)))
    tile.spans.push_back({static_cast<unsigned>(loop), index * sizes[loop],
                          sizes[loop], shape[loop]});
  return tile;
}

static void emitTiles(BlockEmitter &b, ArrayRef<int64_t> shape,
                      ArrayRef<StageInfo> stages, ArrayRef<Chain> chains,
                      const Temporaries &temporaries) {
  // The slots in use, and their bytes for one point of `shape`.
  SetVector<unsigned> used;
  int64_t bytes = 0;
  auto forEachTemporary = [&](const Chain &chain, auto visit) {
    for (const StageInfo &stage : chain.getStages())
      for (Value result : stage.getOp()->getResults())
        if (auto slot = temporaries.getSlotOf(result);
            slot && chain.isStored(result))
          visit(stage, result, *slot);
  };
  for (const Chain &chain : chains)
    forEachTemporary(chain, [&](const StageInfo &, Value, unsigned slot) {
      if (used.insert(slot))
        bytes += getByteSize(temporaries.getSlots()[slot]);
    });

  SmallVector<int64_t> sizes = chooseTile(stages, shape, bytes), counts;
  for (auto [extent, size] : llvm::zip_equal(shape, sizes))
    counts.push_back(divideUp(extent, size));
  int64_t points = ShapedType::getNumElements(sizes);

  auto emitTile = [&](const IndexExpr &number) {
    BlockEmitter::Scope scope(b);
    Box tile = getTile(b, shape, sizes, counts, number);
    int64_t room = llvm::any_of(stages, isTiledProduct)
                       ? kMostTemporaryBytes
                       : BlockEmitter::kMostSharedBytes - 4096;
    DenseMap<unsigned, Placement> slots;
    for (unsigned slot : used) {
      MemRefType type = temporaries.getSlots()[slot];
      type = type.clone(type.getNumElements() * points);
      bool fits = getByteSize(type) <= room;
      room -= fits ? getByteSize(type) : 0;
      slots[slot] = b.borrow(type, fits);
    }
    llvm::interleave(
        chains,
        [&](const Chain &chain) {
          forEachTemporary(
              chain, [&](const StageInfo &stage, Value result, unsigned slot) {
                b.place(result, placeTile(slots[slot], stage, tile));
              });
          emitChain(b, chain, tile, /*optimize=*/true);
        },
        [&] { b.barrier(); });
  };
  b.forPieces(ShapedType::getNumElements(counts), emitTile,
              bytes * points > kMostTemporaryBytes ? bytes * points : 0);
}

/// Binds the arguments and results of a copy of `kernel` to `operands`.
static KernelOp bind(BlockEmitter &b, KernelOp kernel,
                     ArrayRef<Operand> operands) {
  KernelOp copy = b.copyOf(kernel);
  SmallVector<Value> values(copy.getArguments());
  llvm::append_range(values, copy.getReturned());
  for (auto [value, operand] : llvm::zip_equal(values, operands)) {
    if (operand.scalar)
      value.replaceAllUsesWith(operand.scalar);
    else
      b.place(value, operand.placement);
  }
  for (Operation &op : llvm::make_early_inc_range(copy.front())) {
    if (auto procedure = dyn_cast<kernel::ProcedureOp>(op))
      for (auto [output, result] :
           llvm::zip(procedure.getOutputs(), procedure.getResults()))
        b.place(output, b.getPlacement(result));
    else if (op.getNumResults() == 1 &&
             !isa<TensorType>(op.getResult(0).getType()))
      op.moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  }
  return copy;
}

void emitStages(BlockEmitter &b, KernelOp original, ArrayRef<Operand> operands,
                bool optimize) {
  KernelOp kernel = bind(b, original, operands);
  std::vector<StageInfo> stages;
  for (Operation *stage : kernel.getStages())
    stages.emplace_back(stage);
  Temporaries temporaries(kernel, stages);
  std::vector<Chain> chains = Chain::form(kernel, stages, temporaries);
  if (chains.size() == 1)
    return emitChain(b, chains[0], {}, optimize);
  ArrayRef<int64_t> shape =
      stages[0].getShape().take_front(kernel.getSharedLoops());
  if (!llvm::is_contained(shape, 0))
    emitTiles(b, shape, stages, chains, temporaries);
}

int64_t countThreads(KernelOp kernel, bool ownsGrid) {
  double points = 1;
  for (Operation *op : kernel.getStages()) {
    StageInfo stage(op);
    if (isCooperative(op))
      return stage.getShape().back();
    points = std::max(points, stage.countPoints());
    // A few long instances should be spread over all the multiprocessors.
    if (ownsGrid && isa<kernel::ProcedureOp>(op) && stage.hasLoops() &&
        points < kFillingBlocks * kBlockSize)
      points = std::min<double>(points, kWarpSize);
  }
  auto threads = static_cast<int64_t>(std::min<double>(points, kBlockSize));
  return threads == 1 ? 1 : std::max(roundUpToPower(threads), kWarpSize);
}

Launch emitKernel(KernelOp kernel, Operation *end, bool optimize) {
  BlockEmitter b(end, countThreads(kernel, /*ownsGrid=*/true),
                 /*ownsGrid=*/true);
  SmallVector<Operand> operands;
  for (BlockArgument argument : end->getBlock()->getArguments()) {
    unsigned number = argument.getArgNumber();
    if (!isa<MemRefType>(argument.getType()))
      operands.push_back({argument});
    else if (number < kernel.getNumArguments() &&
             !isa<TensorType>(kernel.getArgumentTypes()[number]))
      operands.push_back(
          {loadCell(b, argument, kernel.getArgumentTypes()[number])});
    else
      operands.push_back({Value(), {argument}});
  }
  emitStages(b, kernel, operands, optimize);
  return b.finish();
}

} // namespace mlir::topt::simt
