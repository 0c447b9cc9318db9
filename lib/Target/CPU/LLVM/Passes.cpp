//===- Passes.cpp - From loops over buffers to the LLVM dialect -----------===//

#include "Target/CPU/LLVM/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

std::string topt::getEntrySymbol(StringRef name) {
  return ("topt_entry_" + name).str();
}

namespace {

struct NameEntries : PassWrapper<NameEntries, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NameEntries)

  StringRef getArgument() const final { return "topt-cpu-name-entries"; }
  StringRef getDescription() const final {
    return "Internal: move public functions out of the C library's namespace";
  }

  // Calls were inlined long ago, so nothing refers to a public function.
  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic())
        function.setName(topt::getEntrySymbol(function.getName()));
  }
};

} // namespace

std::unique_ptr<Pass> topt::createNameEntriesPass() {
  return std::make_unique<NameEntries>();
}

void topt::addLoweringToLLVM(OpPassManager &pm, const CpuTarget &target) {
  pm.addPass(createTidyPass());
  pm.addPass(createOutlineTasksPass());
  pm.addPass(createLowerBuffersPass());
  pm.addPass(createBindRuntimePass());
  pm.addPass(createConvertToLLVMPass(target));
}

void topt::registerLoweringToLLVMPasses() {
  registerPass(createNameEntriesPass);
  registerPass(createTidyPass);
  registerPass(createOutlineTasksPass);
  registerPass(createLowerBuffersPass);
  registerPass(createBindRuntimePass);
  registerPass([] { return createConvertToLLVMPass(); });
}
