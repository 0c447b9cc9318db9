//===- Inference.h - The sizes of every value of a function ---------------===//

#ifndef TENSOROPT_KERNELS_SIZES_INFERENCE_H
#define TENSOROPT_KERNELS_SIZES_INFERENCE_H

#include "Kernels/Sizes/Conditions.h"
#include "Kernels/Sizes/Integers.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt {

/// What follows from the sizes of a function's arguments.
struct InferredSizes {
  /// `given` has one for each `?` of those. Changes nothing. Fails, and says
  /// why, if some size does not follow.
  static FailureOr<InferredSizes> compute(func::FuncOp function,
                                          ArrayRef<Size> given);

  Extents getExtentsOf(Value array) const;

  /// Of each tensor and memref that has a `?`, in order.
  llvm::MapVector<Value, Extents> open;
  KnownIntegers integers;
  /// All that the ops assume and that is not plain to see.
  std::vector<Condition> conditions;
};

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_SIZES_INFERENCE_H
