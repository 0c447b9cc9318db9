//===- BandBuilder.h - What the rewrites of bands are written with --------===//
//
// Ops that drop a dimension here leave it in with size 1, so that dimensions
// keep their numbers. An element, such as a padding, is zero unless it is
// given.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_STRUCTURE_REWRITES_BANDBUILDER_H
#define TENSOROPT_STRUCTURE_REWRITES_BANDBUILDER_H

#include "Dialect/Structure/StructureOps.h"
#include "Dialect/Topt/Canonical/Rules.h"
#include "Structure/Analysis/KnownElements.h"

#include <map>

namespace mlir::topt::structure {

/// Neighbouring elements of one diagonal.
struct Run {
  int64_t row, column, firstRow, firstColumn, length;

  /// The whole diagonal at `offset`.
  static Run of(const Band &band, ArrayRef<int64_t> shape, int64_t offset);
  auto operator<=>(const Run &) const = default;
};

/// What has been made of each tensor.
struct Derivatives {
  /// They stand right after it, where they serve every user and stay out of
  /// loops.
  DenseMap<Value, std::map<Run, Value>> runs;
  /// Those that may round apart from the tensor that they are runs of.
  SmallVector<std::pair<Value, Run>> recomputed;
  /// By the dimension along which the lines run.
  DenseMap<std::pair<Value, int64_t>, Value> nonFiniteLines;
  /// What stands for the diagonal and the pivots of an `lu` in a determinant.
  DenseMap<Operation *, std::pair<Value, Value>> determinants;
};

Attribute getNeutral(Combine kind, Type element);
Band getBand(TermsOp op);

class BandBuilder : public GraphBuilder {
public:
  /// Builds in front of `op`.
  BandBuilder(RewriterBase &rewriter, Operation *op, KnownElements &known,
              Derivatives &made);
  /// One that builds at the same point, with another location.
  BandBuilder at(Location location) const { return {*this, location}; }

  Value constant(ArrayRef<int64_t> shape, Type type, Attribute element = {});
  Value index(ArrayRef<int64_t> shape, int64_t value);
  /// An f64 scalar.
  Value real(double value);
  Value iota(ArrayRef<int64_t> shape, int64_t dimension);
  Value convert(Value x, Type element);
  Value compare(Comparison direction, Value lhs, Value rhs);
  Value compare(Comparison direction, Value lhs, int64_t rhs) {
    return compare(direction, lhs, splat(lhs, rhs));
  }
  Value combine(Combine kind, Value lhs, Value rhs);
  /// A broadcast that drops the dimensions whose place is -1.
  Value spread(Value x, ArrayRef<int64_t> shape, ArrayRef<int64_t> places);
  /// A broadcast that keeps the rank.
  Value stretch(Value x, ArrayRef<int64_t> shape);
  /// The rearrangement `op`, of an `x` that it takes to `shape`.
  Value rearrangeLike(Operation *op, Value x, ArrayRef<int64_t> shape);
  Value sliceAlong(Value x, int64_t dimension, int64_t first, int64_t size);
  /// `x`, from `first` along `dimension`, which gets `size` elements.
  Value padAlong(Value x, int64_t dimension, int64_t first, int64_t size,
                 Attribute padding = {});
  SmallVector<Value> reduceEach(ValueRange inputs, ArrayRef<Combine> kinds,
                                ArrayRef<int64_t> dimensions);
  Value reduce(Value x, Combine kind, ArrayRef<int64_t> dimensions);
  /// To a scalar.
  Value reduceAll(Value x, Combine kind);
  /// `op`, on another input. Unlike the others, it drops `dimensions`.
  Value reduceLike(ReduceOp op, Value x, ArrayRef<int64_t> dimensions);

  // Flags. Null stands for a tensor that is false throughout.

  Value either(Value lhs, Value rhs);
  Value isFinite(Value x);
  Value isNotFinite(Value x) { return make<NotOp>(isFinite(x)); }
  /// `x`, with NaN where `flags`, which are stretched to its shape.
  Value spoil(Value x, Value flags);

  // Bands.

  /// The offset of the band's first or last diagonal, as an i32 scalar.
  Value getEdge(const Band &band, bool above);
  Value getMask(const Band &band, ArrayRef<int64_t> shape);
  Value keepBand(Value x, const Band &band, Attribute outside = {});
  template <typename Op, typename... More>
  Op mark(Value x, const Band &band, More... more) {
    SmallVector<Value> lows, highs;
    for (const Limit &limit : band.limits)
      (limit.isUpper ? highs : lows).push_back(materialize(limit));
    return make<Op>(x.getType(), x, lows, highs, band.row, band.column,
                    band.low, band.high, more...);
  }

  /// The diagonals of `band`, which has some, as the columns of a tensor.
  Value pack(Value x, const Band &band, Attribute padding = {});
  /// The reverse, with zeros outside the band.
  Value unpack(Value packed, const Band &band, ArrayRef<int64_t> shape);
  Value shear(Value x, const Band &axes, int64_t columns, int64_t slope,
              int64_t shift, Attribute padding = {});

  /// The elements of a run, along its row dimension. They are computed from
  /// those that they depend on, not read from `x`, wherever that can be done.
  Value getRun(Value x, const Run &run, int depth = 0);
  /// A whole diagonal, with `padding` in the rows that it does not meet.
  Value getDiagonal(Value x, const Band &axes, int64_t offset,
                    Attribute padding = {});

  KnownElements &known;
  Derivatives &made;

private:
  BandBuilder(const BandBuilder &other, Location location)
      : GraphBuilder(other.rewriter, location), known(other.known),
        made(other.made) {}

  Value materialize(const Limit &limit);
};

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_REWRITES_BANDBUILDER_H
