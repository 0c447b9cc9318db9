//===- Dimensions.h - Where an op puts the dimensions of its operands -----===//

#ifndef TENSOROPT_STRUCTURE_ANALYSIS_DIMENSIONS_H
#define TENSOROPT_STRUCTURE_ANALYSIS_DIMENSIONS_H

#include "Dialect/Topt/Shapes.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt::structure {

/// Smaller matrices are unrolled, and the offsets in larger ones would get near
/// `kFar`.
constexpr int64_t kLeastSide = 16, kMostSide = int64_t{1} << 27;

/// Whether every operand and result has known sizes, from 1 to `kMostSide`.
bool hasPlainShapes(Operation *op);

Sizes withSize(ArrayRef<int64_t> shape, int64_t dimension, int64_t size);

/// A transpose, a broadcast or a reshape.
inline bool isRearrangement(Operation *op) {
  return isa_and_present<BroadcastOp, ReshapeOp, TransposeOp>(op);
}

/// For a rearrangement: the dimension of the operand that one of the result is,
/// and the reverse.
std::optional<int64_t> toOperandDimension(Operation *op, int64_t dimension);
std::optional<int64_t> toResultDimension(Operation *op, int64_t dimension);

/// Whether `op` has one input, and an `[n, 2]` list of single elements in it.
bool scattersIntoMatrices(ScatterOp op);

/// An operand of a dot_general.
struct Factor {
  Value value;
  Sizes batching, contracting;
  /// Where each dimension lies in the result; -1 if it is contracted.
  Sizes places;

  static std::array<Factor, 2> of(DotGeneralOp op);
  bool isFree(int64_t dimension) const {
    return places[dimension] >= std::ssize(batching);
  }
  /// The free dimension that lies at `place` in the result.
  std::optional<int64_t> findFree(int64_t place) const;
  /// Those of the dimensions that are in neither list, should the lists change.
  Sizes getFreePlaces() const;
  int64_t countTerms() const;
};

/// Whether copies of `op` give the same bits, if they are marked to.
bool canSumInOrder(DotGeneralOp op);

/// A product that goes into `x` element by element, with `row` from one of its
/// factors and `column` from the other. Looks at a fixed number of ops.
DotGeneralOp findProduct(Value x, int64_t row, int64_t column);

/// How matrices lie in a rearranged copy: for each of the copy's dimensions,
/// its own, or -1 where it is repeated. Those of size 1 are left out, and the
/// column is last.
struct View {
  Sizes dimensions, sizes;
  size_t rowPosition;

  /// The dimensions of `x` in their order, but for the column.
  static View of(Value x, int64_t row, int64_t column, bool putsRowLast);
  /// That of the operand, if this is of the result of the rearrangement `op`.
  std::optional<View> ofOperand(Operation *op) const;

  int64_t getRow() const { return dimensions[rowPosition]; }
  int64_t getColumn() const { return dimensions.back(); }
  bool isOfMatrices() const { return getRow() >= 0 && getColumn() >= 0; }
  /// How many dimensions a product has as its batch. Rows that are not last but
  /// one count too, and the other factor is repeated along them.
  size_t countBatch() const {
    return sizes.size() - (rowPosition + 2 == sizes.size() ? 2 : 1);
  }
  /// Where `dimension` lies in the copy, or -1.
  int64_t find(int64_t dimension) const {
    int64_t position = positionIn(dimensions, dimension);
    return position == std::ssize(dimensions) ? -1 : position;
  }
  bool operator==(const View &) const = default;
};

enum class Combine : uint8_t { Add, Max, Min };

/// What `op` does along the dimensions that it drops, if it is one of these.
std::optional<Combine> getCombine(ReduceOp op);
/// The op that `op` applies to its two arguments, if that is all that it does.
Operation *getCombiningOp(ReduceOp op);

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_ANALYSIS_DIMENSIONS_H
