//===- PipelinesTest.cpp - The pipelines, as a host adds them -------------===//

#include "TensorOpt/Pipelines.h"
#include "CodeGen/Machines.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include <gmock/gmock.h>

using namespace mlir;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// What the passes that `addPasses` adds make of `tf.Floor`.
static std::string lower(function_ref<void(OpPassManager &)> addPasses) {
  DialectRegistry registry;
  topt::registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
      R"(func.func @f(%x: tensor<99999xf32>) -> tensor<99999xf32> {
           %y = "tf.Floor"(%x) : (tensor<99999xf32>) -> tensor<99999xf32>
           return %y : tensor<99999xf32>
         })",
      &context);
  PassManager pm(&context);
  addPasses(pm);
  std::string text;
  if (module && succeeded(pm.run(*module)))
    llvm::raw_string_ostream(text) << *module;
  return text;
}

TEST(Pipelines, Import) {
  EXPECT_THAT(lower(topt::addImportPipeline), HasSubstr("topt.floor"));
}

TEST(Pipelines, Cpu) {
  auto lowerWith = [](topt::OptimizationOptions options) {
    return lower([&](OpPassManager &pm) {
      topt::addCpuPipeline(pm, topt::getHostMachine(), options);
    });
  };
  auto hasEntry = HasSubstr("llvm.func @topt_entry_f");
  EXPECT_THAT(lowerWith({}), AllOf(hasEntry, HasSubstr("vector<")));
  EXPECT_THAT(lowerWith({.optimize = false}),
              AllOf(hasEntry, Not(HasSubstr("vector<"))));
}

TEST(Pipelines, Halves) {
  const llvm::TargetMachine &host = topt::getHostMachine();
  EXPECT_THAT(
      lower([&](OpPassManager &pm) { topt::addCpuKernelFormation(pm, host); }),
      HasSubstr("#topt_kernel.schedule"));
  EXPECT_THAT(lower([&](OpPassManager &pm) {
                topt::addCpuKernelFormation(pm, host);
                topt::addCpuKernelLowering(pm, host);
              }),
              HasSubstr("llvm.func @topt_entry_f"));
  EXPECT_THAT(lower([](OpPassManager &pm) {
                topt::addGpuKernelFormation(pm);
                topt::addGpuKernelLowering(pm);
              }),
              HasSubstr("gpu.launch_func"));
}

TEST(Pipelines, Gpu) {
  EXPECT_THAT(lower([](OpPassManager &pm) { topt::addGpuPipeline(pm); }),
              AllOf(HasSubstr("gpu.launch_func"), HasSubstr("gpu.module")));
}
