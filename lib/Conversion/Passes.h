//===- Passes.h - From topt to upstream dialects --------------------------===//

#ifndef TENSOROPT_CONVERSION_PASSES_H
#define TENSOROPT_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#include "Conversion/Passes.h.inc"

/// Marks each loop that comes from a `topt.while`, which a caller may stop.
constexpr llvm::StringLiteral interruptibleAttrName = "topt.interruptible";

/// From topt to upstream dialects, procedures and library calls. Only the GPU
/// schedules can run the procedures that `forGpu` allows.
void addConversionToLinalg(OpPassManager &pm, bool forGpu = false);

/// From there to upstream dialects alone, for another compiler to go on with.
void addLoweringToUpstream(OpPassManager &pm);

void registerConversionPasses();

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_PASSES_H
