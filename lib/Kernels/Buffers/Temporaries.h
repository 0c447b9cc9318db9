//===- Temporaries.h - What the stages of a kernel pass each other --------===//

#ifndef TENSOROPT_KERNELS_BUFFERS_TEMPORARIES_H
#define TENSOROPT_KERNELS_BUFFERS_TEMPORARIES_H

#include "Dialect/Kernel/KernelOps.h"
#include "Kernels/Analysis/StageInfo.h"

namespace mlir::topt {

/// Gives a slot to each result that stays inside a kernel. Results share a slot
/// when one is dead before the next is written, or is replaced in place by it.
class Temporaries {
public:
  Temporaries(KernelOp kernel, ArrayRef<StageInfo> stages);

  /// The buffer of each slot, for one point of the shared loops.
  ArrayRef<MemRefType> getSlots() const { return slots; }
  Size getBytes() const;
  std::optional<unsigned> getSlotOf(Value result) const;

private:
  SmallVector<MemRefType> slots;
  DenseMap<Value, unsigned> slotOf;
};

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_BUFFERS_TEMPORARIES_H
