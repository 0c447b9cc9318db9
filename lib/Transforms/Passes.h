//===- Passes.h - Passes from topt to topt --------------------------------===//

#ifndef TENSOROPT_TRANSFORMS_PASSES_H
#define TENSOROPT_TRANSFORMS_PASSES_H

#include "TensorOpt/Dialect/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#include "Transforms/Passes.h.inc"

/// Inlines every call and forms scans. With `optimize`, also simplifies the
/// program within the numerical contract.
void addGraphOptimization(OpPassManager &pm, bool optimize);

void registerTransformsPasses();

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_PASSES_H
