//===- Simplify.h - The parts of topt-simplify ----------------------------===//

#ifndef TENSOROPT_TRANSFORMS_SIMPLIFY_H
#define TENSOROPT_TRANSFORMS_SIMPLIFY_H

#include "Dialect/Topt/Canonical/Rules.h"

namespace mlir::topt {

/// Cheaper arithmetic: small powers, and what known ranges make needless.
void addArithmeticRules(Rules &rules);

/// Gathers and scatters that need no tensor of indices.
void addIndexingRules(Rules &rules);
/// Sliding windows whose work does not grow with their size.
void addWindowRules(Rules &rules);

// Each of these tells whether it changed anything.

/// Leaves unused each carry that never changes, or always equals another.
bool forwardCarries(Operation *function);

/// Removes the ops, carries and results of branches that nothing depends on,
/// even where they depend on each other.
bool removeDeadValues(Operation *function);

} // namespace mlir::topt

#endif // TENSOROPT_TRANSFORMS_SIMPLIFY_H
