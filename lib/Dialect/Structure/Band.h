//===- Band.h - A range of diagonals --------------------------------------===//
//
// The *offset* of an element is its column less its row, for any two dimensions
// of a tensor that are given those names.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_DIALECT_STRUCTURE_BAND_H
#define TENSOROPT_DIALECT_STRUCTURE_BAND_H

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/Queries.h"

namespace mlir::topt::structure {

/// Smaller matrices are unrolled.
constexpr int64_t kLeastSide = 16;
/// An offset this far out limits nothing. Twice it still fits an i32.
constexpr int64_t kFar = int64_t{1} << 29;
/// The row of a mark that limits the columns alone. No `Band` has it.
constexpr int64_t kNoRow = -1;

/// A limit on the offset that is known at run time: `sign * scalar + shift`.
struct Limit {
  bool isUpper;
  Value scalar;
  int64_t sign = 1, shift = 0;
  /// There is no limit unless `scalar` is between this and `kFar`.
  int64_t leastScalar = -kFar;
  /// Nor is there one unless this boolean scalar, if any, is `setting`.
  Value flag = {};
  bool setting = false;

  Limit transposed() const {
    return {!isUpper, scalar, -sign, -shift, leastScalar, flag, setting};
  }
  /// For a guard's limit, which is one constant or else no limit: that
  /// constant.
  std::optional<int64_t> getGuardedEdge() const;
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
  /// What it is while its guards hold, as they nearly always do.
  Band getUsual() const;

  /// The offsets that it has in a tensor of this shape, run-time limits aside.
  llvm::iota_range<int64_t> getOffsets(ArrayRef<int64_t> shape) const;
  /// Its share of the matrix, if each run-time limit halves it.
  double getDensity(ArrayRef<int64_t> shape) const;
  /// Whether it is so small a part of the matrix that only it may be stored.
  bool isSlim(ArrayRef<int64_t> shape) const;
  /// Whether a kernel has whole blocks to skip.
  bool isWorthSkipping(Value tensor) const;

  /// Such as "lower triangular".
  std::string describe(ArrayRef<int64_t> shape) const;
  /// Such as "lower triangular: 10 of its 16 elements".
  std::string describeWithCount(ArrayRef<int64_t> shape) const;
};

/// The elements that `op` keeps.
Band getBand(BandPartOp op);

/// Within both, and one that holds both. The two span the same dimensions.
Band intersect(Band first, const Band &second);
Band enclose(Band first, const Band &second);

} // namespace mlir::topt::structure

#endif // TENSOROPT_DIALECT_STRUCTURE_BAND_H
