//===- Sizes.h - What lowerings share about open sizes --------------------===//

#ifndef TENSOROPT_CONVERSION_SIZES_H
#define TENSOROPT_CONVERSION_SIZES_H

#include "Conversion/Lowering.h"

namespace mlir::topt {

/// Lasts for one conversion of a module.
struct SizeFacts {
  /// Studies the ops in `root`, before any has been lowered.
  explicit SizeFacts(Operation *root);

  /// For each broadcast or reshape with a `?`: the forms of its operand's sizes
  /// and of its result's, as `SizeForms` gives them.
  DenseMap<Operation *, std::array<SmallVector<AffineExpr>, 2>> forms;
  /// What each scalar from `holdSizeArithmetic` holds.
  DenseMap<Value, Value> arithmetic;
  /// The sizes of a function's arguments, each measured once at its start.
  DenseMap<Dimension, Value> measured;
  /// The comparisons that have been required in a block.
  DenseSet<std::tuple<Block *, Comparison, void *, void *>> required;
};

/// Whether an operand or a result of `op` has a `?`.
bool hasOpenShapes(Operation *op);

/// Lowers an op on scalars that are arithmetic on sizes, as more of that. Gives
/// null for any other op.
Value lowerSizeArithmetic(Lowering &l, Operation *op);

/// Requires of open sizes what the verifier of `op` checks for known ones,
/// except what the indexing maps of its lowering say.
void requireFittingSizes(Lowering &l, Operation *op);

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_SIZES_H
