//===- Grouping.h - Which stages make up each kernel ----------------------===//

#ifndef TENSOROPT_KERNELS_GROUPING_H
#define TENSOROPT_KERNELS_GROUPING_H

#include "mlir/IR/Block.h"

namespace mlir::topt {

struct StageGroup {
  /// In order. Nothing outside uses a result before the last of them.
  SmallVector<Operation *> stages;
  size_t sharedLoops;
};

/// Puts each stage and procedure directly in `block` into one group. Unless
/// `merge` is set, it is alone there.
std::vector<StageGroup> groupStages(Block &block, bool merge, bool forGpu);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_GROUPING_H
