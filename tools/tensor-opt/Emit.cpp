//===- Emit.cpp - The pass behind --emit ----------------------------------===//

#include "Emit.h"

#include "Compiler/CodeGen.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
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
    buildCpuPipeline(pipeline, options);
  }

  StringRef getName() const override { return "Emit"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    pipeline.getDependentDialects(registry);
    registry.insert<LLVM::LLVMDialect>();
    registerLLVMTranslations(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!module.getOps<func::FuncOp>().empty() &&
        failed(runPipeline(pipeline, module)))
      return signalPassFailure();
    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> code =
        translateToLLVM(module, context, machine, /*verify=*/true);
    if (!code)
      return signalPassFailure();
    optimizeLLVM(*code, machine);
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
  EmitKind kind;
  llvm::TargetMachine &machine;
  llvm::raw_ostream &os;
  OpPassManager pipeline{ModuleOp::getOperationName()};
};

} // namespace

std::unique_ptr<Pass> topt::createEmitPass(EmitKind kind,
                                           const PipelineOptions &options,
                                           llvm::TargetMachine &machine,
                                           llvm::raw_ostream &os) {
  return std::make_unique<EmitPass>(kind, options, machine, os);
}
