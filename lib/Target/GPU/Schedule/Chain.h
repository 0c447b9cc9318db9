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
  /// Cuts the stages of `kernel` into chains.
  static std::vector<Chain> form(KernelOp kernel, ArrayRef<StageInfo> stages,
                                 const Temporaries &temporaries);

  const StageInfo &getLeader() const { return stages.front(); }
  ArrayRef<StageInfo> getStages() const { return stages; }
  /// Whether something outside the chain needs `result`.
  bool isStored(Value result) const { return stored.contains(result); }
  /// The stage with such results, unless there are several.
  const StageInfo *getOnlyStored() const;
  /// Those that reach memory.
  SmallVector<Access> getAccesses() const;
  size_t getOpCount() const;

  /// Computes and stores the results at `count` points. `lead` moves to one of
  /// them, and gives the leader's results there.
  void complete(BlockEmitter &b, int64_t count,
                function_ref<Scalars(int64_t)> lead) const;

private:
  bool contains(Value result) const;

  ArrayRef<StageInfo> stages;
  llvm::SmallDenseSet<Value> stored;
};

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_CHAIN_H
