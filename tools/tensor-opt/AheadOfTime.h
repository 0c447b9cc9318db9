//===- AheadOfTime.h - A program as a C function in a file ----------------===//

#ifndef TENSOROPT_TOOLS_TENSOR_OPT_AHEADOFTIME_H
#define TENSOROPT_TOOLS_TENSOR_OPT_AHEADOFTIME_H

#include "Compiler/Pipelines.h"

#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Target/TargetMachine.h"

namespace tensor_opt {

struct AheadOfTimeOptions {
  mlir::topt::PipelineOptions pipeline;
  /// If empty: `main`, or else the only public function.
  std::string function;
  /// If empty, it is made of the name of the source.
  std::string entryName;
  int threads = 1;
  bool shared = false;
  std::string outputPath;
  /// Empty for no header.
  std::string headerPath;
};

/// Writes every file, or none.
llvm::Error compileAheadOfTime(llvm::MemoryBufferRef source,
                               llvm::TargetMachine &machine,
                               const AheadOfTimeOptions &options);

} // namespace tensor_opt

#endif // TENSOROPT_TOOLS_TENSOR_OPT_AHEADOFTIME_H
