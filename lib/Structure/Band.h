//===- Band.h - A range of diagonals --------------------------------------===//
//
// The *offset* of an element is its column less its row, for any two dimensions
// of a tensor that are given those names.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_STRUCTURE_BAND_H
#define TENSOROPT_STRUCTURE_BAND_H

#include "Dialect/Shapes.h"

namespace mlir::topt::structure {

/// An offset this far out limits nothing. Twice it still fits an i32.
constexpr int64_t kFar = int64_t{1} << 29;
/// Smaller matrices are unrolled, and larger ones would get near `kFar`.
constexpr int64_t kLeastSide = 16, kMostSide = kFar / 4;

/// A limit on the offset that is known at run time: `sign * scalar + shift`.
struct Limit {
  bool isUpper;
  Value scalar;
  int64_t sign = 1, shift = 0;
  /// There is no limit unless `scalar` is between this and `kFar`.
  int64_t leastScalar = -kFar;

  Limit transposed() const {
    return {!isUpper, scalar, -sign, -shift, leastScalar};
  }
  bool operator==(const Limit &) const = default;
};

/// The elements whose offset is from `low` to `high`, and within all `limits`.
struct Band {
  int64_t row, column;
  int64_t low = -kFar, high = kFar;
  SmallVector<Limit, 0> limits = {};

  bool spans(int64_t dimension) const {
    return dimension == row || dimension == column;
  }
  /// The same elements, with `dimension`, which it spans, called the column.
  Band along(int64_t dimension) const;
  bool isLimited(bool above) const;

  /// The offsets that it has in a tensor of this shape, run-time limits aside.
  llvm::iota_range<int64_t> getOffsets(ArrayRef<int64_t> shape) const;
  /// How many elements of one matrix it holds, at most.
  int64_t countElements(ArrayRef<int64_t> shape) const;
  /// Their share of the matrix, if each run-time limit halves it.
  double getDensity(ArrayRef<int64_t> shape) const;
  /// Whether it is best held as one vector for each diagonal.
  bool isNarrow(ArrayRef<int64_t> shape) const;
  /// Whether a kernel has whole blocks to skip.
  bool isWorthSkipping(Value tensor) const;

  /// Such as "lower triangular".
  std::string describe(ArrayRef<int64_t> shape) const;
};

/// Within both, and one that holds both. The two span the same dimensions.
Band intersect(Band first, const Band &second);
Band enclose(Band first, const Band &second);

/// Whether every operand and result has known sizes, from 1 to `kMostSide`.
bool hasPlainShapes(Operation *op);

/// For a transpose, a broadcast or a reshape: the dimension of the operand that
/// one of the result is, and the reverse.
std::optional<int64_t> toOperandDimension(Operation *op, int64_t dimension);
std::optional<int64_t> toResultDimension(Operation *op, int64_t dimension);

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_BAND_H
