//===- Passes.h - From topt to upstream dialects --------------------------===//

#ifndef TENSOROPT_CONVERSION_PASSES_H
#define TENSOROPT_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#include "Conversion/Passes.h.inc"

class Lowering;

/// A target's own algorithms.
struct TargetLowerings {
  /// Gives nothing where the ordinary lowering is as good.
  SmallVector<Value> (*lower)(Lowering &l, Operation *op);
  void (*registerDialects)(DialectRegistry &registry);
  /// Of the pass that uses them, so that a reproducer finds it again.
  const char *passName;
  /// Without it, `lower` is asked only about ops whose sizes are known.
  bool takesUnknownSizes = false;
  /// If set, may change in place each op that any lowering has emitted.
  void (*finish)(Operation *emitted) = nullptr;
};

/// For a host compiler: named linalg ops, slices and indexing maps.
extern const TargetLowerings kNamedLowerings;

std::unique_ptr<Pass> createConvertToLinalg(const TargetLowerings *own);

/// From topt to upstream dialects, procedures and library calls. `own` must
/// outlive the passes.
void addConversionToLinalg(OpPassManager &pm,
                           const TargetLowerings *own = nullptr);

/// From there to upstream dialects alone, for another compiler to go on with.
void addLoweringToUpstream(OpPassManager &pm);

void registerConversionPasses();

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_PASSES_H
