//===- KernelSchedule.cpp - One kernel as a block for each tile -----------===//

#include "Kernels/Buffers/Storage.h"
#include "Target/GPU/Costs.h"
#include "Target/GPU/Schedule/Arena.h"
#include "Target/GPU/Schedule/Attention.h"

namespace mlir::topt::simt {

/// The part of `chain` that belongs to `tile`.
static void emitChain(BlockEmitter &b, const Chain &chain, Attribute plan,
                      const Box &tile) {
  if (llvm::is_contained(chain.getLeader().getShape(), 0))
    return;
  Box box = Box::of(chain.getLeader(), tile);
  auto emitWhole = [&] {
    BlockEmitter::Scope scope(b);
    b.point = box.getOrigin();
    b.setLoc(chain.getLeader().getOp()->getLoc());
    visitPlan(plan, [&](auto typed) { emitBox(b, typed, chain, box); });
  };
  if (!chain.hasWindows(tile))
    return emitWhole();

  size_t loop = chain.getLeader().getShape().size() - 1;
  Point first = box.getOrigin(), last = first;
  for (size_t outer : llvm::seq(loop))
    last[outer] += box.spans[outer].size - 1;
  Steps windows =
      getNeededSteps(b, *chain.getOnlyStored(), box.select(loopBit(loop)),
                     Chain::kWindow, first, last);
  b.loopIndex(windows.begin, windows.end, windows.count,
              [&](const IndexExpr &window) {
                box.spans[loop].begin = window * Chain::kWindow;
                box.spans[loop].size = Chain::kWindow;
                b.repeatable(emitWhole);
              });
}

static void emitTiles(BlockEmitter &b, const ChainedKernel &kernel,
                      kernel::GpuScheduleAttr schedule) {
  ArrayRef<int64_t> sizes = schedule.getTile();
  Extents counts;
  for (auto [extent, size] : llvm::zip_equal(kernel.tiledLoops, sizes))
    counts.push_back(extent.ceilDiv(size));
  int64_t points = ShapedType::getNumElements(sizes);

  auto emitTile = [&](const IndexExpr &number) {
    BlockEmitter::Scope scope(b);
    Box tile = kernel.getTile(sizes, b.split(number, counts));
    // A reduction joins its warps in what is left.
    int64_t room = llvm::any_of(kernel.stages, isTiledProduct)
                       ? kSharedBytesBesideProduct
                       : kMostSharedBytes - 4096;
    DenseMap<unsigned, Placement> slots;
    for (unsigned slot : kernel.slots) {
      MemRefType type = kernel.temporaries.getSlots()[slot];
      type = getMemRefType(countElements(type) * points, type.getElementType());
      bool fits = !hasOpenSize(type) && getByteSize(type) <= room;
      room -= fits ? getByteSize(type) : 0;
      slots[slot] = b.borrow(type, fits);
    }
    for (auto [position, chain] : llvm::enumerate(kernel.chains)) {
      if (position != 0)
        b.barrier();
      for (const StageInfo &stage : chain.getStages())
        for (Value result : stage.getOp()->getResults())
          if (auto slot = kernel.temporaries.getSlotOf(result);
              slot && chain.isStored(result))
            b.placeTile(result, slots[*slot], stage, tile.getOrigin(),
                        toExtents(sizes));
      emitChain(b, chain, schedule.getChains()[position], tile);
    }
  };
  int64_t bytes = kernel.bytes.getUsual() * points;
  b.forPieces(multiplyAll(counts), emitTile,
              kernel.bytes.isOpen() || bytes > kSharedBytesBesideProduct ? bytes
                                                                         : 0);
}

static void emitAttention(BlockEmitter &b, const ChainedKernel &kernel,
                          const Attention &attention,
                          kernel::GpuScheduleAttr schedule) {
  SmallVector<int64_t> sizes = attention.getTile();
  Extents counts;
  for (auto [extent, size] : llvm::zip_equal(kernel.tiledLoops, sizes))
    counts.push_back(extent.ceilDiv(size));
  int64_t room = kMostSharedBytes, arenaBytes = 0;
  for (Attribute plan : schedule.getChains())
    if (auto own = dyn_cast<GpuAttentionAttr>(plan))
      room = std::min(room, kMostSharedBytes -
                                attention.countTileBytes(own.getWindow()));
  // A pass reads what came before it again, so no result takes another's slot.
  struct Kept {
    const StageInfo *stage;
    Value result;
    MemRefType type;
    bool isShared;
  };
  SmallVector<Kept> kept;
  for (const Chain &chain : kernel.chains)
    for (const StageInfo &stage : chain.getStages())
      for (Value result : stage.getOp()->getResults()) {
        std::optional<unsigned> slot = kernel.temporaries.getSlotOf(result);
        if (!slot || !chain.isStored(result) || attention.isRecomputed(chain))
          continue;
        MemRefType type = kernel.temporaries.getSlots()[*slot];
        type = getMemRefType(countElements(type) * Attention::kRows,
                             type.getElementType());
        kept.push_back({&stage, result, type, getByteSize(type) <= room});
        room -= kept.back().isShared ? getByteSize(type) : 0;
        arenaBytes += kept.back().isShared ? 0 : getByteSize(type);
      }

  auto emitTile = [&](const IndexExpr &number) {
    BlockEmitter::Scope scope(b);
    Point place = b.split(number, counts);
    // Under a causal mask the last rows take longest, so they start first.
    if (attention.isUneven()) {
      Extents rowsFirst = counts;
      std::rotate(rowsFirst.begin(), rowsFirst.end() - 1, rowsFirst.end());
      place = b.split(number, rowsFirst);
      std::rotate(place.begin(), place.begin() + 1, place.end());
      place.back() =
          b.pin(place.back() * -1 + counts.back() - 1, counts.back());
    }
    Box tile = kernel.getTile(sizes, place);
    for (const Kept &own : kept)
      b.placeTile(own.result, b.borrow(own.type, own.isShared), *own.stage,
                  tile.getOrigin(), toExtents(sizes));
    for (auto [chain, plan] : llvm::zip(kernel.chains, schedule.getChains())) {
      if (attention.isRecomputed(chain))
        continue;
      if (attention.isPass(chain))
        attention.emitPass(b, cast<GpuAttentionAttr>(plan), chain, tile);
      else
        emitChain(b, chain, plan, tile);
      b.barrier();
    }
  };
  b.forPieces(multiplyAll(counts), emitTile, arenaBytes);
}

/// Binds the arguments and results of `copy` to `operands`.
static void bind(BlockEmitter &b, KernelOp copy, ArrayRef<Operand> operands) {
  SmallVector<Value> values(copy.getArguments());
  llvm::append_range(values, copy.getReturned());
  for (auto [value, operand] : llvm::zip_equal(values, operands)) {
    if (!operand.scalar)
      b.place(value, operand.placement);
    else
      value.replaceAllUsesWith(b.scalars[value] = operand.scalar);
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
}

void emitStages(BlockEmitter &b, KernelOp original,
                ArrayRef<Operand> operands) {
  KernelOp copy = b.copyOf(original);
  // Before any scalar is known, so that the chains are those of the schedule.
  ChainedKernel kernel(copy);
  kernel::GpuScheduleAttr schedule = copy.getGpuScheduleAttr();
  std::optional<Attention> attention;
  if (llvm::any_of(schedule.getChains(), llvm::IsaPred<GpuAttentionAttr>))
    attention = Attention::find(kernel);
  bind(b, copy, operands);
  if (attention)
    return emitAttention(b, kernel, *attention, schedule);
  if (kernel.chains.size() == 1)
    return emitChain(b, kernel.chains[0], schedule.getChains()[0], {});
  emitTiles(b, kernel, schedule);
}

Launch emitKernel(KernelOp kernel, Operation *end) {
  BlockEmitter b(end, kernel.getGpuScheduleAttr().getThreads(),
                 /*ownsGrid=*/true);
  SmallVector<Operand, 4> operands;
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
  emitStages(b, kernel, operands);
  return b.finish();
}

} // namespace mlir::topt::simt
