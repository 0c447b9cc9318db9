//===- Chain.h - Stages that pass their results in registers --------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_CHAIN_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_CHAIN_H

#include "Dialect/Kernel/KernelOps.h"
#include "Kernels/Buffers/Temporaries.h"
#include "Target/GPU/Schedule/BlockEmitter.h"

namespace mlir::topt::simt {

/// A stage, and the maps after it that read it only at their own point. The
/// thread that has the stage's result at a point computes theirs too.
class Chain {
public:
  const StageInfo &getLeader() const { return stages.front(); }
  bool isReduction() const {
    auto leader = dyn_cast<kernel::StageOp>(getLeader().getOp());
    return leader && leader.isReduction();
  }
  MLIRContext *getContext() const { return getLeader().getOp()->getContext(); }
  ArrayRef<StageInfo> getStages() const { return stages; }
  /// Whether something outside the chain needs `result`.
  bool isStored(Value result) const { return stored.contains(result); }
  /// The stage with such results, unless there are several.
  const StageInfo *getOnlyStored() const;
  /// Whether a block that has `tile` walks through windows of the last loop,
  /// and leaves out those with no needed result.
  bool hasWindows(const Box &tile) const;
  static constexpr int64_t kWindow = 128;
  /// Those that reach memory.
  SmallVector<Access> getAccesses() const;
  size_t getOpCount() const;

  /// Computes and stores the results at `count` points. `lead` moves to one of
  /// them, and gives the leader's results there.
  void complete(BlockEmitter &b, int64_t count,
                function_ref<Scalars(int64_t)> lead) const;

private:
  friend struct ChainedKernel;
  bool contains(Value result) const;

  ArrayRef<StageInfo> stages;
  llvm::SmallDenseSet<Value> stored;
};

/// The stages of a kernel, cut into chains.
struct ChainedKernel {
  explicit ChainedKernel(KernelOp kernel);
  ChainedKernel(const ChainedKernel &) = delete;

  /// The tile of `sizes` that is at `place` among the others.
  Box getTile(ArrayRef<int64_t> sizes, ArrayRef<IndexExpr> place) const;

  std::vector<StageInfo> stages;
  Temporaries temporaries;
  std::vector<Chain> chains;
  /// The shared loops, or none for a lone chain.
  ArrayRef<Size> tiledLoops;
  /// What the chains pass each other, and its bytes for one point of those.
  SetVector<unsigned> slots;
  Size bytes;
};

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_CHAIN_H
