//===- BandBuilder.h - What the rewrites of bands are written with --------===//
//
// Ops that drop a dimension here leave it in with size 1, so that dimensions
// keep their numbers.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_STRUCTURE_BANDBUILDER_H
#define TENSOROPT_STRUCTURE_BANDBUILDER_H

#include "Dialect/Canonical/Rules.h"
#include "Structure/KnownElements.h"
#include "Structure/StructureOps.h"

#include "llvm/ADT/TypeSwitch.h"

#include <map>

namespace mlir::topt::structure {

enum class Combine : uint8_t { Add, Max, Min };

/// Neighbouring elements of one diagonal.
struct Run {
  int64_t row, column, firstRow, firstColumn, length;

  /// The whole diagonal at `offset`.
  static Run of(const Band &band, ArrayRef<int64_t> shape, int64_t offset);
  auto operator<=>(const Run &) const = default;
};

/// The runs that have been made of each tensor.
using RunCache = DenseMap<Value, std::map<Run, Value>>;

Sizes withSize(ArrayRef<int64_t> shape, int64_t dimension, int64_t size);
Attribute getNeutral(Combine kind, Type element);
Band getBand(TermsOp op);

class BandBuilder : public GraphBuilder {
public:
  /// Builds in front of `op`.
  BandBuilder(RewriterBase &rewriter, Operation *op, KnownElements &known,
              RunCache &runs);

  Value constant(ArrayRef<int64_t> shape, Type type, Attribute element);
  Value index(ArrayRef<int64_t> shape, int64_t value);
  Value iota(ArrayRef<int64_t> shape, int64_t dimension);
  Value convert(Value x, Type element);
  Value compare(Comparison direction, Value lhs, Value rhs);
  Value combine(Combine kind, Value lhs, Value rhs);
  /// A broadcast that drops the dimensions whose place is -1.
  Value spread(Value x, ArrayRef<int64_t> shape, ArrayRef<int64_t> places);
  /// A broadcast that keeps the rank.
  Value stretch(Value x, ArrayRef<int64_t> shape);
  Value sliceAlong(Value x, int64_t dimension, int64_t first, int64_t size);
  /// `x`, from `first` along `dimension`, which gets `size` elements.
  Value padAlong(Value x, int64_t dimension, int64_t first, int64_t size,
                 Attribute padding);
  SmallVector<Value> reduceEach(ValueRange inputs, ArrayRef<Combine> kinds,
                                ArrayRef<int64_t> dimensions);
  Value reduce(Value x, Combine kind, ArrayRef<int64_t> dimensions);
  /// To a scalar.
  Value reduceAll(Value x, Combine kind);

  // Flags. Null stands for a tensor that is false throughout.

  Value either(Value lhs, Value rhs);
  Value isFinite(Value x);
  /// `x`, with NaN where `flags`, which are stretched to its shape.
  Value spoil(Value x, Value flags);

  // Bands.

  /// The offset of the band's first or last diagonal, as an i32 scalar.
  Value getEdge(const Band &band, bool above);
  Value getMask(const Band &band, ArrayRef<int64_t> shape);
  Value keepBand(Value x, const Band &band, Attribute outside);
  template <typename Op, typename... More>
  Op mark(Value x, const Band &band, More... more) {
    SmallVector<Value> lows, highs;
    for (const Limit &limit : band.limits)
      (limit.isUpper ? highs : lows).push_back(materialize(limit));
    return make<Op>(x.getType(), x, lows, highs, band.row, band.column,
                    band.low, band.high, more...);
  }

  /// The elements of a run, along its row dimension. They are computed from
  /// those that they depend on, not read from `x`, wherever that can be done.
  Value getRun(Value x, const Run &run, int depth = 0);

  KnownElements &known;

private:
  Value materialize(const Limit &limit);

  RunCache &runs;
};

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_BANDBUILDER_H
