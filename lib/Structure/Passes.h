//===- Passes.h - Rewrites that follow from matrix structure --------------===//

#ifndef TENSOROPT_STRUCTURE_PASSES_H
#define TENSOROPT_STRUCTURE_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#include "Structure/Passes.h.inc"

/// From simplified topt to topt and topt_structure.
void addStructureRewrites(OpPassManager &pm,
                          const UseKnownElementsPassOptions &options,
                          const SkipUnreadElementsPassOptions &skipping);

void registerStructurePasses();

} // namespace mlir::topt

#endif // TENSOROPT_STRUCTURE_PASSES_H
