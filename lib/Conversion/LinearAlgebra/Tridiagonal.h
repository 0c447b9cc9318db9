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

  /// The same row, with only the right-hand side `column`.
  Equation readColumn(Scalar system, Scalar i, Scalar column) const {
    Equation row = read(Scalars(batch.shape().size(), system), i, /*width=*/0);
    row.rhs.push_back(getPart(rhs, system)(i, column));
    return row;
  }

  MixedSize countRows() const { return l.sizes(main).back(); }
  Value makeEmptySolution() const {
    return l.empty(rhs.getType(), l.sizes(rhs));
  }

  /// Of an array with the flat batch, even if there is none.
  Subarray getPart(Value array, Scalar system) const {
    return {l, array, Scalars(batch.shape().size(), system)};
  }

  Lowering &l;
  Batch batch;
  Value lower, main, upper, rhs;
  Type element;
  /// Each is `?` if it is open.
  int64_t rows, columns;
  bool pivoting;
};

/// Gaussian elimination of one system, whose right-hand sides, if any, stay in
/// registers.
struct Elimination {
  using ReadFn = function_ref<Equation(Scalar i)>;
  using WriteFn = function_ref<void(Scalar i, const Scalars &x)>;

  /// The shape of what `solve` keeps between its two sweeps.
  MixedShape getWorkspaceShape() const;
  /// Gives `info`.
  Scalar solve(const Subarray &workspace, ReadFn read, WriteFn write) const;

  Lowering &l;
  Type element;
  MixedSize rows;
  int64_t columns;
  bool pivoting;
};

Elimination getElimination(const TridiagonalSystems &systems);

/// What `solveInPlace` keeps of all the systems between its two sweeps.
Values makeFactorStores(const TridiagonalSystems &systems);
/// Solves a long `system` into the memref `x`, and gives `info`.
Scalar solveInPlace(const TridiagonalSystems &systems, ArrayRef<Scalar> system,
                    ValueRange factorStores, Value x);

/// Whether the systems are too few to fill the machine, and long enough to cut.
bool shouldPartition(const TridiagonalSystems &systems);

/// Gives `x` and `info`, with a flat batch.
Values solveByPartition(const TridiagonalSystems &systems);

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_LINEARALGEBRA_TRIDIAGONAL_H
