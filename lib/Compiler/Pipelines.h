//===- Pipelines.h - The phases, in order ---------------------------------===//

#ifndef TENSOROPT_COMPILER_PIPELINES_H
#define TENSOROPT_COMPILER_PIPELINES_H

#include "Compiler/Options.h"
#include "Target/Backend.h"

namespace mlir::topt {

/// From imported `topt` to upstream dialects, procedures and library calls.
void addToptToLinalg(OpPassManager &pm, const TargetBackend &backend,
                     const OptimizationOptions &options);

/// From there to kernels with their schedules, which `observer` sees.
void addLinalgToKernels(OpPassManager &pm, const TargetBackend &backend,
                        const tensor_opt::CompileOptions &options,
                        std::unique_ptr<Pass> observer = nullptr);

enum class PipelinePart : uint8_t { Whole, FormKernels, LowerKernels };

/// The named pipeline of `backend`, from JAX's text or `topt`, or half of it.
void addTargetPipeline(OpPassManager &pm, const TargetBackend &backend,
                       const tensor_opt::CompileOptions &options,
                       PipelinePart part = PipelinePart::Whole);

/// Registers every pass, and the named pipelines. These read `defaults` when
/// they are built, so it must outlive them.
void registerPassesAndPipelines(const tensor_opt::CompileOptions &defaults);

/// What a program may be written in, and what the pipelines need beside it.
void registerInputDialects(DialectRegistry &registry);

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_PIPELINES_H
