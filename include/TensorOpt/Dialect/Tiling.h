//===- Tiling.h - Upstream's tiling and fusion, on topt ---------*- C++ -*-===//

#ifndef TENSOROPT_DIALECT_TILING_H
#define TENSOROPT_DIALECT_TILING_H

namespace mlir {
class DialectRegistry;

namespace topt {

/// Gives the `topt` ops that have loops the `TilingInterface`, which makes
/// `tensor`, `affine` and `arith` ops. It includes `registerShapeReification`.
void registerTilingInterface(DialectRegistry &registry);

} // namespace topt
} // namespace mlir

#endif // TENSOROPT_DIALECT_TILING_H
