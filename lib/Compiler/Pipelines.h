//===- Pipelines.h - The phases, in order ---------------------------------===//

#ifndef TENSOROPT_COMPILER_PIPELINES_H
#define TENSOROPT_COMPILER_PIPELINES_H

#include "Compiler/Options.h"
#include "Target/Backend.h"

namespace mlir::topt {

/// From imported `topt` to upstream dialects, procedures and library calls.
void addToptToLinalg(OpPassManager &pm, const TargetBackend &backend,
                     const OptimizationOptions &options);

/// From there to the loops of the kernels. `observer` sees them once formed.
void addLinalgToLoops(OpPassManager &pm, const TargetBackend &backend,
                      const OptimizationOptions &options,
                      std::unique_ptr<Pass> observer = nullptr);

/// The whole pipeline of `backend`, from JAX's text or `topt`.
void addTargetPipeline(OpPassManager &pm, const TargetBackend &backend,
                       const OptimizationOptions &options);

/// Registers every pass, and the named pipelines. These read `options` when
/// they are built, so it must outlive them and by then name a valid CPU.
void registerPassesAndPipelines(const tensor_opt::CompileOptions &options);

/// What a program may be written in, and what the pipelines need beside it.
void registerInputDialects(DialectRegistry &registry);

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_PIPELINES_H
