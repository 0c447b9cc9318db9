//===- Lapack.h - JAX's linear algebra calls ------------------------------===//

#ifndef TENSOROPT_IMPORT_HANDLERS_LAPACK_LAPACK_H
#define TENSOROPT_IMPORT_HANDLERS_LAPACK_LAPACK_H

namespace mlir::topt {

class ImportRegistry;

/// The `lapack_*_ffi` custom calls, and their twins for CUDA.
void addLapackCalls(ImportRegistry &registry);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_HANDLERS_LAPACK_LAPACK_H
