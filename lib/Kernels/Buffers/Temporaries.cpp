//===- Temporaries.cpp - What the stages of a kernel pass each other ------===//

#include "Kernels/Buffers/Temporaries.h"

#include "Kernels/Buffers/Storage.h"

using namespace mlir;
using namespace mlir::topt;

Temporaries::Temporaries(KernelOp kernel, ArrayRef<StageInfo> stages) {
  DenseMap<Value, const StageInfo *> lastReader;
  for (const StageInfo &stage : stages)
    for (const Access &access : stage.getAccesses())
      lastReader[access.source] = &stage;

  SmallVector<Value> holders;
  for (const StageInfo &stage : stages) {
    auto isFreeFor = [&](Value holder, Value result) {
      const StageInfo *reader = lastReader.lookup(holder);
      if (reader != &stage)
        return reader < &stage && holder.getDefiningOp() != stage.getOp();
      return !cast<kernel::StageOp>(stage.getOp()).isReduction() &&
             getElementTypeOrSelf(holder) == getElementTypeOrSelf(result) &&
             llvm::all_of(stage.getAccesses(), [&](const Access &access) {
               return access.source != holder || stage.isInPlace(access);
             });
    };
    for (Value result : stage.getOp()->getResults()) {
      if (llvm::is_contained(kernel.getReturned(), result))
        continue;
      MemRefType type =
          getBufferType(multiplyAll(stage.getParallelExtents().drop_front(
                            kernel.getSharedLoops())),
                        getElementTypeOrSelf(result));
      unsigned slot = 0;
      while (slot < slots.size() &&
             !(slots[slot] == type && isFreeFor(holders[slot], result)))
        ++slot;
      if (slot == slots.size()) {
        slots.push_back(type);
        holders.emplace_back();
      }
      holders[slot] = result;
      slotOf[result] = slot;
    }
  }
}

Size Temporaries::getBytes() const {
  Size bytes = 0;
  for (MemRefType slot : slots)
    bytes += countBytes(slot);
  return bytes;
}

std::optional<unsigned> Temporaries::getSlotOf(Value result) const {
  auto found = slotOf.find(result);
  return found == slotOf.end() ? std::nullopt : std::optional(found->second);
}
