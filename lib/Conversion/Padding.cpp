//===- Padding.cpp - Reads a tensor as if it were padded ------------------===//

#include "Conversion/Padding.h"

namespace mlir::topt {

Scalars readPadded(Lowering &l, ValueRange tensors, ArrayRef<Scalar> positions,
                   ArrayRef<Padding> paddings,
                   function_ref<Scalars()> outside) {
  Scalars indices, conditions;
  for (int64_t dimension : llvm::seq(std::ssize(paddings))) {
    auto [low, high, interior] = paddings[dimension];
    Scalar i = positions[dimension] - low;
    if (low > 0)
      conditions.push_back(i >= 0);
    if (high > 0)
      conditions.push_back(i < l.size(tensors[0], dimension) * (interior + 1) -
                                   interior);
    if (interior > 0) {
      conditions.push_back(eq(l.mod(i, interior + 1), 0));
      i = l.floorDiv(i, interior + 1);
    }
    indices.push_back(i);
  }
  return l.chooseAll(
      l.all(conditions), [&] { return l.atAll(tensors, indices); }, outside);
}

} // namespace mlir::topt
