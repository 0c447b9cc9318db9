//===- Buffer.h - An array that a client holds ----------------------------===//

#ifndef TENSOROPT_PJRT_BUFFER_H
#define TENSOROPT_PJRT_BUFFER_H

#include "Execution/Place.h"
#include "PJRT/Abi.h"

#include <mutex>

namespace tensor_opt::pjrt {
class Binding;
} // namespace tensor_opt::pjrt

struct PJRT_Buffer {
  PJRT_Buffer(tensor_opt::PlacedArray array, PJRT_Memory *memory,
              bool isToken = false);
  ~PJRT_Buffer() { take(); }

  llvm::ArrayRef<int64_t> getSizes() const {
    return llvm::ArrayRef(shape.sizes).drop_front(isToken);
  }

  /// A share in the elements. Throws if they have been deleted or donated.
  std::shared_ptr<void> hold();
  tensor_opt::PlacedArray holdArray() { return {place, shape, hold()}; }
  /// Deletes the buffer. Its elements last while anybody holds them.
  std::shared_ptr<void> take();
  /// The address, for somebody outside. They might change the elements until
  /// their loan ends, and without one for ever.
  void *expose(bool isPartOfLoan);
  /// Needs the lock.
  bool mayChange() const { return isExposed || !loans.empty(); }

  const tensor_opt::Place place;
  const tensor_opt::Shape shape;
  PJRT_Memory *const memory;
  const bool isToken;
  /// The elements are the caller's, so a donation must not write them.
  bool isBorrowed = false;
  /// No other buffer ever has it.
  const uint64_t serial;

  /// Guards the rest.
  std::mutex mutex;
  bool isDeleted = false, isExposed = false;
  /// How often a program has packed it.
  int packings = 0;
  /// What follows from its elements, and ends once they may change.
  std::vector<std::weak_ptr<tensor_opt::pjrt::Binding>> bindings;
  std::shared_ptr<void> elements;
  /// One for each reference from outside, such as a numpy array's.
  std::vector<std::shared_ptr<void>> loans;
};

#endif // TENSOROPT_PJRT_BUFFER_H
