//===- Rewrites.h - The rewrites that follow from the analyses ------------===//

#ifndef TENSOROPT_STRUCTURE_REWRITES_REWRITES_H
#define TENSOROPT_STRUCTURE_REWRITES_REWRITES_H

#include "Structure/Rewrites/BandBuilder.h"
#include "Transforms/Idioms/Idioms.h"

namespace mlir::topt::structure {

// Lines: the elements that differ in the index along a band's column alone.

/// So many diagonals are always unrolled.
constexpr int64_t kFewDiagonals = 7;
/// Whether so many diagonals of `x` are best held as one vector each.
bool isWorthUnrolling(Value x, const Band &axes, int64_t diagonals);
/// The same, for all those of `band`.
bool isNarrow(Value x, const Band &band);
/// Whether the band of `x` should be packed, lest all of `x` be stored.
bool isWorthPacking(Value x, const Band &band);
/// As `BandBuilder::pack`, but computes a narrow band a diagonal at a time.
Value packBand(BandBuilder &b, Value x, const Band &band,
               Attribute padding = {});
/// Combines the elements of each line that are in `band`.
Value reduceLines(BandBuilder &b, Value x, const Band &band, Combine kind);

/// Where `taint` holds, with size 1 along what it does not depend on.
Value findTainted(BandBuilder &b, const Taint &taint, int64_t rank);
/// Flags the lines of `x` that have a NaN outside `band`.
Value findTaintedLines(BandBuilder &b, Value x, const KnownBand &band);
/// Flags the lines of `x` along `dimension` that are not finite throughout.
Value findNonFiniteLines(BandBuilder &b, Value x, int64_t dimension);

/// The first and last position of something in each line.
struct Span {
  Value first, last;
};
/// The ends that `wanted` limits, of the elements that `flags` marks. Only
/// those `within` a band count, if there is one.
Span findSpan(BandBuilder &b, Value flags, int64_t dimension,
              const Band &wanted, const Band *within = nullptr);
/// Flags the rows of `band`, in `shape`, that lack a column of `span`.
Value reachesOutside(BandBuilder &b, const Span &span, const Band &band,
                     ArrayRef<int64_t> shape);

/// Whether copies of `op` give the same bits, if they are marked to.
bool canSumInOrder(DotGeneralOp op);

// Each of these gives what replaces the op's result, or null.

// Other spellings of what the analysis reads.
Value respellScatter(BandBuilder &b, ScatterOp op);
Value respellFlatScatter(BandBuilder &b, ReshapeOp op);
Value respellUpdate(BandBuilder &b, DynamicUpdateSliceOp op);
Value respellGather(BandBuilder &b, GatherOp op);
Value respellOuterProduct(BandBuilder &b, DotGeneralOp op);

/// A run that was computed on its own is read from the whole instead, if that
/// is computed after all. The two might differ in their last bits.
void readRunsOfLiveOps(Operation *root, RewriterBase &rewriter,
                       KnownElements &known, Derivatives &made);
Value rewriteDiagPart(BandBuilder &b, DiagPartOp op);
/// `op` may step along a diagonal of a flattened matrix.
Value rewriteFlatDiagonal(BandBuilder &b, SliceOp op);
Value rewritePacking(BandBuilder &b, ShearOp op);
/// A slice or a dynamic slice.
Value rewriteSlice(BandBuilder &b, Operation *op);
Value rewriteReduction(BandBuilder &b, ReduceOp op);
Value rewriteProduct(BandBuilder &b, DotGeneralOp op);
/// A sum of products, each over the `kept`th of the contracted dimensions.
Value sumProductsOver(BandBuilder &b, DotGeneralOp op, size_t kept);
/// A factor may be dense blocks, padded with zeros.
Value multiplyBlocks(BandBuilder &b, DotGeneralOp op);
Value multiplyOneHot(BandBuilder &b, DotGeneralOp op);
Value multiplyKronecker(BandBuilder &b, DotGeneralOp op);
Value rewriteTriangularSolve(BandBuilder &b, TriangularSolveOp op);
/// `op` may be the last step of a solve with the transpose of a matrix.
Value rewriteTransposedSolve(BandBuilder &b, GatherOp op);
/// `op` may give a `DeterminantPart`.
Value rewriteDeterminant(BandBuilder &b, Operation *op);

// These change the program themselves.

void rewriteCholesky(BandBuilder &b, CholeskyOp op);
/// Lets bands through the edges of a loop, or out of the branches of a case. If
/// there are any, gives a new op that stands after `op`, which must be erased.
Operation *carryBands(BandBuilder &b, Operation *op);

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_REWRITES_REWRITES_H
