//===- Chain.cpp - Stages that pass their results in registers ------------===//

#include "Target/GPU/Schedule/Chain.h"

#include "Kernels/Buffers/InPlace.h"
#include "Kernels/Buffers/Storage.h"

namespace mlir::topt::simt {

bool Chain::contains(Value result) const {
  return llvm::any_of(stages, [&](const StageInfo &stage) {
    return stage.getOp() == result.getDefiningOp();
  });
}

/// Whether `map` might take the memory that an earlier stage reads as `source`.
static bool mayOverwrite(KernelOp kernel, const Temporaries &temporaries,
                         const StageInfo &map, Value source) {
  Value result = map.getOp()->getResult(0);
  if (auto argument = dyn_cast<BlockArgument>(source)) {
    std::optional<unsigned> overwriting = getOverwritingResult(kernel);
    return overwriting && kernel.getReturned()[*overwriting] == result &&
           llvm::is_contained(getOverwritableArguments(kernel),
                              argument.getArgNumber());
  }
  std::optional<unsigned> slot = temporaries.getSlotOf(result);
  return slot && slot == temporaries.getSlotOf(source);
}

ChainedKernel::ChainedKernel(KernelOp kernel)
    : stages(analyzeStages(kernel)), temporaries(kernel, stages) {
  auto canFollow = [&](const StageInfo &map, const Chain &chain) {
    if (cast<kernel::StageOp>(map.getOp()).isReduction() ||
        map.getOp()->getNumResults() != 1 ||
        map.getParallelExtents() != chain.getLeader().getParallelExtents())
      return false;
    for (const Access &access : map.getAccesses())
      if (chain.contains(access.source) && !map.isInPlace(access))
        return false;
    // No barrier stands between what the chain reads and what `map` writes.
    // Several threads read for one result of a reduction.
    for (const StageInfo &stage : chain.stages)
      for (const Access &access : stage.getAccesses())
        if ((!stage.getReduced().empty() || !stage.isInPlace(access)) &&
            mayOverwrite(kernel, temporaries, map, access.source))
          return false;
    return true;
  };

  for (const StageInfo &stage : stages) {
    if (chains.empty() || !canFollow(stage, chains.back()))
      chains.emplace_back().stages = stage;
    else
      chains.back().stages = {chains.back().stages.begin(), &stage + 1};
  }
  for (Chain &chain : chains) {
    auto isOutside = [&](Operation *user) {
      Operation *reader = kernel.front().findAncestorOpInBlock(*user);
      return reader->getNumResults() == 0 ||
             !chain.contains(reader->getResult(0));
    };
    for (const StageInfo &stage : chain.stages)
      for (Value result : stage.getOp()->getResults()) {
        if (llvm::none_of(result.getUsers(), isOutside))
          continue;
        chain.stored.insert(result);
        if (auto slot = temporaries.getSlotOf(result);
            slot && slots.insert(*slot))
          bytes += countBytes(temporaries.getSlots()[*slot]);
      }
  }
  if (chains.size() > 1)
    tiledLoops = stages[0].getExtents().take_front(kernel.getSharedLoops());
}

Box ChainedKernel::getTile(ArrayRef<int64_t> sizes,
                           ArrayRef<IndexExpr> place) const {
  Box tile;
  for (auto [loop, size, index] : llvm::enumerate(sizes, place))
    tile.spans.push_back(
        {static_cast<unsigned>(loop), index * size, size, tiledLoops[loop]});
  return tile;
}

bool Chain::hasWindows(const Box &tile) const {
  ArrayRef<int64_t> shape = getLeader().getShape();
  auto limitsResults = [&](const Bound &bound) {
    return bound.factors[shape.size() - 1] != 0 &&
           llvm::all_of(llvm::drop_begin(bound.factors, shape.size()),
                        std::logical_not());
  };
  return !tile.spans.empty() && !getLeader().isOpen() &&
         tile.spans.size() < shape.size() && shape.back() > kWindow &&
         getOnlyStored() &&
         llvm::any_of(getOnlyStored()->getBounds(), limitsResults);
}

const StageInfo *Chain::getOnlyStored() const {
  return llvm::find_singleton<const StageInfo>(
      stages, [&](const StageInfo &stage, bool) {
        auto isUsed = [&](Value result) { return isStored(result); };
        return llvm::any_of(stage.getOp()->getResults(), isUsed) ? &stage
                                                                 : nullptr;
      });
}

SmallVector<Access> Chain::getAccesses() const {
  SmallVector<Access> accesses;
  for (const StageInfo &stage : stages)
    for (const Access &access : stage.getAccesses())
      if (!contains(access.source))
        accesses.push_back(access);
  return accesses;
}

size_t Chain::getOpCount() const {
  size_t count = 0;
  for (const StageInfo &stage : stages)
    count += stage.getOpCount();
  return count;
}

void Chain::complete(BlockEmitter &b, int64_t count,
                     function_ref<Scalars(int64_t)> lead) const {
  // With all loads ahead of all stores, both can be joined.
  std::vector<std::tuple<Placement, IndexExpr, Scalar>> stores;
  ArrayRef<Size> shape = getLeader().getParallelExtents();
  for (int64_t number : llvm::seq(count)) {
    Scalars elements = lead(number);
    Point point(ArrayRef(b.point).take_front(shape.size()));
    llvm::SmallDenseMap<Value, Value> known;
    for (const StageInfo &stage : stages) {
      if (&stage != &getLeader()) {
        for (const Access &access : stage.getAccesses())
          if (Value element = known.lookup(access.source))
            b.forwarded[access.op] = element;
        elements = b.evaluate(stage.getBody(), point);
      }
      for (auto [result, element] :
           llvm::zip(stage.getOp()->getResults(), elements)) {
        known[result] = element;
        if (isStored(result))
          stores.emplace_back(b.locate(result), linearize(point, shape),
                              element);
      }
    }
    b.forwarded.clear();
  }
  for (auto &[placement, position, element] : stores)
    b.store(placement, position, element);
}

} // namespace mlir::topt::simt
