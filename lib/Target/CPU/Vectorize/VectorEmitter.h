//===- VectorEmitter.h - Shuffles, masks and contiguous accesses ----------===//

#ifndef TENSOROPT_TARGET_CPU_VECTORIZE_VECTOREMITTER_H
#define TENSOROPT_TARGET_CPU_VECTORIZE_VECTOREMITTER_H

#include "Support/Emitter.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::vectorize {

/// The lanes of one vector that are in use.
struct Mask {
  /// No lane from this one on is.
  int64_t count;
  /// Says which of the others are. If null, all of them.
  Scalar bits;
  /// Whether all lanes are, if there is a cheaper way to tell than from `bits`.
  Scalar isFull;
};

class VectorEmitter : public Emitter {
public:
  VectorEmitter(Operation *before, const CpuModel &target)
      : Emitter(before->getLoc(), before), target(target) {}

  Scalar splat(Value scalar, int64_t lanes);
  /// 0, `step`, 2 `step` and so on, plus `first`.
  Scalar ramp(VectorType type, int64_t first, int64_t step);
  /// Converts between integer and index types, as scalars or as vectors.
  Scalar resize(Value value, Type element, bool isSigned = true);

  /// The elements at `positions` of `sources` laid end to end. The sources have
  /// one type, and a negative position is a lane that does not matter.
  Scalar pick(ArrayRef<Scalar> sources, ArrayRef<int64_t> positions);
  Scalar slice(Scalar vector, int64_t first, int64_t count);
  Scalar extract(Scalar vector, int64_t lane);

  Scalar any(Scalar bits);
  /// `mask` as a vector of `lanes` booleans.
  Scalar getBits(const Mask &mask, int64_t lanes);

  /// Consecutive elements. Lanes outside `mask` are not written, and are read
  /// only if they are inside `buffer`.
  Scalar load(Value buffer, Scalar start, int64_t lanes, const Mask &mask);
  void store(Value buffer, Scalar start, Scalar value, const Mask &mask);
  Scalar load(Value buffer, Scalar start, int64_t lanes);
  void store(Value buffer, Scalar start, Scalar value);

  /// The transpose of `count` elements from each index in `rows`. Both numbers
  /// are powers of two, and there are no fewer rows than columns.
  Scalars loadColumns(Value buffer, ArrayRef<Scalar> rows, int64_t count);
  /// The inverse. Of rows at one index, the first wins.
  void storeColumns(Value buffer, ArrayRef<Scalar> rows,
                    const Scalars &columns);

  const CpuModel target;
};

inline int64_t getLaneCount(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

inline int64_t getBitWidth(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex() ? IndexType::kInternalStorageBitWidth
                           : element.getIntOrFloatBitWidth();
}

} // namespace mlir::topt::vectorize

#endif // TENSOROPT_TARGET_CPU_VECTORIZE_VECTOREMITTER_H
