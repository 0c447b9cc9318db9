//===- Lowerings.h - The algorithms that only a GPU wants -----------------===//
//
// Each gives nothing where the ordinary lowering is as good. In the procedures
// that they emit, instances may cooperate as GPU/Threads.h describes, or
// meet in atomic updates of a flat result.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TARGET_GPU_LOWERINGS_LOWERINGS_H
#define TENSOROPT_TARGET_GPU_LOWERINGS_LOWERINGS_H

#include "Conversion/Lowering.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

Values lowerForGpu(Lowering &l, ReduceOp op);
Values lowerForGpu(Lowering &l, ScanOp op);
Values lowerForGpu(Lowering &l, ScatterOp op);
Values lowerForGpu(Lowering &l, SortOp op);
Values lowerForGpu(Lowering &l, TopKOp op);
Values lowerForGpu(Lowering &l, TridiagonalSolveOp op);

struct TridiagonalSystems;
/// Gives `x` with a flat batch; then, for each system and for all or each of
/// its right-hand sides, whether they must be solved again in a safer way.
Values solveByTree(const TridiagonalSystems &systems);

inline Scalars selectAll(Scalar condition, const Scalars &onTrue,
                         const Scalars &onFalse) {
  Scalars chosen;
  for (auto [first, second] : llvm::zip_equal(onTrue, onFalse))
    chosen.push_back(select(condition, first, second));
  return chosen;
}

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_LOWERINGS_LOWERINGS_H
