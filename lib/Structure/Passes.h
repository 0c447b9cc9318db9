//===- Passes.h - Rewrites that follow from matrix structure --------------===//

#ifndef TENSOROPT_STRUCTURE_PASSES_H
#define TENSOROPT_STRUCTURE_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#include "Structure/Passes.h.inc"

struct StructureOptions {
  /// Leaves out the search for values that would make NaN of a skipped zero.
  bool assumeFinite = false;
};

/// From simplified topt to topt and topt_structure.
void addStructureRewrites(OpPassManager &pm, const StructureOptions &options);

void registerStructurePasses();

} // namespace mlir::topt

#endif // TENSOROPT_STRUCTURE_PASSES_H
