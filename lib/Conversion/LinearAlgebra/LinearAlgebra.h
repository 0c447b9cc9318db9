//===- LinearAlgebra.h - What the solves and factorisations share ---------===//
//
// A target runs the instances of a procedure side by side in vector lanes, so
// the algorithms here choose with selects, and their loops have the same bounds
// in every instance.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_CONVERSION_LINEARALGEBRA_LINEARALGEBRA_H
#define TENSOROPT_CONVERSION_LINEARALGEBRA_LINEARALGEBRA_H

#include "Conversion/Lowering.h"

namespace mlir::topt {

Values lowerCholesky(Lowering &l, CholeskyOp op);
Values lowerLu(Lowering &l, LuOp op);
Values lowerOpenLapackCall(Lowering &l, CustomCallOp op);
Values lowerTriangularSolve(Lowering &l, TriangularSolveOp op);
Values lowerTridiagonalSolve(Lowering &l, TridiagonalSolveOp op);

/// The parameters of the call of `topt_lapack` that `op` is or becomes, or
/// none. Its sizes are known.
SmallVector<int64_t> getLapackCall(Operation *op);
/// Those of `topt_fft`.
int64_t getFftFlags(FftOp op);

/// The results of `op` for problems without elements: empty tensors, then an
/// `info` of 0.
Values giveNoSolution(Lowering &l, Operation *op);

/// The leading dimensions of an op's tensors as at most one, so that short ones
/// still fill the lanes together.
class Batch {
public:
  /// `tensor` has `innerRank` dimensions after those of the batch.
  Batch(Lowering &l, Value tensor, size_t innerRank);

  MixedSize getCount() const { return count; }
  /// For a batch whose sizes are known.
  int64_t size() const { return count.getKnown(); }
  /// The flat batch dimension, if there is one, and then `inner`.
  MixedShape shape(const MixedShape &inner = {}) const;
  Value empty(const MixedShape &inner, Type element) const;
  Value flatten(Value tensor) const;
  /// Those of the flat `results` that `op` has, with the batch's dimensions
  /// again.
  Values restore(Operation *op, ValueRange results) const;

private:
  Lowering &l;
  MixedShape dimensions;
  MixedSize count;
};

/// The part of a tensor or a memref at some leading indices. Narrow floats are
/// widened as they are read, and rounded as they are written.
class Subarray {
public:
  Subarray(Lowering &l, Value array, ArrayRef<Scalar> leading = {})
      : l(l), array(array), leading(leading) {}

  Scalar operator()(ArrayRef<Term> indices) const;
  template <typename... Indices>
  Scalar operator()(Term first, Indices... rest) const {
    return (*this)(ArrayRef<Term>({first, Term(rest)...}));
  }
  void set(ArrayRef<Term> indices, Term value) const;
  /// The first elements of row `i`.
  void setRow(Scalar i, ArrayRef<Scalar> values) const {
    for (auto [column, value] : llvm::enumerate(values))
      set({i, column}, value);
  }

private:
  Scalars locate(ArrayRef<Term> indices) const;

  Lowering &l;
  Value array;
  Scalars leading;
};

// Each takes a float or a complex value.

Scalar realPart(Scalar value);
Scalar conjugate(Scalar value);
/// |re| + |im|, by which LAPACK chooses pivots.
Scalar pivotSize(Scalar value);
/// Whether `pivotSize(value)` is finite.
Scalar hasFiniteSize(Scalar value);
/// NaN in every part.
Scalar notANumber(Emitter &e, Type type);

/// An `info` that keeps its first failure: `position` if it is 0 and `failed`.
Scalar noteFailure(Scalar info, Scalar failed, Scalar position);

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_LINEARALGEBRA_LINEARALGEBRA_H
