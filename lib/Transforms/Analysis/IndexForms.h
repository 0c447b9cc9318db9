//===- IndexForms.h - Tensors that are functions of their indices ---------===//

#ifndef TENSOROPT_TRANSFORMS_ANALYSIS_INDEXFORMS_H
#define TENSOROPT_TRANSFORMS_ANALYSIS_INDEXFORMS_H

#include "Dialect/Structure/Band.h"
#include "Support/Interval.h"

namespace mlir::topt {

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
  Interval getRange(ArrayRef<int64_t> shape) const;
  bool isExactIn(RankedTensorType type) const;
};
using MaybeForm = std::optional<IndexForm>;

inline bool holdsIndices(Type element) {
  return element.isSignlessInteger(32) || element.isSignlessInteger(64);
}

MaybeForm getForm(Value value);
/// The fixed form of one `entry` of the index vectors of a gather or a scatter,
/// which lie along `dimension`. That may be the rank, if they have one entry.
MaybeForm getEntryForm(Value indices, int64_t dimension, int64_t entry);
/// None if they have different scalars.
MaybeForm addForms(IndexForm sum, const IndexForm &term);

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_ANALYSIS_INDEXFORMS_H
