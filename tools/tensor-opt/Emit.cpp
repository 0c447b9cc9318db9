//===- Emit.cpp - The pass behind --emit ----------------------------------===//

#include "Emit.h"

#include "Compiler/CodeGen.h"
#include "Compiler/Gpu/Kernels.h"
#include "Import/Source.h"
#include "Target/GPU/LLVM/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace mlir::topt;

namespace {

class EmitPass : public PassWrapper<EmitPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EmitPass)

  EmitPass(EmitKind kind, const PipelineOptions &options,
           llvm::TargetMachine &machine, llvm::raw_ostream &os)
      : kind(kind), machine(machine), os(os) {
    if (!isForGpu()) {
      buildCpuPipeline(pipeline, options);
      return;
    }
    buildGpuPipeline(pipeline, options);
    addGpuLowering(gpuLowering);
  }

  StringRef getName() const override { return "Emit"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    pipeline.getDependentDialects(registry);
    registry.insert<LLVM::LLVMDialect>();
    gpuLowering.getDependentDialects(registry);
    registerLLVMTranslations(registry);
    registerNVVMTranslation(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (module.getBody()->empty()) {
      emitError(module.getLoc(), "the input defines no function");
      return signalPassFailure();
    }
    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> code =
        isForGpu() ? compileKernels(context) : compileForCpu(context);
    if (!code)
      return signalPassFailure();
    module.getBody()->clear();

    if (kind == EmitKind::LLVM) {
      os << *code;
      return;
    }
    llvm::buffer_ostream buffer(os);
    if (llvm::Error error = emitCode(
            *code, machine, llvm::CodeGenFileType::AssemblyFile, buffer)) {
      module.emitError(llvm::toString(std::move(error)));
      signalPassFailure();
    }
  }

private:
  bool isForGpu() const { return machine.getTargetTriple().isNVPTX(); }

  std::unique_ptr<llvm::Module> compileForCpu(llvm::LLVMContext &context) {
    ModuleOp module = getOperation();
    if (!module.getOps<func::FuncOp>().empty() &&
        failed(runPipeline(pipeline, module)))
      return nullptr;
    std::unique_ptr<llvm::Module> code =
        translateToLLVM(module, context, machine, /*verify=*/true);
    if (code)
      optimizeLLVM(*code, machine);
    return code;
  }

  std::unique_ptr<llvm::Module> compileKernels(llvm::LLVMContext &context) {
    ModuleOp module = getOperation();
    if ((!hasKernels(module) && failed(runPipeline(pipeline, module))) ||
        failed(runPipeline(gpuLowering, module)))
      return nullptr;
    std::unique_ptr<llvm::Module> code =
        takeKernels(module, context, machine, /*verify=*/true);
    if (!code)
      return nullptr;
    if (llvm::Error error = linkLibdevice(*code)) {
      emitError(module.getLoc(), llvm::toString(std::move(error)));
      return nullptr;
    }
    optimizeKernels(*code, machine);
    return code;
  }

  EmitKind kind;
  llvm::TargetMachine &machine;
  llvm::raw_ostream &os;
  OpPassManager pipeline{ModuleOp::getOperationName()};
  OpPassManager gpuLowering{ModuleOp::getOperationName()};
};

struct LimitBlobAlignment : PassWrapper<LimitBlobAlignment, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LimitBlobAlignment)

  void runOnOperation() override {
    AttrTypeWalker walker;
    walker.addWalk([](DenseResourceElementsAttr elements) {
      DenseResourceElementsHandle handle = elements.getRawHandle();
      const AsmResourceBlob *blob = handle.getBlob();
      if (blob && blob->getDataAlignment() > bytecodeAlignment)
        handle.getResource()->setBlob(
            HeapAsmResourceBlob::allocateAndCopyWithAlign(blob->getData(),
                                                          bytecodeAlignment));
    });
    getOperation()->walk(
        [&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  }
};

} // namespace

std::unique_ptr<Pass> topt::createLimitBlobAlignmentPass() {
  return std::make_unique<LimitBlobAlignment>();
}

std::unique_ptr<Pass> topt::createEmitPass(EmitKind kind,
                                           const PipelineOptions &options,
                                           llvm::TargetMachine &machine,
                                           llvm::raw_ostream &os) {
  return std::make_unique<EmitPass>(kind, options, machine, os);
}
