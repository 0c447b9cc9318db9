//===- Pipelines.cpp - The phases, in order -------------------------------===//

#include "Compiler/Pipelines.h"

#include "CodeGen/Machines.h"
#include "Conversion/Passes.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Structure/StructureOps.h"
#include "Import/Passes.h"
#include "Import/Text/Reader.h"
#include "Kernels/Passes.h"
#include "Structure/Passes.h"
#include "Target/CPU/Backend.h"
#include "Target/GPU/Backend.h"
#include "TensorOpt/Dialect/Ops.h"
#include "TensorOpt/Dialect/Reification.h"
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
                                const topt::OptimizationOptions &options) {
  topt::addNarrowTypeLowering(pm);
  topt::addGraphOptimization(pm, options.optimize);
  if (!options.optimize)
    return;
  if (options.structure)
    topt::addStructureRewrites(pm, {options.assumeFinite});
  pm.addNestedPass<func::FuncOp>(topt::createUnmarkCopiesPass());
}

void topt::addToptToLinalg(OpPassManager &pm, const TargetBackend &backend,
                           const OptimizationOptions &options) {
  addToptOptimization(pm, options);
  backend.addConversion(pm, options.optimize);
}

void topt::addLinalgToLoops(OpPassManager &pm, const TargetBackend &backend,
                            const OptimizationOptions &options,
                            std::unique_ptr<Pass> observer) {
  backend.addKernelFormation(pm, options.optimize);
  if (observer)
    pm.addPass(std::move(observer));
  backend.addSchedules(pm, options.optimize);
}

void topt::addTargetPipeline(OpPassManager &pm, const TargetBackend &backend,
                             const OptimizationOptions &options) {
  addImport(pm);
  addToptToLinalg(pm, backend, options);
  addLinalgToLoops(pm, backend, options);
  backend.addPipelineEnd(pm);
}

void topt::addImportPipeline(OpPassManager &pm) { addImport(pm); }

void topt::addLinalgPipeline(OpPassManager &pm,
                             const OptimizationOptions &options) {
  addImport(pm);
  addToptOptimization(pm, options);
  addConversionToLinalg(pm);
  addLoweringToUpstream(pm);
}

void topt::addCpuPipeline(OpPassManager &pm, const llvm::TargetMachine &machine,
                          const OptimizationOptions &options) {
  addTargetPipeline(pm, *createCpuBackend(CpuModel::of(machine)), options);
}

void topt::addGpuPipeline(OpPassManager &pm,
                          const OptimizationOptions &options) {
  addTargetPipeline(pm, *createGpuBackend(), options);
}

void topt::registerPassesAndPipelines(
    const tensor_opt::CompileOptions &options) {
  registerImportPasses();
  registerTransformsPasses();
  registerStructurePasses();
  registerConversionPasses();
  registerKernelPasses();
  registerCpuPasses();
  registerGpuPasses();

  PassPipelineRegistration<>(
      "topt-to-linalg",
      "Import, simplify, and lower to linalg and other upstream dialects",
      [&](OpPassManager &pm) {
        addLinalgPipeline(pm, options.getOptimization());
      });
  PassPipelineRegistration<>(
      "topt-cpu-pipeline",
      "Import, simplify, fuse, tile, vectorise, and lower to the LLVM dialect",
      [&](OpPassManager &pm) {
        auto machine =
            cantFail(createTargetMachine(options.triple, options.cpu));
        addCpuPipeline(pm, *machine, options.getOptimization());
      });
  PassPipelineRegistration<>(
      "topt-gpu-pipeline",
      "Import, simplify, fuse, and tile onto the gpu dialect's blocks and "
      "threads",
      [&](OpPassManager &pm) {
        addGpuPipeline(pm, options.getOptimization());
      });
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
