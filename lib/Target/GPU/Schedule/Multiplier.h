//===- Multiplier.h - How a block multiplies two staged tiles -------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_MULTIPLIER_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_MULTIPLIER_H

#include "Target/GPU/Schedule/BlockEmitter.h"

namespace mlir::topt::simt {

/// Something about the rows of a product, and then about its columns.
template <typename T>
using Sides = std::array<T, 2>;

/// Shares the sums of a tile of results among the threads of a whole block.
class Multiplier {
public:
  virtual ~Multiplier() = default;

  /// Ordinary arithmetic on a square of registers. A side has at least 16
  /// lines.
  static std::unique_ptr<Multiplier> onCores(BlockEmitter &b,
                                             Sides<int64_t> lines, Type element,
                                             int64_t depth, bool contracts);
  /// For f16 and bf16, with sums in f32. A side has at least 32 lines. One that
  /// is not fetched `alongTerms` should be staged two terms at a time.
  static std::unique_ptr<Multiplier> onTensorCores(BlockEmitter &b,
                                                   Sides<int64_t> lines,
                                                   Type element,
                                                   Sides<bool> alongTerms);
  static constexpr int64_t kTensorCoreDepth = 32;

  /// The elements of a side's staged tile, padding included.
  virtual int64_t getTileSize(size_t side) const = 0;
  virtual IndexExpr getPosition(size_t side, const IndexExpr &line,
                                const IndexExpr &term) const = 0;

  /// The row and the column of one of this thread's sums.
  virtual Sides<IndexExpr> locateSum(int64_t number) const = 0;
  /// So many of its sums, from a multiple of it, are neighbours in a row.
  virtual int64_t getRun() const = 0;
  virtual Scalars accumulate(const Sides<Placement> &tiles,
                             const Scalars &sums) const = 0;
};

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_MULTIPLIER_H
