//===- AheadOfTime.h - A program as a C function in a file ----------------===//

#ifndef TENSOROPT_AHEADOFTIME_AHEADOFTIME_H
#define TENSOROPT_AHEADOFTIME_AHEADOFTIME_H

#include "Compiler/Options.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace tensor_opt {

/// What to write, and where.
struct Artifacts {
  /// If empty, it is made of the name of the source.
  std::string entryName;
  bool shared = false;
  std::string outputPath;
  /// Empty for no header.
  std::string headerPath;
  /// libTensorOptRuntime.a, which a shared library may have to link.
  std::string runtimePath;
};

/// Writes every file, or none. The `threads` of `options` are those of a call.
llvm::Error compileAheadOfTime(llvm::MemoryBufferRef source,
                               const CompileOptions &options,
                               const Artifacts &artifacts);

} // namespace tensor_opt

#endif // TENSOROPT_AHEADOFTIME_AHEADOFTIME_H
