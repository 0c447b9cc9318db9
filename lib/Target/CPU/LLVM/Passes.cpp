//===- Passes.cpp - From loops over buffers to the LLVM dialect -----------===//

#include "Target/CPU/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUNAMEENTRIES
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;

std::string topt::getEntrySymbol(StringRef name) {
  std::string symbol = "topt_entry_";
  llvm::raw_string_ostream os(symbol);
  llvm::printEscapedString(name, os); // An object file cannot hold a null.
  return symbol;
}

namespace {

struct NameEntries : topt::impl::CpuNameEntriesBase<NameEntries> {
  // Calls were inlined long ago, so nothing refers to a public function.
  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic())
        function.setName(topt::getEntrySymbol(function.getName()));
  }
};

} // namespace

void topt::addLoweringToPointers(OpPassManager &pm) {
  pm.addPass(createCpuTidy());
  pm.addPass(createCpuCountTrips());
  pm.addPass(createCpuOutlineTasks());
  pm.addPass(createCpuLowerBuffers());
  pm.addPass(createCpuBindRuntime());
}
