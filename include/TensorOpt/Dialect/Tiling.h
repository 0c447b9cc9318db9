//===- Tiling.h - Upstream's tiling and fusion, on topt ---------*- C++ -*-===//

#ifndef TENSOROPT_DIALECT_TILING_H
#define TENSOROPT_DIALECT_TILING_H

namespace mlir {
class DialectRegistry;

namespace topt {

/// Gives the `topt` ops that have loops the `TilingInterface`. It needs
/// `registerShapeReification` too, and makes `tensor`, `affine` and `arith`
/// ops.
void registerTilingInterface(DialectRegistry &registry);

} // namespace topt
} // namespace mlir

#endif // TENSOROPT_DIALECT_TILING_H
