//===- Rewrites.h - The rewrites that follow from the analyses ------------===//

#ifndef TENSOROPT_STRUCTURE_REWRITES_H
#define TENSOROPT_STRUCTURE_REWRITES_H

#include "Structure/BandBuilder.h"

namespace mlir::topt::structure {

// Lines: the elements that differ in the index along a band's column alone.

/// Combines the elements of each line that are in `band`.
Value reduceLines(BandBuilder &b, Value x, const Band &band, Combine kind);
/// Flags the lines of `x` along `dimension` that have a NaN outside `band`.
Value findTaintedLines(BandBuilder &b, Value x, const KnownBand &band,
                       int64_t dimension);

/// What `op` does, if it is one of these.
std::optional<Combine> getCombine(ReduceOp op);

/// Where the first and last elements of each line are that are not finite.
struct Span {
  Value first, last;
};
/// Only the ends that are asked for, and only within `band` if there is one.
Span findNonFinite(BandBuilder &b, Value x, int64_t dimension, const Band *band,
                   bool wantsFirst, bool wantsLast);
/// Flags the rows of `band`, in `shape`, that lack a column of `span`.
Value reachesOutside(BandBuilder &b, const Span &span, const Band &band,
                     ArrayRef<int64_t> shape);

/// An operand of a dot_general.
struct Factor {
  Value value;
  Sizes batching, contracting;
  /// Where each dimension lies in the result; -1 if it is contracted.
  Sizes places;

  static std::array<Factor, 2> of(DotGeneralOp op);
  bool isFree(int64_t dimension) const {
    return places[dimension] >= std::ssize(batching);
  }
};
Value multiply(BandBuilder &b, Type element, const Factor &lhs,
               const Factor &rhs);

// Each of these gives what replaces the op's result, or null.

Value rewriteDiagPart(BandBuilder &b, DiagPartOp op);
Value rewriteScatter(BandBuilder &b, ScatterOp op);
Value rewriteSlice(BandBuilder &b, SliceOp op);
Value rewriteReduction(BandBuilder &b, ReduceOp op);
Value rewriteProduct(BandBuilder &b, DotGeneralOp op);
Value rewriteTriangularSolve(BandBuilder &b, TriangularSolveOp op);
/// A product of matrices times a mask.
Value guardMaskedProduct(BandBuilder &b, MulOp op);

// These change other ops too, and give whether they did.

/// `op` may be the maximum in a softmax.
bool guardSoftmax(BandBuilder &b, ReduceOp op);
bool rewriteFactorization(BandBuilder &b, LuOp op);

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_REWRITES_H
