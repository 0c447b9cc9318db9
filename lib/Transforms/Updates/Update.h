//===- Update.h - An op that changes windows of a tensor ------------------===//

#ifndef TENSOROPT_TRANSFORMS_UPDATES_UPDATE_H
#define TENSOROPT_TRANSFORMS_UPDATES_UPDATE_H

#include "Dialect/Topt/Canonical/Rules.h"

namespace mlir::topt {

/// A `dynamic_update_slice`, or a `scatter` of one input that writes each
/// window whole or not at all. Its sizes are known.
class Update {
public:
  static std::optional<Update> of(Operation *op);
  static std::optional<Update> of(Value result) {
    return of(result.getDefiningOp());
  }

  Operation *getOp() const { return op; }
  Value getBase() const { return op->getOperand(0); }
  Value getResult() const { return op->getResult(0); }
  /// What goes into the windows.
  Value getValues() const;

  /// Whether the values take the place of the old ones, or are added to them.
  /// A scatter may do neither.
  bool replaces() const;
  bool adds() const;

  // These take any tensor with the shape of the base.

  /// The windows of `tensor`, shaped like the values. One that a scatter drops
  /// holds elements from elsewhere, and `write` drops it again.
  Value read(GraphBuilder &b, Value tensor) const;
  Value write(GraphBuilder &b, Value tensor, Value values) const;
  /// As `write`, but combines the values as the op does.
  Value repeat(GraphBuilder &b, Value tensor, Value values) const;

private:
  explicit Update(Operation *op) : op(op) {}

  Operation *op;
};

/// Whether `tensor` is in memory anyway, where a later op may update it: an
/// argument, a carry, or the result of an update, a loop or a branch.
bool isState(Value tensor);

/// Whether a few passes over `touched` elements beat one over all of `tensor`.
bool isSmallPart(int64_t touched, Value tensor);

/// Whether the user would have the memory of the tensor for its result.
bool takesMemory(OpOperand &use);

/// The element whose addition to `tensor` changes nothing: -0 for floats.
Attribute getNeutralTerm(Value tensor);

/// Whether `op` leaves its operand whole, as one window of the result.
bool onlySurrounds(PadOp op);

/// An `i64` scalar.
Value makeIndex(GraphBuilder &b, int64_t index);

/// `ifZero` if the `i32` scalar `flag` is 0, and else what `otherwise` makes.
Value branchOn(GraphBuilder &b, Value flag, Value ifZero,
               function_ref<Value()> otherwise);

/// The operand that `region`, of a loop or a branch, yields at `position`.
inline OpOperand &getYieldedUse(Region &region, unsigned position) {
  return region.front().getTerminator()->getOpOperand(position);
}

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_UPDATES_UPDATE_H
