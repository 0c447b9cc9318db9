//===- Profile.h - What is known of each diagonal of a tensor -------------===//

#ifndef TENSOROPT_DIALECT_STRUCTURE_PROFILE_H
#define TENSOROPT_DIALECT_STRUCTURE_PROFILE_H

#include "Dialect/Structure/Band.h"

namespace mlir::topt::structure {

/// A reason for a known element to be NaN after all, as `0 * x` is where `x` is
/// not finite.
struct Taint {
  enum class Kind : uint8_t { NotFinite, NanOrEqual, True, False };
  /// The place of a dimension of size 1. For `at`, also that of one along which
  /// any element taints, as the terms of a product do.
  static constexpr int64_t kNowhere = -1, kAnywhere = -2;
  /// A broadcast by `places` to `from`, and then a reshape to `to`.
  struct Regrouping {
    Sizes places, from, to;
    bool operator==(const Regrouping &) const = default;
  };

  Kind kind;
  Value source;
  // Flags of the elements of `source` go through these steps, in this order.
  /// The dimensions that are reduced to size 1.
  Sizes terms;
  /// The slice that counts.
  Sizes start, sizes;
  SmallVector<Regrouping, 0> regroupings;
  /// Where each dimension then lies in the tainted tensor.
  Sizes places;
  /// For `NanOrEqual`.
  Attribute equal = {};

  static Taint at(Kind kind, Value source, Sizes places, Attribute equal = {});
  /// For a `source` of the tainted tensor's shape.
  static Taint of(Kind kind, Value source, Attribute equal = {});
  bool variesAlong(int64_t dimension) const {
    return llvm::is_contained(places, dimension);
  }
  /// If so, looking for it takes a pass over the whole matrix.
  bool spans(const Band &band) const {
    return variesAlong(band.row) && variesAlong(band.column);
  }
  bool operator==(const Taint &) const = default;
};
using Taints = SmallVector<Taint, 0>;

/// Elements that are `value`, or NaN where a taint says so. A zero may have
/// either sign. Without a value, nothing is known.
struct Piece {
  Attribute value = {};
  Taints taints = {};

  /// What a constant repeats, if anything.
  static Piece ofSplat(Value tensor);
  bool operator==(const Piece &) const = default;
};

struct Profile {
  /// The diagonals from the offset `first` up to that of the next segment.
  struct Segment {
    int64_t first;
    Piece piece;
  };
  /// The diagonals beyond a limit.
  struct Tail {
    Limit limit;
    Piece piece;
  };

  int64_t row, column;
  SmallVector<Segment, 3> segments = {{-kFar, {}}};
  SmallVector<Tail, 0> tails = {};

  /// A segment from each of `firsts`, which may come in any order.
  static Profile tabulate(int64_t row, int64_t column, Sizes firsts,
                          function_ref<Piece(int64_t offset)> getPiece);
  /// Of which only what is outside `band` is known.
  static Profile around(const Band &band, const Piece &outside);
  const Piece &at(int64_t offset) const;
  /// What holds for all diagonals beyond `limit`.
  Piece beyond(const Limit &limit) const;
  Sizes getFirsts() const;
  /// The same, with `dimension`, its row or its column, called the column.
  Profile along(int64_t dimension) const;
  /// Joins equal neighbours, and drops what lies outside the shape. Gives
  /// whether what is left is worth keeping.
  bool trim(ArrayRef<int64_t> shape);
};

} // namespace mlir::topt::structure

#endif // TENSOROPT_DIALECT_STRUCTURE_PROFILE_H
