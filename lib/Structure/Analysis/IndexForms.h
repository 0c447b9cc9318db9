//===- IndexForms.h - Tensors that are functions of their indices ---------===//

#ifndef TENSOROPT_STRUCTURE_ANALYSIS_INDEXFORMS_H
#define TENSOROPT_STRUCTURE_ANALYSIS_INDEXFORMS_H

#include "Structure/Analysis/Band.h"

namespace mlir::topt::structure {

/// A tensor whose element is `factors . indices + shift + sign * scalar`, with
/// no rounding, and no wrapping while `scalar` is within `kFar` of 0.
struct IndexForm {
  Sizes factors;
  int64_t shift = 0;
  Value scalar = {};
  int64_t sign = 0;
  /// 1 if a `max` may have raised the element above that, and -1 for a `min`.
  int64_t clipping = 0;
  /// The element has been divided by this, and rounded down.
  int64_t divisor = 1;

  IndexForm times(int64_t factor) const;
  bool isUniform() const { return isAll(factors, 0); }
  bool isAffine() const { return clipping == 0 && divisor == 1; }
  /// Whether each element is known at compile time.
  bool isFixed() const { return isAffine() && !scalar; }
  /// The least and the greatest `factors . indices + shift`.
  std::pair<int64_t, int64_t> getRange(ArrayRef<int64_t> shape) const;
  bool isExactIn(RankedTensorType type) const;
  /// The row and the column, if `factors . indices` is an offset.
  std::optional<Band> getAxes() const;
};
using MaybeForm = std::optional<IndexForm>;

MaybeForm getForm(Value value, int depth = 0);
/// None if they have different scalars.
MaybeForm addForms(IndexForm sum, const IndexForm &term);

/// The first index and the step of an `[n, 1]` list of evenly spaced indices.
std::optional<std::pair<int64_t, int64_t>> recognizeSteps(Value indices);
/// The first row and column of an `[n, 2]` list of positions that go down one
/// diagonal.
std::optional<std::pair<int64_t, int64_t>> recognizeDiagonal(Value positions);
/// The least and greatest offset in a constant `[n, 2]` list of positions.
std::optional<std::pair<int64_t, int64_t>> recognizeOffsets(Value positions);

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_ANALYSIS_INDEXFORMS_H
