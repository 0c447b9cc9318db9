//===- PaddedMatrix.h - Real matrices whose rows are whole vectors --------===//
//
// On small or thin matrices, OpenBLAS spends as long on packing, calls and
// edges as on arithmetic. These need none of that.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_PADDEDMATRIX_H
#define TENSOROPT_RUNTIME_LIBRARY_PADDEDMATRIX_H

#include "Runtime/Library/Lanes.h"
#include "Runtime/Library/Problem.h"
#include "Runtime/Library/Workspace.h"

namespace tensor_opt::runtime {

/// Row-major, with zeros up to whole blocks in both directions.
template <typename T>
class PaddedMatrix {
public:
  /// How many rows or columns a factorisation takes at a time.
  static constexpr int block = 8;

  /// Not cleared.
  PaddedMatrix(int leastRows, int leastColumns);
  /// A copy of `view`, or of its transpose.
  PaddedMatrix(const View &view, bool isTransposed);
  void copyTo(const View &view, bool isTransposed) const;

  T *operator[](int row) const { return storage.data() + row * stride; }
  /// The vectors of a row, from a column that is a multiple of their length.
  Lanes<T> *vectors(int row, int column) const {
    return reinterpret_cast<Lanes<T> *>((*this)[row] + column);
  }

  struct Range {
    int begin, end;
  };
  /// From each element (i, j) in the ranges, subtracts the sum over k below
  /// `depth` of (i, k) times (k, j). The ranges are whole blocks. If
  /// `isSymmetric`, (k, i) stands for (i, k).
  void subtractProducts(Range is, Range js, int depth, bool isSymmetric) const;

  const int rows, columns;
  const int64_t stride;

private:
  Workspace<T> storage;
};

/// Calls `body` with a number of the type of `a`, unless that is complex.
template <typename Body>
bool withRealType(const View &a, const Body &body) {
  if (isComplex(a.element))
    return false;
  return a.element == Element::F32 ? body(float{}) : body(double{});
}

/// Each is a routine of `lapack`, and says whether it took the problem. It
/// takes none with a pivot or a length that is extreme or not finite.
bool tryPaddedGetrf(const Problem &p);
bool tryPaddedPotrf(const Problem &p);
bool tryPaddedGeqrf(const Problem &p);
bool tryPaddedOrgqr(const Problem &p);
bool tryPaddedOrmqr(const Problem &p);

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_PADDEDMATRIX_H
