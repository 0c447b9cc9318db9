//===- CodeGen.cpp - From the LLVM dialect to machine code ----------------===//

#include "Compiler/CodeGen.h"

#include "Compiler/Failure.h"
#include "Compiler/FatalErrors.h"
#include "Compiler/LongBlocks.h"
#include "Compiler/LoopWeights.h"
#include "Compiler/Machines.h"
#include "Compiler/OpaqueMasks.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::fail;

static constexpr StringLiteral kInlining = "always-inline";
static constexpr StringLiteral kCleanUp =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),loop-weights)";

/// Code for this many instructions takes a few times longer to generate than
/// a thread takes to start and read its part.
static constexpr size_t kMinInstructionsPerThread = 100;
static constexpr unsigned kStackBytes = 8 << 20;

void topt::registerLLVMTranslations(DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

std::unique_ptr<llvm::Module>
topt::translateToLLVM(ModuleOp module, llvm::LLVMContext &context,
                      llvm::TargetMachine &machine, bool verify) {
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
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  builder.registerPipelineParsingCallback(
      [](StringRef name, llvm::FunctionPassManager &passes, auto) {
        if (name == "loop-weights")
          passes.addPass(LoopWeightsPass());
        return name == "loop-weights";
      });

  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

void topt::optimizeLLVM(llvm::Module &module, llvm::TargetMachine &machine) {
  outlineLongBlocks(module);
  runLLVMPasses(module, machine, (kInlining + "," + kCleanUp).str());
}

namespace {

/// Leaves out passes that take over a quarter of the time to generate our code
/// and, on x86, make it only 1% faster: its addressing modes scale an index for
/// free, and its cores reorder instructions. LLVM's own switches for them are
/// global.
struct CodeGenPasses : llvm::legacy::PassManager {
  explicit CodeGenPasses(const llvm::TargetMachine &machine)
      : isX86(machine.getTargetTriple().isX86()) {}

  void add(llvm::Pass *pass) override {
    static constexpr StringLiteral skipped[] = {
        "Canonicalize Freeze Instructions in Loops",
        "Constant Hoisting",
        "Live Range Shrink",
        "Loop Strength Reduction",
        "Machine Copy Propagation Pass",
        "Machine InstCombiner",
        "Machine Late Instructions Cleanup Pass",
        "Post RA top-down list latency scheduler",
        "X86 LEA Fixup",
        "X86 LEA Optimize"};
    if (isX86 && llvm::is_contained(skipped, pass->getPassName()))
      delete pass;
    else
      PassManager::add(pass);
  }

  bool isX86;
};

} // namespace

llvm::Error topt::emitCode(llvm::Module &module, llvm::TargetMachine &machine,
                           llvm::CodeGenFileType type,
                           llvm::raw_pwrite_stream &os) {
  makeMasksOpaque(module, machine);
  CodeGenPasses passes(machine);
  if (machine.addPassesToEmitFile(passes, os, nullptr, type))
    return fail("LLVM cannot write such a file for {0}",
                machine.getTargetTriple().str());
  passes.run(module);
  return llvm::Error::success();
}

namespace {

/// The functions that one thread compiles, and what became of them.
struct Part {
  llvm::StringSet<> functions;
  size_t instructions = 0;
  std::unique_ptr<llvm::MemoryBuffer> object;
  std::string error;
  std::optional<std::string> fatalError;

  void compile(llvm::Module &module, llvm::TargetMachine &machine) {
    for (llvm::Function &function : module)
      if (!function.isDeclaration() && !functions.contains(function.getName()))
        function.deleteBody();
    // Small constants stay in each part, where instructions can fold them.
    for (llvm::GlobalVariable &global : module.globals())
      if (global.hasInitializer())
        global.setLinkage(llvm::GlobalValue::PrivateLinkage);

    SmallVector<char, 0> bytes;
    llvm::raw_svector_ostream os(bytes);
    llvm::Error result = module.materializeAll();
    if (!result) {
      runLLVMPasses(module, machine, kCleanUp);
      result = emitCode(module, machine, llvm::CodeGenFileType::ObjectFile, os);
    }
    error = llvm::toString(std::move(result));
    object = std::make_unique<llvm::SmallVectorMemoryBuffer>(
        std::move(bytes), /*RequiresNullTerminator=*/false);
  }

  /// A context serves one thread, so this one reads a copy of its own.
  void compile(StringRef bitcode) {
    llvm::LLVMContext context;
    auto module = llvm::getLazyBitcodeModule({bitcode, "topt"}, context);
    if (module)
      compile(**module, *borrowHostMachine());
    else
      error = llvm::toString(module.takeError());
  }
};

} // namespace

/// Gives each function, largest first, to the part that has least so far.
static std::vector<Part> shareOut(llvm::Module &module, size_t threads) {
  SmallVector<std::pair<size_t, llvm::Function *>> sizes;
  size_t total = 0;
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      total +=
          sizes.emplace_back(function.getInstructionCount(), &function).first;
  llvm::sort(sizes, [](auto a, auto b) {
    return std::pair(b.first, a.second->getName()) <
           std::pair(a.first, b.second->getName());
  });

  size_t shareable = sizes.empty() ? 0 : total - sizes.front().first;
  size_t count = std::min(
      {threads, sizes.size(), 1 + shareable / kMinInstructionsPerThread});
  std::vector<Part> parts(std::max<size_t>(count, 1));
  for (auto [size, function] : sizes) {
    Part &part = *llvm::min_element(parts, [](const Part &a, const Part &b) {
      return a.instructions < b.instructions;
    });
    part.instructions += size;
    part.functions.insert(function->getName());
    if (count > 1 && function->hasLocalLinkage()) {
      function->setLinkage(llvm::GlobalValue::ExternalLinkage);
      // Parts may be loaded further apart than a relative address reaches.
      function->setDSOLocal(false);
    }
  }
  return parts;
}

llvm::Expected<Objects> topt::compileForHost(llvm::Module &module,
                                             llvm::TargetMachine &host,
                                             int threads) {
  outlineLongBlocks(module);
  runLLVMPasses(module, host, kInlining);
  std::vector<Part> parts = shareOut(module, threads);

  std::string bitcode;
  if (parts.size() > 1) {
    llvm::raw_string_ostream os(bitcode);
    llvm::WriteBitcodeToFile(module, os, /*ShouldPreserveUseListOrder=*/true);
  }
  std::vector<llvm::thread> workers;
  for (Part &part : llvm::drop_begin(parts))
    workers.emplace_back(std::optional(kStackBytes), [&] {
      part.fatalError = catchFatalError([&] { part.compile(bitcode); });
    });
  parts.front().fatalError =
      catchFatalError([&] { parts.front().compile(module, host); });
  for (llvm::thread &worker : workers)
    worker.join();
  // It could not leave while the workers were using this frame.
  for (Part &part : parts)
    if (part.fatalError)
      llvm::report_fatal_error(Twine(*part.fatalError));

  Objects objects;
  for (Part &part : parts) {
    if (!part.error.empty())
      return fail("internal error: {0}", part.error);
    objects.push_back(std::move(part.object));
  }
  return objects;
}
