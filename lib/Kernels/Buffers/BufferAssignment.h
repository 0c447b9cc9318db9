//===- BufferAssignment.h - Merges buffers, and places them in an arena ---===//

#ifndef TENSOROPT_KERNELS_BUFFERS_BUFFERASSIGNMENT_H
#define TENSOROPT_KERNELS_BUFFERS_BUFFERASSIGNMENT_H

#include "Kernels/Buffers/Lifetimes.h"
#include "Support/Size.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::topt {

/// Every buffer that it gives is the one that stands for all merged with it.
class BufferAssignment {
public:
  BufferAssignment(Lifetimes lifetimes, bool borrowsResults);

  BufferId getBufferOf(Value tensor) const {
    return merged.findLeader(traced.bufferOf.at(tensor));
  }
  const Buffer &getBuffer(BufferId buffer) const {
    return traced.buffers[buffer];
  }
  /// The copies that could not be avoided, in order.
  ArrayRef<BufferCopy> getCopies() const { return traced.copies; }

  /// For each result that lies in a donated argument, that argument.
  llvm::MapVector<unsigned, unsigned> getDonors() const;

  /// The result, not yet written, at whose start a temporary lies.
  std::optional<BufferId> getLender(BufferId buffer) const {
    auto found = lenders.find(buffer);
    return found == lenders.end() ? std::nullopt : std::optional(found->second);
  }
  /// For any other temporary.
  Size getOffset(BufferId buffer) const { return offsets.at(buffer); }
  /// None if the arena is larger than an address space.
  std::optional<Size> getArenaBytes() const { return arenaBytes; }

private:
  bool tryToMerge(BufferId first, BufferId second);
  void placeResultsInDonors();
  /// The buffers that are no argument, constant or result, and have no lender.
  std::vector<BufferId> getHomeless() const;
  void borrowResults();
  void placeInArena();

  Lifetimes traced;
  llvm::IntEqClasses merged;
  DenseMap<BufferId, BufferId> lenders;
  DenseMap<BufferId, Size> offsets;
  std::optional<Size> arenaBytes;
};

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_BUFFERS_BUFFERASSIGNMENT_H
