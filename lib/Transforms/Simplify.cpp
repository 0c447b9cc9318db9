//===- Simplify.cpp - Rewrites that save work -----------------------------===//

#include "Transforms/Simplify.h"

#include "Transforms/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::topt {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "Transforms/Passes.h.inc"

namespace {
struct Simplify : impl::SimplifyPassBase<Simplify> {
  /// A round can open up another, but a limit keeps the time linear.
  static constexpr int MaxRounds = 6;

  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet set(context);
    context->getLoadedDialect<ToptDialect>()->getCanonicalizationPatterns(set);
    Rules rules(set);
    addArithmeticRules(rules);
    addIndexingRules(rules);
    addWindowRules(rules);
    patterns = std::move(set);
    return success();
  }

  bool applyRules() {
    auto config =
        GreedyRewriteConfig()
            .setUseTopDownTraversal()
            .setMaxIterations(1)
            .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
    bool changed = false;
    // This fails when it stops short of a fixed point, which is no error.
    (void)applyPatternsGreedily(getOperation(), patterns, config, &changed);
    return changed;
  }

  bool mergeEqualOps() {
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance;
    bool changed = false;
    eliminateCommonSubExpressions(rewriter, dominance, getOperation(),
                                  &changed);
    return changed;
  }

  void runOnOperation() override {
    if (getOperation().isExternal())
      return;
    bool changed = true;
    for (int round = 0; changed && round < MaxRounds; ++round) {
      changed = forwardCarries(getOperation());
      changed |= removeDeadValues(getOperation());
      // Merging first gives true counts to the rules that ask for a sole use.
      changed |= mergeEqualOps();
      changed |= applyRules();
    }
  }

  FrozenRewritePatternSet patterns;
};
} // namespace

} // namespace mlir::topt
