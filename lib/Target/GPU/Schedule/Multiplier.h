//===- Multiplier.h - How a block multiplies two staged tiles -------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_MULTIPLIER_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_MULTIPLIER_H

#include "Target/GPU/Schedule/TensorCores.h"

namespace mlir::topt::simt {

/// Shares the sums of a tile of results among the threads of a whole block.
class Multiplier {
public:
  virtual ~Multiplier() = default;

  /// Ordinary arithmetic on a square of registers. A side has at least 16
  /// lines.
  static std::unique_ptr<Multiplier>
  onCores(BlockEmitter &b, const Sides<TileLayout> &layouts, bool contracts);
  /// A side has at least 32 lines.
  static std::unique_ptr<Multiplier>
  onTensorCores(BlockEmitter &b, const Sides<TileLayout> &layouts,
                TensorCores cores);

  virtual Scalars accumulate(ArrayRef<Placement> tiles,
                             const Scalars &sums) const = 0;
  /// Moves the finished sums to the threads that will store them.
  virtual void regroup(Scalars &sums) const {}
  /// The row and the column of one of this thread's sums, after that.
  virtual Sides<IndexExpr> locateSum(int64_t number) const = 0;
  /// So many of its sums, from a multiple of it, are neighbours in a row.
  virtual int64_t getRun() const = 0;
};

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_MULTIPLIER_H
