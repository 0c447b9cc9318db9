//===- PaddedMatrix.h - Real matrices whose rows are whole vectors --------===//
//
// On small or thin matrices, OpenBLAS spends as long on packing, calls and
// edges as on arithmetic. These need none of that.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_PADDEDMATRIX_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_PADDEDMATRIX_H

#include "Runtime/Library/Problem.h"
#include "Runtime/Library/Vector/Lanes.h"
#include "Runtime/Library/Vector/Routines.h"
#include "Runtime/Library/Workspace.h"

namespace tensor_opt::runtime::TOPT_LANES {

class Envelope;

/// A tile of sums takes most of the registers.
inline constexpr int kTileRows = kVectorRegisters / 4, kTileVectors = 3;

/// Row-major, with zeros up to whole blocks in both directions.
template <typename T>
class PaddedMatrix {
public:
  /// How many rows or columns a factorisation takes at a time.
  static constexpr int block = std::max(8, Lanes<T>::count);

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
  /// `isSymmetric`, (k, i) stands for (i, k). Terms outside `envelope` are
  /// skipped, if there is one.
  void subtractProducts(Range is, Range js, int depth, bool isSymmetric,
                        const Envelope *envelope) const;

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

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_PADDEDMATRIX_H
