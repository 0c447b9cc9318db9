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

Values lowerReduceForGpu(Lowering &l, ReduceOp op);
Values lowerScanForGpu(Lowering &l, ScanOp op);
Values lowerScatterForGpu(Lowering &l, ScatterOp op);
Values lowerSortForGpu(Lowering &l, SortOp op);
Values lowerTopKForGpu(Lowering &l, TopKOp op);
Values lowerTridiagonalSolveForGpu(Lowering &l, TridiagonalSolveOp op);

struct TridiagonalSystems;
/// Gives `x` with a flat batch; then, for each system and for all or each of
/// its right-hand sides, whether they must be solved again in a safer way.
Values solveByTree(const TridiagonalSystems &systems);

inline void writeAll(Lowering &l, ValueRange memrefs, ArrayRef<Scalar> indices,
                     ArrayRef<Scalar> elements) {
  for (auto [memref, element] : llvm::zip_equal(memrefs, elements))
    l.write(memref, indices, element);
}

inline Scalars readAll(Lowering &l, ValueRange memrefs,
                       ArrayRef<Scalar> indices) {
  return llvm::map_to_vector<4>(
      memrefs, [&](Value memref) { return l.read(memref, indices); });
}

inline Scalars selectAll(Scalar condition, const Scalars &onTrue,
                         const Scalars &onFalse) {
  Scalars chosen;
  for (auto [first, second] : llvm::zip_equal(onTrue, onFalse))
    chosen.push_back(select(condition, first, second));
  return chosen;
}

inline Values makeEmptyResults(Lowering &l, Operation *op) {
  return llvm::map_to_vector(op->getResultTypes(),
                             [&](Type type) { return l.empty(type); });
}

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_LOWERINGS_LOWERINGS_H
