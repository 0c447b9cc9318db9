//===- Hosts.cpp - The pipelines, as other compilers see them -------------===//

#include "Compiler/Emit.h"
#include "Target/GPU/Backend.h"
#include "TensorOpt-c/Registration.h"
#include "TensorOpt/Dialect/Ops.h"
#include "TensorOpt/Pipelines.h"

#include "mlir/CAPI/Registration.h"

using namespace mlir;

/// Without a `cpu`, for a GPU.
static void addHostPipeline(OpPassManager &pm, const llvm::TargetMachine *cpu,
                            const topt::OptimizationOptions &given,
                            topt::PipelinePart part) {
  tensor_opt::CompileOptions options{{.optimize = given.optimize,
                                      .structure = given.structure,
                                      .assumeFinite = given.assumeFinite,
                                      .schedules = given.schedules,
                                      .estimates = given.estimates,
                                      .lineTables = given.lineTables}};
  // The host has the machine, so the module need not name it.
  topt::addTargetPipeline(
      pm, *(cpu ? topt::createBackend(*cpu) : topt::createGpuBackend()),
      options, part);
}

void topt::addCpuPipeline(OpPassManager &pm, const llvm::TargetMachine &machine,
                          const OptimizationOptions &options) {
  addHostPipeline(pm, &machine, options, PipelinePart::Whole);
}

void topt::addCpuKernelFormation(OpPassManager &pm,
                                 const llvm::TargetMachine &machine,
                                 const OptimizationOptions &options) {
  addHostPipeline(pm, &machine, options, PipelinePart::FormKernels);
}

void topt::addCpuKernelLowering(OpPassManager &pm,
                                const llvm::TargetMachine &machine,
                                const OptimizationOptions &options) {
  addHostPipeline(pm, &machine, options, PipelinePart::LowerKernels);
}

void topt::addGpuPipeline(OpPassManager &pm,
                          const OptimizationOptions &options) {
  addHostPipeline(pm, nullptr, options, PipelinePart::Whole);
}

void topt::addGpuKernelFormation(OpPassManager &pm,
                                 const OptimizationOptions &options) {
  addHostPipeline(pm, nullptr, options, PipelinePart::FormKernels);
}

void topt::addGpuKernelLowering(OpPassManager &pm,
                                const OptimizationOptions &options) {
  addHostPipeline(pm, nullptr, options, PipelinePart::LowerKernels);
}

void topt::registerPipelines() {
  static const tensor_opt::CompileOptions options;
  static std::once_flag once;
  std::call_once(once, [] { registerPassesAndPipelines(options); });
}

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Topt, topt, topt::ToptDialect)

void topt_register_dialects(MlirDialectRegistry registry) {
  topt::registerDialects(*unwrap(registry));
}

void topt_register_pipelines() { topt::registerPipelines(); }
