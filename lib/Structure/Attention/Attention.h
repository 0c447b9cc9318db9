//===- Attention.h - Masked scores, computed only where they count --------===//
//
// Attention is `weights(mask(q @ k.T)) @ v`: *scores* that come from a thin
// product, a band that masks them, and sums along their rows. The weights are
// usually a softmax. It has no op, since its gradient, other weights and other
// layouts are all the same three steps:
//
// 1. A mask that is finite, added or multiplied becomes an exact one, under a
//    guard that is checked at run time.
// 2. The reductions and the product with `v` skip what is outside the band, as
//    any do.
// 3. Each of them computes its own scores, some rows at a time, so that they
//    are one kernel and no matrix is stored.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_STRUCTURE_ATTENTION_ATTENTION_H
#define TENSOROPT_STRUCTURE_ATTENTION_ATTENTION_H

#include "Structure/Rewrites/Rewrites.h"

namespace mlir::topt::structure {

/// Step 1, if `op` is the maximum in a softmax.
void guardSoftmax(BandBuilder &b, ReduceOp op);
/// Step 1, if `op` is scores times a mask. Gives what replaces it, or null.
Value guardMaskedProduct(BandBuilder &b, MulOp op);
/// Step 3.
void streamScores(Block &block, bool takesNarrow);
/// Gives step 3 the scores that have no band but are too large to store, as
/// bands that hold everything. Returns whether there were any.
/// If it `takesNarrow` ones, scores of 16-bit factors are large sooner.
bool markLargeScores(Block &block, bool takesNarrow);
/// Removes those bands again.
void unmarkWholeScores(Block &block);

/// Moves `op` down to its first user.
void delay(Operation *op);

// What the guards read. Each looks through the arithmetic between a tensor of
// floats and the products that go into it, and reads only their factors. Unless
// something overflows, which `boundMagnitude` rules out, an element is then not
// finite only because one of theirs is not.

/// Whether no product with these rows and columns is hidden from the others.
bool canEstimate(Value x, int64_t row, int64_t column, int depth = 0);

/// An f64 scalar, which is infinite if something may overflow. So it is if an
/// input is not finite, unless `skipsNonFinite`.
Value boundMagnitude(BandBuilder &b, Value x, bool skipsNonFinite,
                     int depth = 0);

/// Taints that hold just where `x` is not finite, if there are such.
std::optional<Taints> findNonFiniteCauses(Value x);

/// A stand-in for `x` with two columns, or null. A row has a NaN or plus
/// infinity if that of `x` has, and else only if nothing in that row of `x` is
/// finite.
Value findExtremes(BandBuilder &b, Value x, int64_t column, int depth = 0);

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_ATTENTION_ATTENTION_H
