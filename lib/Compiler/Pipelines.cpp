//===- Pipelines.cpp - The phases, in order -------------------------------===//

#include "Compiler/Pipelines.h"

#include "Conversion/Passes.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Import/Passes.h"
#include "Import/Reader.h"
#include "Kernels/Passes.h"
#include "Structure/Passes.h"
#include "Structure/StructureOps.h"
#include "Target/CPU/LLVM/Passes.h"
#include "Target/CPU/Passes.h"
#include "Target/GPU/LLVM/Passes.h"
#include "Target/GPU/Schedule/Passes.h"
#include "TensorOpt/Dialect/Ops.h"
#include "TensorOpt/Dialect/Reification.h"
#include "TensorOpt/Pipelines.h"
#include "Transforms/Passes.h"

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
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

static void addToptOptimization(OpPassManager &pm,
                                const topt::PipelineOptions &options) {
  using namespace topt;
  addGraphOptimization(pm, options.optimize);
  if (options.optimize && options.structure)
    addStructureRewrites(pm, {options.assumeFinite});
  if (options.optimize)
    pm.addNestedPass<func::FuncOp>(createUnmarkCopiesPass());
  if (options.hasCublas && options.optimize)
    pm.addPass(createOffloadProducts(options.hasCublas));
}

void topt::addToptToLinalg(OpPassManager &pm, const PipelineOptions &options) {
  addToptOptimization(pm, options);
  pm.addPass(createAdmitUpstream({.externalCalls = !options.forGpu}));
  addConversionToLinalg(pm, options.forGpu && options.optimize);
}

void topt::addLinalgToCpu(OpPassManager &pm, const PipelineOptions &options) {
  CpuOptions cpu{options.optimize, options.target};
  addKernelFormation(pm, getKernelOptions(cpu));
  options.addKernelPasses(pm);
  addCpuCodegen(pm, cpu);
}

void topt::addLinalgToGpu(OpPassManager &pm, const PipelineOptions &options) {
  addKernelFormation(pm, {.optimize = options.optimize, .forGpu = true});
  options.addKernelPasses(pm);
  addGpuSchedules(pm, options.optimize);
}

void topt::addGpuHostLowering(OpPassManager &pm) {
  pm.addPass(createNameEntriesPass());
  addLoweringToPointers(pm);
}

void topt::buildLinalgPipeline(OpPassManager &pm,
                               const PipelineOptions &options) {
  addImport(pm);
  addToptOptimization(pm, options);
  addConversionToLinalg(pm);
  addLoweringToUpstream(pm);
}

void topt::buildCpuPipeline(OpPassManager &pm, const PipelineOptions &options) {
  addImport(pm);
  addToptToLinalg(pm, options);
  addLinalgToCpu(pm, options);
  pm.addPass(createConvertToLLVMPass(options.target));
}

void topt::buildGpuPipeline(OpPassManager &pm, PipelineOptions options) {
  options.forGpu = true;
  addImport(pm);
  addToptToLinalg(pm, options);
  addLinalgToGpu(pm, options);
}

void topt::registerPassesAndPipelines(const PipelineOptions &options) {
  registerImportPasses();
  registerTransformsPasses();
  registerStructurePasses();
  registerConversionPasses();
  registerKernelPasses();
  registerCpuPasses();
  registerGpuSchedulePasses();
  registerGpuLoweringPasses();

  PassPipelineRegistration<>(
      "topt-to-linalg",
      "Import, simplify, and lower to linalg and other upstream dialects",
      [&](OpPassManager &pm) { buildLinalgPipeline(pm, options); });
  PassPipelineRegistration<>(
      "topt-cpu-pipeline",
      "Import, simplify, fuse, tile, vectorise, and lower to the LLVM dialect",
      [&](OpPassManager &pm) { buildCpuPipeline(pm, options); });
  PassPipelineRegistration<>(
      "topt-gpu-pipeline",
      "Import, simplify, fuse, and tile onto the gpu dialect's blocks and "
      "threads",
      [&](OpPassManager &pm) { buildGpuPipeline(pm, options); });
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
  registerShapeReification(registry);
}

void topt::registerInputDialects(DialectRegistry &registry) {
  registerDialects(registry);
  registerStablehloReader(registry);
}
