//===- SequencePolicy.h - Which host code is worth one block --------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_SEQUENCEPOLICY_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_SEQUENCEPOLICY_H

#include "Dialect/Kernel/KernelOps.h"

namespace mlir::topt::simt {

class SequencePolicy {
public:
  /// Unless it may `optimize`, only scalar code is small.
  SequencePolicy(const SymbolTable &symbols, bool optimize)
      : symbols(symbols), optimize(optimize) {}

  /// Whether one block does `op`, and all inside it, about as fast as the host
  /// could launch it.
  bool isSmall(Operation *op);
  /// Such a loop is faster in a block of one thread, which needs no barriers.
  bool isLongScalarLoop(Operation *op) const;
  /// Whether each block of `launch` may do the scalar `ops` for itself.
  bool canLeadInto(ArrayRef<Operation *> ops, kernel::LaunchOp launch) const;

private:
  double getWork(kernel::LaunchOp launch);

  const SymbolTable &symbols;
  bool optimize;
  DenseMap<Attribute, double> kernelWork;
};

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_SEQUENCEPOLICY_H
