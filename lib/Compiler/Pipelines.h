//===- Pipelines.h - The phases, in order ---------------------------------===//

#ifndef TENSOROPT_COMPILER_PIPELINES_H
#define TENSOROPT_COMPILER_PIPELINES_H

#include "Target/Backend.h"
#include "Target/CPU/Model.h"
#include "TensorOpt/Pipelines.h"

namespace mlir::topt {

/// From imported `topt` to upstream dialects, procedures and library calls.
void addToptToLinalg(OpPassManager &pm, const TargetBackend &backend,
                     const OptimizationOptions &options);

/// From there to the end of the pipeline of `backend`.
void addLinalgToTarget(OpPassManager &pm, const TargetBackend &backend,
                       const OptimizationOptions &options);

/// Both, from JAX's text or `topt`.
void addTargetPipeline(OpPassManager &pm, const TargetBackend &backend,
                       const OptimizationOptions &options);

/// Registers every pass, and the named pipelines. These read `options` and
/// `cpu` when they are built, so both must outlive them.
void registerPassesAndPipelines(const OptimizationOptions &options,
                                const CpuModel &cpu);

/// What a program may be written in, and what the pipelines need beside it.
void registerInputDialects(DialectRegistry &registry);

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_PIPELINES_H
