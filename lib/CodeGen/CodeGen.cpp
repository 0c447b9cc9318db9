//===- CodeGen.cpp - From the LLVM dialect to machine code ----------------===//

#include "CodeGen/CodeGen.h"

#include "Support/Failure.h"
#include "Support/Stop.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::fail;

void topt::registerLLVMTranslations(DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

std::unique_ptr<llvm::Module>
topt::translateToLLVM(ModuleOp module, llvm::LLVMContext &context,
                      const llvm::TargetMachine &machine, bool verify) {
  Builder builder(module.getContext());
  module->setAttr("llvm.target_triple",
                  builder.getStringAttr(machine.getTargetTriple().str()));
  module->setAttr("llvm.data_layout",
                  builder.getStringAttr(
                      machine.createDataLayout().getStringRepresentation()));
  std::unique_ptr<llvm::Module> result =
      translateModuleToLLVMIR(module, context, "topt", !verify);
  if (result)
    for (llvm::Function &function : *result)
      function.setDoesNotThrow();
  return result;
}

void topt::runLLVMPasses(llvm::Module &module, llvm::TargetMachine &machine,
                         StringRef pipeline) {
  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback(
      [](StringRef, const llvm::Any &) { return !isStopping(); });
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine, {}, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

void topt::optimizeLLVM(llvm::Module &module, llvm::TargetMachine &machine) {
  // LLVM 22 takes it that these give no NaN unless they get an infinity or 0.
  for (StringRef name : {"fmod", "fmodf"})
    if (llvm::Function *remainder = module.getFunction(name))
      remainder->addFnAttr(llvm::Attribute::NoBuiltin);
  outlineLongBlocks(module);
  runLLVMPasses(module, machine,
                "always-inline,"
                "function(sroa,early-cse,instcombine<no-verify-fixpoint>,"
                "simplifycfg,loop-mssa(loop-rotate,licm))");
}

static StringRef getName(const llvm::Pass &pass) {
  const llvm::PassInfo *info = llvm::Pass::lookupPassInfo(pass.getPassID());
  return info ? info->getPassArgument() : "";
}

/// Whether x86 does without `pass`. LLVM's own switches for that are global.
static bool isLeftOut(StringRef pass) {
  // These take over a quarter of the time to generate our code, and make it
  // only 1% faster: addressing modes scale an index for free, and cores reorder
  // instructions.
  static constexpr StringLiteral unprofitable[] = {"canon-freeze",
                                                   "consthoist",
                                                   "early-tailduplication",
                                                   "loop-reduce",
                                                   "lrshrink",
                                                   "machine-combiner",
                                                   "machine-cp",
                                                   "machine-latecleanup",
                                                   "post-RA-sched",
                                                   "postra-machine-sink",
                                                   "shrink-wrap",
                                                   "tailduplication",
                                                   "x86-fixup-leas",
                                                   "x86-optimize-leas"};
  // These look for what our code never has, such as exceptions and debug
  // information, and have analyses run for them.
  static constexpr StringLiteral idle[] = {"dwarf-eh-prepare",
                                           "early-ifcvt",
                                           "expand-memcmp",
                                           "livedebugvalues",
                                           "mergeicmps",
                                           "objc-arc-contract",
                                           "partially-inline-libcalls",
                                           "regallocscoringpass",
                                           "stack-frame-layout",
                                           "tbaa",
                                           "tilepreconfig",
                                           "x86-lvi-load",
                                           "x86-tile-config"};
  return llvm::is_contained(unprofitable, pass) ||
         llvm::is_contained(idle, pass);
}

llvm::Expected<std::unique_ptr<CodeGenerator>>
CodeGenerator::create(llvm::TargetMachine &machine, llvm::CodeGenFileType type,
                      llvm::raw_pwrite_stream &os) {
  std::unique_ptr<CodeGenerator> generator(new CodeGenerator(machine));
  if (machine.addPassesToEmitFile(*generator, os, nullptr, type))
    return fail("LLVM cannot write such a file for {0}",
                machine.getTargetTriple().str());
  return generator;
}

void CodeGenerator::add(llvm::Pass *pass) {
  StringRef name = getName(*pass);
  // From here, each function goes through all the passes before the next
  // starts.
  if (name == "codegenprepare")
    PassManager::add(createEmptyOnStopPass());
  if (machine.getTargetTriple().isX86() && isLeftOut(name))
    delete pass;
  else
    PassManager::add(pass);
}

void CodeGenerator::run(llvm::Module &module) {
  makeMasksOpaque(module, machine);
  PassManager::run(module);
}

llvm::Error topt::emitCode(llvm::Module &module, llvm::TargetMachine &machine,
                           llvm::CodeGenFileType type,
                           llvm::raw_pwrite_stream &os) {
  auto generator = CodeGenerator::create(machine, type, os);
  if (!generator)
    return generator.takeError();
  (*generator)->run(module);
  return llvm::Error::success();
}
