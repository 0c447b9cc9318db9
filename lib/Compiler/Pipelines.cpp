//===- Pipelines.cpp - The phases, in order -------------------------------===//

#include "Compiler/Pipelines.h"

#include "Compiler/Estimates.h"
#include "Compiler/Passes.h"
#include "Conversion/Passes.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Structure/StructureOps.h"
#include "Import/Passes.h"
#include "Import/Text/Reader.h"
#include "Structure/Passes.h"
#include "Target/GPU/Backend.h"
#include "TensorOpt/Dialect/Ops.h"
#include "TensorOpt/Dialect/Tiling.h"
#include "Transforms/Passes.h"
#include "Upstream/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

static void addToptOptimization(OpPassManager &pm,
                                const topt::OptimizationOptions &options,
                                bool streamsNarrowScores = false) {
  pm.addPass(topt::createImportOpenSizesPass({.simplify = options.optimize}));
  topt::addNarrowTypeLowering(pm);
  topt::addGraphOptimization(pm, options.optimize);
  if (!options.optimize)
    return;
  if (options.structure)
    topt::addStructureRewrites(pm, {options.assumeFinite},
                               {streamsNarrowScores});
  pm.addNestedPass<func::FuncOp>(topt::createUnmarkCopiesPass());
}

void topt::addToptToLinalg(OpPassManager &pm, const TargetBackend &backend,
                           const OptimizationOptions &options) {
  pm.addPass(createPrepareUpstream({.raise = options.optimize}));
  backend.addPreparation(pm, options.optimize);
  addToptOptimization(pm, options, backend.streamsNarrowScores());
  backend.addConversion(pm, options.optimize);
}

void topt::addLinalgToKernels(OpPassManager &pm, const TargetBackend &backend,
                              const tensor_opt::CompileOptions &options,
                              std::unique_ptr<Pass> observer) {
  backend.addKernelFormation(pm, options.optimize);
  if (options.optimize && (options.scheduleTable || !options.schedules.empty()))
    pm.addPass(createTakeSchedules(backend.getModelName(), options));
  backend.addScheduleChoice(pm, options.optimize, std::move(observer));
}

void topt::addTargetPipeline(OpPassManager &pm, const TargetBackend &backend,
                             const tensor_opt::CompileOptions &options,
                             PipelinePart part) {
  bool isCpu = backend.getModelName() != kGpuModel;
  bool resumes = part == PipelinePart::LowerKernels;
  if (!resumes) {
    addImport(pm);
    if (!options.estimates.empty())
      pm.addPass(createSetEstimates({formatEstimates(options.estimates)}));
    addToptToLinalg(pm, backend, options.getOptimization());
    addLinalgToKernels(pm, backend, options);
  }
  pm.addPass(
      createRecordTarget({.model = backend.getModelName(),
                          .triple = isCpu ? options.triple : "",
                          .chip = isCpu ? options.cpu : options.gpuArchitecture,
                          .optimize = options.optimize,
                          .threads = isCpu ? options.threads : 0,
                          .resume = resumes}));
  if (part == PipelinePart::FormKernels)
    return;
  if (resumes)
    backend.addScheduleCompletion(pm, options.optimize);
  backend.addSchedules(pm, options.optimize);
  if (options.lineTables && isCpu)
    pm.addPass(createAddLineTables());
  backend.addPipelineEnd(pm);
  pm.addPass(createDescribeTarget());
}

void topt::addImportPipeline(OpPassManager &pm) { addImport(pm); }

void topt::addLinalgPipeline(OpPassManager &pm,
                             const OptimizationOptions &options) {
  addImport(pm);
  pm.addNestedPass<func::FuncOp>(createLowerOpenShapes());
  addToptOptimization(pm, options);
  addConversionToLinalg(pm, &kNamedLowerings);
  addLoweringToUpstream(pm);
}

void topt::registerDialects(DialectRegistry &registry) {
  // With those that the passes load, so that a text reads the same in a context
  // that has been used before.
  registry
      .insert<ToptDialect, kernel::KernelDialect, structure::StructureDialect,
              affine::AffineDialect, arith::ArithDialect,
              bufferization::BufferizationDialect, complex::ComplexDialect,
              func::FuncDialect, linalg::LinalgDialect, math::MathDialect,
              memref::MemRefDialect, scf::SCFDialect, tensor::TensorDialect,
              vector::VectorDialect>();
  func::registerInlinerExtension(registry);
  registerTilingInterface(registry);
}

void topt::registerInputDialects(DialectRegistry &registry) {
  registerDialects(registry);
  registerStablehloReader(registry);
  registerUpstreamInputDialects(registry);
}
