//===- Attention.h - Scores that never leave the registers ----------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_ATTENTION_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_ATTENTION_H

#include "Target/GPU/Schedule/TensorCores.h"

namespace mlir::topt::simt {

/// A kernel whose scores are products on tensor cores, pass through maps, and
/// end in reductions and products along their rows. Each of those is a pass
/// that computes the scores again, so no softmax has to be recognised, and each
/// value has the bits that the program gives it.
class Attention {
public:
  /// A warp has 16 rows.
  static constexpr int64_t kThreads = 128, kRows = kThreads / 2;

  static std::optional<Attention> find(const ChainedKernel &kernel);

  /// Whether `chain` has scores, and so does nothing of its own.
  bool isRecomputed(const Chain &chain) const {
    return isScores(chain.getLeader().getOp()->getResult(0));
  }
  bool isPass(const Chain &chain) const;
  /// The other chains have schedules of their own.
  bool takes(const Chain &chain) const {
    return isRecomputed(chain) || isPass(chain);
  }

  SmallVector<int64_t> getTile() const;
  GpuAttentionAttr choosePlan() const;
  /// The shared memory that a pass takes, at most.
  int64_t countTileBytes(int64_t window) const;
  /// Whether some rows have fewer scores to compute than others.
  bool isUneven() const { return !products[0]->getBounds().empty(); }

  void emitPass(BlockEmitter &b, GpuAttentionAttr plan, const Chain &chain,
                const Box &tile) const;

private:
  friend class PassEmitter;

  bool isScores(Value tensor) const;
  bool hasTensorCores(const StageInfo &stage, ArrayRef<int64_t> head) const;
  /// Whether `access` reads the scores of its own row, in the column that
  /// `loop` counts.
  bool readsOwnScore(const StageInfo &stage, const Access &access,
                     size_t loop) const;
  bool suits(const Chain &chain) const;
  int64_t countColumns() const { return products[0]->getShape().back(); }
  /// The products and the maps that `pass` needs, in order.
  SmallVector<const StageInfo *> findSources(const StageInfo &pass) const;

  const ChainedKernel *kernel;
  /// Those that the scores come from. A gradient has two.
  SmallVector<const StageInfo *, 2> products;
  /// The number of shared loops, of which the last counts the rows.
  size_t rank;
};

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_ATTENTION_H
