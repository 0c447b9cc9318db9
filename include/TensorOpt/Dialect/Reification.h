//===- Reification.h - The sizes of results, as values ----------*- C++ -*-===//

#ifndef TENSOROPT_DIALECT_REIFICATION_H
#define TENSOROPT_DIALECT_REIFICATION_H

namespace mlir {
class DialectRegistry;

namespace topt {

/// Gives `topt` ops the `ReifyRankedShapedTypeOpInterface`. It stands apart
/// from the dialect because it makes `tensor` and `arith` ops.
void registerShapeReification(DialectRegistry &registry);

} // namespace topt
} // namespace mlir

#endif // TENSOROPT_DIALECT_REIFICATION_H
