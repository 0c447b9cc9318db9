//===- Profile.h - What is known of each diagonal of a tensor -------------===//

#ifndef TENSOROPT_STRUCTURE_PROFILE_H
#define TENSOROPT_STRUCTURE_PROFILE_H

#include "Structure/Band.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt::structure {

/// A reason for a known element to be NaN after all, as `0 * x` is where `x` is
/// not finite.
struct Taint {
  enum class Kind : uint8_t { NotFinite, NanOrEqual, Flag };
  Kind kind;
  Value source;
  /// Where each dimension of `source` lies in the tainted tensor; -1 if its
  /// size is 1.
  Sizes dimensions;
  /// For `NanOrEqual`.
  Attribute equal = {};

  /// For a `source` of the tainted tensor's rank.
  static Taint of(Kind kind, Value source, Attribute equal = {});
  bool operator==(const Taint &) const = default;
};

/// Elements that are `value`, or NaN where a taint says so. A zero may have
/// either sign. Without a value, nothing is known.
struct Piece {
  Attribute value = {};
  SmallVector<Taint, 0> taints = {};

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
  const Piece &at(int64_t offset) const;
  Sizes getFirsts() const;
  /// The same, with `dimension`, its row or its column, called the column.
  Profile along(int64_t dimension) const;
  /// Joins equal neighbours, and drops what lies outside the shape. Gives
  /// whether what is left is worth keeping.
  bool trim(ArrayRef<int64_t> shape);
};

/// The result of an elementwise op on these pieces of its operands.
Piece evaluatePiece(Operation *op, ArrayRef<Piece> operands, bool assumeFinite);

/// What the diagonals of a comparison of indices, or of a constant, hold.
std::optional<Profile> recognizeComparison(CompareOp op);
std::optional<Profile> recognizeConstant(ConstantOp op);

/// The first row and column of an `[n, 2]` list of positions that go down one
/// diagonal.
std::optional<std::pair<int64_t, int64_t>> recognizeDiagonal(Value positions);

bool isZero(Attribute element);
bool isInfinite(Attribute element);
inline bool isInexact(Type element) {
  return isa<FloatType, ComplexType>(element);
}
/// A float or complex element. Both parts of a complex one get `value`.
Attribute makeInexact(Type element, double value);

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_PROFILE_H
