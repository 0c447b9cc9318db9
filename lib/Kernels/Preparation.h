//===- Preparation.h - What follows from bound arguments alone ------------===//

#ifndef TENSOROPT_KERNELS_PREPARATION_H
#define TENSOROPT_KERNELS_PREPARATION_H

#include "Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt {

/// The values of a function of launches that are the same in every call.
class Preparation {
public:
  /// Without `takesKernels`, only those that are `add`ed are run once.
  Preparation(func::FuncOp function, ArrayRef<int64_t> bound,
              bool takesKernels);

  bool isFixed(Value value) const { return fixed.contains(value); }
  bool isMoved(Operation *op) const { return moved.contains(op); }
  /// `launch` is in the function's own block, and reads only fixed values.
  void add(kernel::LaunchOp launch);

  /// Moves what is run once to a function of its own, as `marks::prepared`
  /// says.
  void split();

private:
  bool readsOnlyFixed(Operation *op) const;

  func::FuncOp function;
  SmallVector<int64_t> bound;
  DenseSet<Value> fixed;
  /// Other ops with fixed results are cheap, and stay in both functions.
  DenseSet<Operation *> moved;
};

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_PREPARATION_H
