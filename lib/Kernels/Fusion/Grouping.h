//===- Grouping.h - Which stages make up each kernel ----------------------===//

#ifndef TENSOROPT_KERNELS_FUSION_GROUPING_H
#define TENSOROPT_KERNELS_FUSION_GROUPING_H

#include "mlir/IR/Block.h"

namespace mlir::topt {

class StageInfo;

/// What a target says about stages that share a kernel.
struct GroupingPolicy {
  double (*getWork)(const StageInfo &stage);
  /// Whether `stage` still runs well if only its first loops are cut into
  /// tiles.
  bool (*toleratesSharing)(const StageInfo &stage, size_t sharedLoops);
  /// Stages with less work between them may share a kernel in any case.
  double smallWork;
  /// Of the pass that follows this policy, so that a reproducer finds it again.
  const char *passName;
};

struct StageGroup {
  /// In order. Nothing outside uses a result before the last of them.
  SmallVector<Operation *> stages;
  size_t sharedLoops;
};

/// Puts each stage and procedure directly in `block` into one group. Without a
/// `policy`, it is alone there.
std::vector<StageGroup> groupStages(Block &block, const GroupingPolicy *policy);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_FUSION_GROUPING_H
