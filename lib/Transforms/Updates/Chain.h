//===- Chain.h - Tensors that are updated, and not otherwise read ---------===//

#ifndef TENSOROPT_TRANSFORMS_UPDATES_CHAIN_H
#define TENSOROPT_TRANSFORMS_UPDATES_CHAIN_H

#include "Transforms/Updates/Update.h"

namespace mlir::topt {

/// The updates that lead from one tensor to another, through any loops and
/// branches. An element of the tensors on the way is read only to compute the
/// one that replaces it, so to change it can change no other value.
struct UpdateChain {
  SmallVector<Update> updates;

  /// `last` holds the end of the chain. Any op may read `first`.
  static std::optional<UpdateChain> between(Value first, OpOperand &last);
  /// The body of `loop`, if all that it does with `carry` is add to it.
  static std::optional<UpdateChain> accumulating(WhileOp loop, unsigned carry);

  /// The elements in all windows, with those in a loop counted once.
  int64_t countTouched() const;
};

/// The read of its own window, if all that `op` does is add to that.
DynamicSliceOp findAugend(DynamicUpdateSliceOp op);

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_UPDATES_CHAIN_H
