//===- Contraction.h - Products that a sum takes unrounded ----------------===//

#ifndef TENSOROPT_KERNELS_CONTRACTION_H
#define TENSOROPT_KERNELS_CONTRACTION_H

#include "mlir/IR/Operation.h"

namespace mlir::topt {

/// Whether `op` is a product or a sum of such a pair. LLVM may fuse those.
bool mayContract(Operation *op);
void setMayContract(Operation *op, bool may);

/// If `sum` is of such a pair, makes the two one `math.fma`, which every copy
/// then shares. Without `hasFma` it parts them instead.
void settleContraction(Operation *sum, bool hasFma);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_CONTRACTION_H
