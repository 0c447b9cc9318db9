//===- Cholesky.cpp - Cholesky factors ------------------------------------===//
//
// One block of columns is factored at a time, and the other blocks are updated
// independently, which is how a single large matrix uses our threads.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/OpenBlas.h"
#include "Runtime/Library/VectorRoutines.h"

#include <cstring>

using namespace tensor_opt::runtime;
using namespace LapackFlags;

/// Below an infinite diagonal element, OpenBLAS writes zeros without reading.
/// This gives each row the NaN that it would have got by dividing.
static void divideByInfinities(Matrix &a) {
  View columns = a.transposed();
  if (columns.hasSafeReciprocals())
    return;
  for (int j = 0; j < a.rows; ++j)
    if (std::isinf(columns.get(j, j).real()))
      for (int i = j + 1; i < a.rows; ++i)
        if (!columns.run(j, i, 1).isFinite())
          columns.set(i, i, NAN);
}

/// Factors the lower triangle in place, and gives LAPACK's `info`.
static int factorLower(const Problem &p, Matrix &a) {
  Routine factorBlock(a.element, "potrf"), solve(a.element, "trsm");
  Routine square(a.element, "syrk", "herk"), multiply(a.element, "gemm");
  Matrix one = Matrix::scalar(a.element, 1);
  Matrix minusOne = Matrix::scalar(a.element, -1);
  char adjoint = isComplex(a.element) ? 'C' : 'T';
  int n = a.rows;
  for (int k = 0; k < n; k += Problem::blockSize) {
    int width = std::min(Problem::blockSize, n - k), next = k + width, info = 0;
    factorBlock('L', width, a.at(k, k), n, info);
    // OpenBLAS does not count a NaN as a failure.
    for (int i = k; i < next; ++i)
      if (i - k + 1 == info || std::isnan(a.transposed().get(i, i).real()))
        return i + 1;
    p.forEachBlock(next, n, [&](int i, int count) {
      solve('R', 'L', adjoint, 'N', count, width, one, a.at(k, k), n,
            a.at(i, k), n);
    });
    p.forEachBlock(next, n, [&](int j, int count) {
      int below = j + count;
      square('L', 'N', count, width, minusOne, a.at(j, k), n, one, a.at(j, j),
             n);
      multiply('N', adjoint, n - below, count, width, minusOne, a.at(below, k),
               n, a.at(j, k), n, one, a.at(below, j), n);
    });
  }
  return 0;
}

void lapack::potrf(const Problem &p) {
  if (VectorRoutines::get().potrf(p))
    return;
  auto [input, factor, info] = p.views<3>();
  // A row-major upper triangle is already a column-major lower one.
  bool lower = p.has(Lower);
  Matrix a =
      lower ? Matrix(input) : Matrix(input.element, input.rows, input.rows);
  if (!lower)
    std::memcpy(a.at(0, 0), input.data, input.bytes());
  divideByInfinities(a);
  info.integer() = factorLower(p, a);
  if (info.integer() != 0)
    factor.invalidate();
  else if (lower)
    a.copyTo(factor);
  else
    std::memcpy(factor.data, a.data(), factor.bytes());
  factor.keepTriangle(lower);
}

/// Rotates z into each row of r in turn.
void lapack::choleskyUpdate(const Problem &p) {
  auto [input, vector, r] = p.views<3>();
  std::memcpy(r.data, input.data, input.bytes());
  Matrix z(vector);
  Routine rotate(r.element, "rot");
  for (int k = 0; k < r.rows; ++k) {
    double x = r.get(k, k).real(), y = z.transposed().get(0, k).real();
    if (y == 0)
      continue;
    double length = std::hypot(x, y);
    rotate(r.rows - k, r.at(k, k), 1, z.at(k, 0), 1,
           Matrix::scalar(r.element, x / length),
           Matrix::scalar(r.element, y / length));
  }
}
