//===- FusionPlan.h - Which maps are computed where they are read ---------===//

#ifndef TENSOROPT_KERNELS_FUSION_FUSIONPLAN_H
#define TENSOROPT_KERNELS_FUSION_FUSIONPLAN_H

#include "mlir/IR/Operation.h"

namespace mlir::topt {

struct FusionPlan {
  /// The maps that their readers compute.
  DenseSet<Operation *> fused;
  /// The stages and procedures whose results are stored. A map that costs
  /// nothing may be in both sets, and one that nothing reads is in neither.
  DenseSet<Operation *> stored;
  /// The stages that take in none of those, and read only from memory.
  DenseSet<Operation *> alone;
};

/// `ops` are those of one function outside its stages, in order.
FusionPlan planFusion(ArrayRef<Operation *> ops);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_FUSION_FUSIONPLAN_H
