//===- LaneAnalysis.h - How each value changes from lane to lane ----------===//

#ifndef TENSOROPT_TARGET_CPU_VECTORIZE_LANEANALYSIS_H
#define TENSOROPT_TARGET_CPU_VECTORIZE_LANEANALYSIS_H

#include "Dialect/Kernel/KernelOps.h"
#include "Target/CPU/Vectorize/Indices.h"

namespace mlir::topt::vectorize {

/// What a value gains from one lane to the next: 0 if it is *uniform*, another
/// constant if it is *linear*, and nothing if it is *varying*. Only a varying
/// value needs a vector; for the others, that of the first lane says it all.
using Stride = std::optional<int64_t>;

/// The values that the last operands of `op` flow into, if it is an scf op or
/// ends one of their regions.
ValueRange getFlowTargets(Operation *op);

class LaneAnalysis {
public:
  /// Comparisons, clamps, quotients and remainders of linear values are uniform
  /// or linear within *runs* of lanes. If `shortestRun` is not 0, the analysis
  /// holds only within a run, and counts on runs of about that length or more.
  LaneAnalysis(kernel::LanesOp lanes, Ranges &ranges, int64_t shortestRun = 0);

  Stride getStride(Value value) const { return strides.lookup_or(value, 0); }
  bool isUniform(Value value) const { return getStride(value) == 0; }
  bool isVarying(Value value) const { return !getStride(value); }
  /// Whether each lane has its own `buffer`.
  bool isPrivate(Value buffer) const;
  /// Whether the stride of `value` is true of it as a number, and not only
  /// modulo the size of its type.
  bool neverWraps(Value value) const;

  /// Whether the lanes can run in step.
  bool canVectorize() const;
  /// The branches that need masks and the accesses that need gathers.
  int64_t countIrregularOps() const;
  /// The ops whose behaviour changes where a run ends.
  ArrayRef<Operation *> getRunLimiters() const {
    return limiters.getArrayRef();
  }

  kernel::LanesOp lanes;
  Ranges &ranges;

private:
  void visit(Block &block);
  void flow(Operation *op);
  Stride infer(Operation *op);
  Stride inferLinear(Operation *op) const;
  Stride inferWithinRun(Operation *op) const;
  bool canVectorize(Operation *op) const;

  int64_t shortestRun;
  DenseMap<Value, Stride> strides;
  /// What can be computed from the lane's index alone, ahead of the body.
  DenseSet<Value> predictable;
  SetVector<Operation *> limiters;
  bool changed = false;
};

} // namespace mlir::topt::vectorize

#endif // TENSOROPT_TARGET_CPU_VECTORIZE_LANEANALYSIS_H
