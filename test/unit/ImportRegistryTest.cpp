//===- ImportRegistryTest.cpp - A host's own handlers ---------------------===//

#include "Import/Passes.h"
#include "Import/Text/Reader.h"
#include "TensorOpt/Dialect/Ops.h"
#include "TensorOpt/Import/Registry.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace {

LogicalResult importDouble(Operation *op, RewriterBase &rewriter) {
  Value x = op->getOperand(0);
  EXPECT_TRUE(cast<ShapedType>(x.getType()).hasStaticShape());
  rewriter.replaceOpWithNewOp<topt::AddOp>(op, x, x);
  return success();
}

class ImportRegistryTest : public testing::Test {
protected:
  ImportRegistryTest() {
    DialectRegistry dialects;
    topt::registerStablehloReader(dialects);
    context.appendDialectRegistry(dialects);
    context.allowUnregisteredDialects();
  }

  topt::ImportRegistry &getRegistry() {
    return topt::ImportRegistry::of(
        *context.getOrLoadDialect<topt::ToptDialect>());
  }

  /// Imports `op` of %x, for three elements. Gives the module, or the error.
  std::string import(const std::string &op) {
    std::string text;
    llvm::raw_string_ostream os(text);
    ScopedDiagnosticHandler handler(&context,
                                    [&](Diagnostic &error) { os << error; });
    OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
        "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> { %y = " + op +
            " : (tensor<?xf32>) -> tensor<?xf32> return %y : tensor<?xf32> }",
        &context);
    PassManager pm(&context);
    topt::addImport(pm);
    pm.addPass(topt::createSpecializeShapesPass(
        "main", {RankedTensorType::get({3}, Float32Type::get(&context))}));
    if (module && succeeded(pm.run(*module)))
      os << *module;
    return text;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
};

constexpr StringLiteral doubled = "topt.add %arg0, %arg0 : tensor<3xf32>";

bool contains(const std::string &text, StringRef part) {
  return StringRef(text).contains(part);
}

TEST_F(ImportRegistryTest, AddsAnOp) {
  getRegistry().addOp("host.double", importDouble);
  EXPECT_PRED2(contains, import("\"host.double\"(%x)"), doubled);
}

TEST_F(ImportRegistryTest, AddsACustomCall) {
  const char *call = "stablehlo.custom_call @double(%x)";
  EXPECT_PRED2(contains, import(call), "'double' is not supported");
  getRegistry().addCustomCall("double", importDouble);
  EXPECT_PRED2(contains, import(call), doubled);
}

TEST_F(ImportRegistryTest, ReplacesABuiltInHandler) {
  getRegistry().addOp("stablehlo.abs", importDouble);
  EXPECT_PRED2(contains, import("stablehlo.abs %x"), doubled);
}

TEST_F(ImportRegistryTest, ReportsAHandlerThatDoesNothing) {
  getRegistry().addOp("host.idle",
                      [](Operation *, RewriterBase &) { return success(); });
  EXPECT_PRED2(contains, import("\"host.idle\"(%x)"), "left it in place");
}

} // namespace
