//===- Emit.cpp - The pass behind --emit ----------------------------------===//

#include "Compiler/Emit.h"

#include "CodeGen/CodeGen.h"
#include "CodeGen/Machines.h"
#include "Import/Source.h"
#include "Target/CPU/Backend.h"
#include "Target/GPU/Backend.h"
#include "Target/GPU/Loader/Kernels.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace mlir::topt;

namespace {

class EmitPass : public PassWrapper<EmitPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EmitPass)

  EmitPass(CodeForm form, const tensor_opt::CompileOptions &options,
           llvm::TargetMachine &machine, llvm::raw_ostream &os)
      : form(form), backend(options.target == tensor_opt::Target::Cpu
                                ? createCpuBackend(CpuModel::of(machine))
                                : createGpuBackend()),
        machine(machine), os(os) {
    addTargetPipeline(pipeline, *backend, options.getOptimization());
    backend->addDeviceLowering(deviceLowering);
  }

  StringRef getName() const override { return "Emit"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    pipeline.getDependentDialects(registry);
    registry.insert<LLVM::LLVMDialect>();
    deviceLowering.getDependentDialects(registry);
    registerLLVMTranslations(registry);
    backend->registerTranslations(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (module.getBody()->empty()) {
      emitError(module.getLoc(), "the input defines no function");
      return signalPassFailure();
    }
    if ((!backend->isScheduled(module) &&
         failed(runPipeline(pipeline, module))) ||
        failed(runPipeline(deviceLowering, module)))
      return signalPassFailure();
    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> code =
        backend->translate(module, context, machine);
    if (!code)
      return signalPassFailure();
    module.getBody()->clear();

    if (form == CodeForm::LLVM) {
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
  CodeForm form;
  std::shared_ptr<TargetBackend> backend;
  llvm::TargetMachine &machine;
  llvm::raw_ostream &os;
  OpPassManager pipeline{ModuleOp::getOperationName()};
  OpPassManager deviceLowering{ModuleOp::getOperationName()};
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

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
topt::createMachine(const tensor_opt::CompileOptions &options) {
  return options.target == tensor_opt::Target::Cpu
             ? createTargetMachine(options.triple, options.cpu)
             : createGpuMachine(options.gpuArchitecture);
}

std::unique_ptr<Pass>
topt::createEmitPass(CodeForm form, const tensor_opt::CompileOptions &options,
                     llvm::TargetMachine &machine, llvm::raw_ostream &os) {
  return std::make_unique<EmitPass>(form, options, machine, os);
}
