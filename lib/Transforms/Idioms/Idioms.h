//===- Idioms.h - What JAX spells out in several ops ----------------------===//
//
// These only recognise, in simplified IR, and by what the ops compute. The
// rewrites that gain from them are in Structure. A scan has an op of its own,
// so `topt-form-scans` also makes that.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TRANSFORMS_IDIOMS_IDIOMS_H
#define TENSOROPT_TRANSFORMS_IDIOMS_IDIOMS_H

#include "Dialect/Structure/Profile.h"

namespace mlir::topt {

// Attention.

/// Scores: a product that goes into `x` element by element, with `row` from one
/// of its factors and `column` from the other. Looks at a fixed number of ops.
DotGeneralOp findProduct(Value x, int64_t row, int64_t column);

/// The constant by which `op` multiplies a float: 1 for a convert, and 0 if it
/// does anything else.
double getScale(Operation *op);

/// The exponentials of scores less the maximum of their row, in any order of
/// terms and at any temperature. What is taken away may also be more than that,
/// as `logsumexp` is, and may be 0 where the maximum is not finite.
struct Softmax {
  /// For each exponential, the ops that lead from the scores to it, and itself.
  SmallVector<SmallVector<Operation *>, 1> paths;
  /// A score so far below the maximum has the weight 0.
  double underflow = 0;
  /// Whether each path takes away the maximum itself.
  bool shiftsByMaximum = true;
  /// Whether the maximum serves only weights of which one NaN in a row counts
  /// for as much as a row of them.
  bool isOnlyNormalized = false;

  static std::optional<Softmax> of(ReduceOp maximum);
};

// Masks, by what their diagonals hold.

namespace structure {
/// What the diagonals of a comparison of indices, or of a constant, hold.
std::optional<Profile> recognizeComparison(CompareOp op);
std::optional<Profile> recognizeConstant(ConstantOp op);
/// For a mask that compares only the row or only the column with a constant.
std::optional<Profile> recognizeStripe(Value mask, const Band &axes);
/// For a function of the distance from a diagonal that only rises or only
/// falls, and levels off: `(i - j)**2 <= 9`, or `max(1 - abs(i - j) / 8, 0)`.
std::optional<Profile> recognizeTaper(Operation *op);
/// For single elements at constant positions, as `np.tril_indices` lists them.
std::optional<Profile> recognizeScatter(ScatterOp op);
} // namespace structure

// What follows an `lu`.

/// A gather that orders a tensor by the permutation that the pivots of an `lu`
/// stand for, or by its inverse. The lists have an entry for each dimension of
/// the pivots, which is -1 if the dimension has size 1 or is not there.
struct Reordering {
  LuOp lu;
  bool isInverse;
  Sizes inOperand, inResult;
  /// Where each dimension of the operand lies in the result.
  Sizes places;

  static std::optional<Reordering> of(GatherOp op);
};

/// A part of `slogdet` that is the same for any pivoting: the sign, the
/// logarithm, or whether the determinant is 0.
struct DeterminantPart {
  LuOp lu;
  /// Those on the way from the diagonal and the pivots, in any order.
  SmallPtrSet<Operation *, 16> ops;

  static std::optional<DeterminantPart> of(Value x);
};

/// Looks through what keeps some small indices and their order.
Value getIndexSource(Value x);

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_IDIOMS_IDIOMS_H
