//===- Padding.h - Reads a tensor as if it were padded --------------------===//

#ifndef TENSOROPT_CONVERSION_PADDING_H
#define TENSOROPT_CONVERSION_PADDING_H

#include "Conversion/Lowering.h"

namespace mlir::topt {

/// What `topt.pad` does to one dimension.
struct Padding {
  int64_t low = 0, high = 0, interior = 0;
};

/// The elements of `tensors`, which have one shape, at `positions` within the
/// padded shape. In the padding they are what `outside` gives.
Scalars readPadded(Lowering &l, ValueRange tensors, ArrayRef<Scalar> positions,
                   ArrayRef<Padding> paddings, function_ref<Scalars()> outside);

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_PADDING_H
