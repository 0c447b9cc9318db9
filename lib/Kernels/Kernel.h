//===- Kernel.h - A function that holds one kernel ------------------------===//

#ifndef TENSOROPT_KERNELS_KERNEL_H
#define TENSOROPT_KERNELS_KERNEL_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt {

/// See `topt_kernel.launch`.
class Kernel : public func::FuncOp {
public:
  explicit Kernel(func::FuncOp function) : func::FuncOp(function) {}
  static bool isKernel(func::FuncOp function);

  /// How many leading parallel loops its stages have in common.
  size_t getSharedLoops();
  void setSharedLoops(size_t count);
  /// Makes it an ordinary function.
  void removeSharedLoops();

  /// Its stages in order, or its one procedure.
  SmallVector<Operation *> getStages();
  OperandRange getReturned() { return front().getTerminator()->getOperands(); }

  /// The argument that `result` starts as a copy of.
  std::optional<unsigned> getInitOf(unsigned result);
  /// The last result that a map gives, which alone may replace an argument.
  std::optional<unsigned> getOverwritingResult();
  /// The arguments whose memory that result may take, because each element
  /// is read only to compute the one that replaces it.
  SmallVector<unsigned> getOverwritableArguments();
};

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_KERNEL_H
