//===- Runs.h - How long the lanes keep to one side of every border -------===//

#ifndef TENSOROPT_TARGET_CPU_VECTORIZE_RUNS_H
#define TENSOROPT_TARGET_CPU_VECTORIZE_RUNS_H

#include "Support/Emitter.h"
#include "Target/CPU/Vectorize/LaneAnalysis.h"

namespace mlir::topt::vectorize {

/// The number of lanes from index `first` on, `limit` at most, for which
/// `withinRun` holds. It may be 0.
Scalar emitRunLength(Emitter &e, const LaneAnalysis &withinRun, Scalar first,
                     Scalar limit);

} // namespace mlir::topt::vectorize

#endif // TENSOROPT_TARGET_CPU_VECTORIZE_RUNS_H
