//===- TensorOpt.cpp - The tensor-opt tool --------------------------------===//

#include "Client/OutputFile.h"
#include "Compiler/Diagnostics.h"
#include "Compiler/Failure.h"
#include "Compiler/Gpu/Kernels.h"
#include "Compiler/Machines.h"
#include "Compiler/Options.h"
#include "Emit.h"
#include "Import/Source.h"
#include "Tool.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace mlir::topt;
using namespace tensor_opt;
namespace cl = llvm::cl;

static cl::OptionCategory category("TensorOpt options");
static cl::opt<EmitKind> emit(
    "emit", cl::desc("What to write"), cl::cat(category),
    cl::values(clEnumValN(EmitKind::MLIR, "mlir", "The IR after the passes"),
               clEnumValN(EmitKind::LLVM, "llvm", "The program as LLVM IR"),
               clEnumValN(EmitKind::Assembly, "asm", "The program as assembly"),
               clEnumValN(EmitKind::Ptx, "ptx",
                          "The kernels for cuda as PTX")));
static cl::opt<Target>
    target("target", cl::desc("What --emit writes code for"), cl::cat(category),
           cl::values(clEnumValN(Target::Cpu, "cpu", "A CPU (the default)"),
                      clEnumValN(Target::Cuda, "cuda", "An NVIDIA GPU")));
static cl::opt<std::string>
    gpuArchitecture("gpu-arch", cl::value_desc("name"), cl::cat(category),
                    cl::init("sm_80"),
                    cl::desc("For cuda: sm_80 (the default) or later"));
static cl::opt<bool> plain("O0", cl::cat(category),
                           cl::desc("No fusion, and scalar loops"));
static cl::opt<std::string>
    targetTriple("target-triple", cl::value_desc("triple"), cl::cat(category),
                 cl::desc("Such as aarch64-linux-gnu (default: this machine)"));
static cl::opt<std::string> targetCpu(
    "target-cpu", cl::value_desc("name"), cl::cat(category),
    cl::desc(
        "Such as x86-64-v4 (default: this CPU, or the triple's baseline)"));

static llvm::Expected<std::unique_ptr<llvm::TargetMachine>> createMachine() {
  if (target == Target::Cuda) {
    if (!targetTriple.empty() || !targetCpu.empty())
      return fail("--target=cuda takes --gpu-arch, and neither "
                  "--target-triple nor --target-cpu");
    return createGpuMachine(gpuArchitecture);
  }
  if (emit == EmitKind::Ptx || gpuArchitecture.getNumOccurrences())
    return fail("--emit=ptx and --gpu-arch need --target=cuda");
  return createTargetMachine(targetTriple, targetCpu);
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readProgram(StringRef path, const MlirOptMainConfig &config) {
  if (config.shouldShowDialects() || config.shouldListPasses())
    return llvm::MemoryBuffer::getMemBuffer("");
  if (path == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading the program from standard input)\n";
  auto file = readFile(path);
  if (!file)
    return file;
  std::string name = (*file)->getBufferIdentifier().str();
  auto prepared = prepareSource(std::move(*file));
  if (!prepared)
    return toSourceError(prepared.takeError(), name);
  return prepared;
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerInputDialects(registry);
  PipelineOptions options;
  registerAllPasses();
  registerPassesAndPipelines(options);
  registerCLIOptions("tensor-opt", registry);

  Tool tool("tensor-opt", argc, argv);
  auto [inputPath, outputPath] =
      parseCLIOptions(argc, argv, "TensorOpt's optimiser\n");
  const MlirOptMainConfig flags = MlirOptMainConfig::createFromCLOptions();

  auto machine = createMachine();
  if (!machine)
    return tool.finish(machine.takeError());
  options.optimize = !plain;
  if (target == Target::Cpu)
    options.target = CpuTarget::of(**machine);
  auto input = readProgram(inputPath, flags);
  if (!input)
    return tool.finish(input.takeError());
  auto output = OutputFile::open(outputPath);
  if (!output)
    return tool.finish(output.takeError());

  llvm::raw_ostream &os = (*output)->getStream();
  MlirOptMainConfig config = flags;
  if (emit != EmitKind::MLIR)
    config.setPassPipelineSetupFn([&](PassManager &pm) {
      LogicalResult result = flags.setupPassPipeline(pm);
      pm.addPass(createEmitPass(emit, options, **machine, os));
      return result;
    });
  if (failed(MlirOptMain(emit == EmitKind::MLIR ? os : llvm::nulls(),
                         std::move(*input), registry, config)))
    return EXIT_FAILURE;
  return tool.finish((*output)->commit());
}
