//===- WindowMap.h - The windows of a gather or a scatter -----------------===//

#ifndef TENSOROPT_CONVERSION_WINDOWMAP_H
#define TENSOROPT_CONVERSION_WINDOWMAP_H

#include "Conversion/Lowering.h"

namespace mlir::topt {

/// How a point of a gather's result, or of a scatter's updates, names an
/// element of the operand.
struct WindowMap {
  Value indices;
  int64_t vectorDimension;
  /// The dimensions of the point that run within a window, and those of the
  /// operand along which they run.
  ArrayRef<int64_t> windowDimensions;
  SmallVector<int64_t> windowedDimensions;
  ArrayRef<int64_t> operandBatching, indicesBatching;
  /// The dimension of the operand for each entry of an index vector.
  ArrayRef<int64_t> indexedDimensions;

  /// `toStart` makes an index of an entry of an index vector.
  Scalars
  locate(Lowering &l, int64_t operandRank, const Scalars &point,
         function_ref<Scalar(Scalar entry, int64_t dimension)> toStart) const {
    Scalars vector =
        pick(point, otherDimensions(std::ssize(point), windowDimensions));
    bool hasVectors = vectorDimension < rankOf(indices);
    if (hasVectors)
      vector = insertAt(vector, vectorDimension, Scalar());

    Scalars located(operandRank, l.index(0));
    for (auto [to, from] :
         llvm::zip_equal(windowedDimensions, windowDimensions))
      located[to] = point[from];
    for (auto [to, from] : llvm::zip_equal(operandBatching, indicesBatching))
      located[to] = vector[from];
    for (auto [entry, to] : llvm::enumerate(indexedDimensions)) {
      if (hasVectors)
        vector[vectorDimension] = l.index(entry);
      located[to] = toStart(l.at(indices, vector), to) + located[to];
    }
    return located;
  }
};

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_WINDOWMAP_H
