//===- Solves.cpp - Canonical forms around solves -------------------------===//

#include "Dialect/Topt/Canonical/Rules.h"

namespace mlir::topt {

/// select(info == 0, x, NaN) -> x. JAX guards every tridiagonal solve so, at
/// the cost of a pass over `x`, which is NaN in those systems already.
static Value dropSingularityGuard(GraphBuilder &, SelectOp op) {
  auto solve = op.getOnTrue().getDefiningOp<TridiagonalSolveOp>();
  if (!solve || !isNan(getSplatElement(op.getOnFalse())))
    return {};
  Value succeeded = op.getPredicate();
  if (auto spread = succeeded.getDefiningOp<BroadcastOp>()) {
    if (!countsFromZero(spread.getDimensions()))
      return {};
    succeeded = spread.getOperand();
  }
  auto test = succeeded.getDefiningOp<CompareOp>();
  bool isGuard = test && test.getDirection() == Comparison::EQ &&
                 test.getLhs() == solve.getInfo() &&
                 getSplatInteger(test.getRhs()) == 0;
  return isGuard ? op.getOnTrue() : Value();
}

void addSolveForms(Rules &rules) { rules.add(dropSingularityGuard); }

} // namespace mlir::topt
