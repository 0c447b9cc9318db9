//===- RaggedTiles.h - Loops whose last tiles are smaller -----------------===//

#ifndef TENSOROPT_IMPORT_RAGGEDTILES_H
#define TENSOROPT_IMPORT_RAGGEDTILES_H

#include "mlir/IR/Operation.h"

namespace mlir::topt {

/// If `op` is an `scf.for` or `scf.forall` with constant bounds, whose slices
/// change their sizes a few times, replaces it with a loop for each stretch of
/// equal sizes. Gives those in order, or nothing.
SmallVector<Operation *> splitAtRaggedTiles(Operation *op);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_RAGGEDTILES_H
