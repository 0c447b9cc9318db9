//===- BorderRuns.h - How long the lanes keep to one side of borders ------===//

#ifndef TENSOROPT_TARGET_CPU_VECTORIZE_BORDERRUNS_H
#define TENSOROPT_TARGET_CPU_VECTORIZE_BORDERRUNS_H

#include "Support/Emitter.h"
#include "Target/CPU/Vectorize/LaneAnalysis.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::topt::vectorize {

/// Lanes for which an analysis made for runs holds.
struct Run {
  /// It may be 0.
  Scalar length;
  /// The comparisons and quotients that stay the same all along it.
  IRMapping invariants;
};

/// The run from index `first` on, of `limit` lanes at most.
Run findRun(Emitter &e, const LaneAnalysis &withinRun, Scalar first,
            Scalar limit);

/// Turns into a branch each select that is uniform only within runs and would
/// discard a loaded vector. Returns whether there was one.
bool branchAroundLoads(const LaneAnalysis &analysis,
                       const LaneAnalysis &withinRun);

} // namespace mlir::topt::vectorize

#endif // TENSOROPT_TARGET_CPU_VECTORIZE_BORDERRUNS_H
