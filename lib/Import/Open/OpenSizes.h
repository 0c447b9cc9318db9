//===- OpenSizes.h - Importing ops whose sizes stay open ------------------===//

#ifndef TENSOROPT_IMPORT_OPEN_OPENSIZES_H
#define TENSOROPT_IMPORT_OPEN_OPENSIZES_H

#include "Dialect/Topt/SizeForms.h"
#include "Import/Open/SizeTracer.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::topt {

/// What the handlers share while they import ops with open sizes.
struct OpenSizes {
  explicit OpenSizes(MLIRContext *context) : forms(context) {}

  SizeTracer tracer;
  SizeForms forms;
  /// The sizes that a block has asserted to fit an `i32`.
  DenseSet<std::pair<Block *, AffineExpr>> narrowed;
};

/// The operands of a topt op that must follow from sizes for it to be compiled.
OperandRange getSizeOperands(Operation *op);

/// Whether an op in `module` waits for sizes, takes them as values, or has a
/// type with bounds.
bool hasOpenSizes(ModuleOp module);

/// Replaces bounds with assertions, and makes calls of the ops that stand for
/// one, so that they can be inlined.
LogicalResult prepareOpenSizes(ModuleOp module);

/// Imports every op that waits, or fails. Sizes that pass through a call count
/// as data, so inline first.
LogicalResult importOpenSizes(ModuleOp module);

/// The `topt.custom_call` that stands for one of `topt_lapack` whose sizes are
/// open. Its parameters are the routine, the flags and the rank of the batch.
inline constexpr StringLiteral kOpenLapackCallee = "topt_lapack_open";

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_OPEN_OPENSIZES_H
