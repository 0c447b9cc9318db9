//===- BufferAssignment.h - Merges buffers, and places them in an arena ---===//

#ifndef TENSOROPT_KERNELS_BUFFERASSIGNMENT_H
#define TENSOROPT_KERNELS_BUFFERASSIGNMENT_H

#include "Kernels/Lifetimes.h"

#include "llvm/ADT/IntEqClasses.h"

namespace mlir::topt {

/// Every buffer that it gives is the one that stands for all merged with it.
class BufferAssignment {
public:
  explicit BufferAssignment(Lifetimes lifetimes);

  BufferId getBufferOf(Value tensor) const {
    return merged.findLeader(traced.bufferOf.at(tensor));
  }
  const Buffer &getBuffer(BufferId buffer) const {
    return traced.buffers[buffer];
  }
  /// The copies that could not be avoided, in order.
  ArrayRef<BufferCopy> getCopies() const { return traced.copies; }

  /// For a buffer that is no argument, constant or result.
  int64_t getOffset(BufferId buffer) const { return offsets.at(buffer); }
  /// None if the arena is larger than an address space.
  std::optional<int64_t> getArenaBytes() const { return arenaBytes; }

private:
  void tryToMerge(BufferId first, BufferId second);
  void placeInArena();

  Lifetimes traced;
  llvm::IntEqClasses merged;
  DenseMap<BufferId, int64_t> offsets;
  std::optional<int64_t> arenaBytes;
};

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_BUFFERASSIGNMENT_H
