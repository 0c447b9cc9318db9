//===- FatalErrorsTest.cpp - Surviving what LLVM holds to be fatal --------===//

#include "Support/FatalErrors.h"

#include "CodeGen/CodeGen.h"
#include "CodeGen/Machines.h"
#include "Target/CPU/HostCode.h"
#include "Testing.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::testing::messageOf;
using ::testing::HasSubstr;

/// A function long enough to get a thread of its own, which ends in `callee`.
static std::string defineFunction(StringRef name, int length,
                                  StringRef callee) {
  std::string text = "func.func @" + name.str() + "(%p: !llvm.ptr) {\n";
  for (int i = 0; i < length; ++i)
    text += "llvm.store volatile %p, %p : !llvm.ptr, !llvm.ptr\n";
  return text + "llvm.call @" + callee.str() + "() : () -> ()\nreturn\n}\n";
}

static std::string compile(StringRef onThisThread, StringRef onAnother) {
  std::string text = "llvm.func @fine()\n"
                     "llvm.func @llvm.nvvm.membar.gl()\n" +
                     defineFunction("longer", 120, onThisThread) +
                     defineFunction("shorter", 110, onAnother);
  return messageOf(survive([&]() -> llvm::Expected<Objects> {
    DialectRegistry registry;
    registry.insert<func::FuncDialect>();
    registerLLVMTranslations(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    context.loadAllAvailableDialects();
    auto program = parseSourceString<ModuleOp>(text, &context);
    Objects objects;
    EXPECT_TRUE(succeeded(compileForHost(
        *program, getHostMachine(), /*threads=*/2, /*verify=*/true, objects)));
    EXPECT_EQ(objects.size(), 2U);
    return objects;
  }));
}

TEST(FatalErrors, BecomeErrorsOnEveryThread) {
  enableFatalErrorRecovery();
  EXPECT_THAT(compile("llvm.nvvm.membar.gl", "fine"),
              HasSubstr("Cannot select"));
  EXPECT_THAT(compile("fine", "llvm.nvvm.membar.gl"),
              HasSubstr("Cannot select"));
  EXPECT_EQ(compile("fine", "fine"), "");
  llvm::remove_fatal_error_handler();
}
