//===- Combiners.h - Reductions whose terms go in any order ---------------===//

#ifndef TENSOROPT_KERNELS_COMBINERS_H
#define TENSOROPT_KERNELS_COMBINERS_H

#include "Kernels/Analysis/StageInfo.h"
#include "Support/Emitter.h"

namespace mlir::topt {

/// Whether a long run of terms must be taken in blocks to stay accurate.
bool roundsTotals(const StageInfo &stage);
Scalars getIdentities(Emitter &e, const StageInfo &stage);
/// Applies the combiners of `stage`, to one point's results or to several in a
/// row.
Scalars combine(const StageInfo &stage, const Scalars &lhs, const Scalars &rhs);
/// The values of the body that go into the combiners.
SmallVector<Value> getContributions(const StageInfo &stage);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_COMBINERS_H
