//===- Artifact.h - Reading StableHLO's portable artifacts ----------------===//

#ifndef TENSOROPT_IMPORT_BYTECODE_VHLO_ARTIFACT_H
#define TENSOROPT_IMPORT_BYTECODE_VHLO_ARTIFACT_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::topt {

/// Whether `source` is a portable artifact, which is MLIR bytecode in the
/// dialect VHLO, or what `Exported.serialize()` in JAX wraps around one.
bool isPortableArtifact(llvm::MemoryBufferRef source);

/// Gives the verified module that StableHLO's text of the same program would,
/// or null after a diagnostic. `context` needs `registerStablehloReader`.
///
/// MLIR's own reader is not used: damaged bytes crash it, and it needs every op
/// to be registered. This one checks all that it reads, at any alignment.
OwningOpRef<ModuleOp> readPortableArtifact(llvm::MemoryBufferRef source,
                                           MLIRContext *context);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_BYTECODE_VHLO_ARTIFACT_H
