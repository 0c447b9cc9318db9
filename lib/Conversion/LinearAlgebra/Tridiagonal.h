//===- Tridiagonal.h - The sweeps that tridiagonal solves are made of -----===//

#ifndef TENSOROPT_CONVERSION_LINEARALGEBRA_TRIDIAGONAL_H
#define TENSOROPT_CONVERSION_LINEARALGEBRA_TRIDIAGONAL_H

#include "Conversion/LinearAlgebra/LinearAlgebra.h"

namespace mlir::topt {

/// lower x[i - 1] + main x[i] + upper x[i + 1] = rhs, for each right-hand side.
struct Equation {
  Scalar lower, main, upper;
  Scalars rhs;
};

/// A matrix whose rows all are is not singular, and needs no pivoting.
Scalar isDominant(const Equation &row);

/// The operands of a `topt.tridiagonal_solve`, with a flat batch.
struct TridiagonalSystems {
  TridiagonalSystems(Lowering &l, TridiagonalSolveOp op);

  /// Row `i` of `system`, with its first `width` right-hand sides. The corners
  /// outside the matrix hold whatever the caller left there.
  Equation read(ArrayRef<Scalar> system, Scalar i, int64_t width) const;

  /// Of an array with the flat batch, even if there is none.
  Subarray getPart(Value array, Scalar system) const {
    return {l, array, Scalars(batch.shape().size(), system)};
  }
  int64_t getElementBytes() const;

  Lowering &l;
  Batch batch;
  Value lower, main, upper, rhs;
  Type element;
  int64_t rows, columns;
  bool pivoting;
};

/// Gaussian elimination of one system, whose right-hand sides, if any, stay in
/// registers.
struct Elimination {
  using ReadFn = function_ref<Equation(Scalar i)>;
  using WriteFn = function_ref<void(Scalar i, const Scalars &x)>;

  /// The shape of what `solve` keeps between its two sweeps.
  SmallVector<int64_t> getWorkspaceShape() const;
  /// Gives `info`.
  Scalar solve(const Subarray &workspace, ReadFn read, WriteFn write) const;

  Lowering &l;
  Type element;
  int64_t rows, columns;
  bool pivoting;
};

/// Solves `system` of `systems` into the memref `x`, and gives `info`.
Scalar solveSequentially(const TridiagonalSystems &systems,
                         ArrayRef<Scalar> system, const Subarray &workspace,
                         Value x);
Elimination getElimination(const TridiagonalSystems &systems);

/// Whether the systems are too few to fill the machine, and long enough to cut.
bool shouldPartition(const TridiagonalSystems &systems);

/// How a target wants long systems cut.
struct PartitionOptions {
  using ReadFn = function_ref<Equation(ArrayRef<Scalar> system, Scalar i)>;

  /// A multiple of 16.
  int64_t longestChunk = 256;
  /// If set, solves the dominant systems of `rows` rows that join the chunks.
  /// For each system and column it gives a zero and then the unknowns, the
  /// first of which must not be finite unless every equation is.
  Value (*solveEnds)(const TridiagonalSystems &systems, int64_t rows,
                     ReadFn read) = nullptr;
};

/// Gives `x` and `info`, with a flat batch.
Values solveByPartition(const TridiagonalSystems &systems,
                        const PartitionOptions &options = {});

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_LINEARALGEBRA_TRIDIAGONAL_H
