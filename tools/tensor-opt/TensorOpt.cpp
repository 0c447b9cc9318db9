//===- TensorOpt.cpp - The tensor-opt tool --------------------------------===//

#include "AheadOfTime/AheadOfTime.h"
#include "Compiler/Emit.h"
#include "Formats/OutputFile.h"
#include "Import/Bytecode/Bytecode.h"
#include "Import/Bytecode/Vhlo/Artifact.h"
#include "Import/Diagnostics.h"
#include "Import/Source.h"
#include "Support/Failure.h"
#include "Tool.h"
#include "Tuning/Tuning.h"
#include "Values.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace mlir::topt;
using namespace tensor_opt;
namespace cl = llvm::cl;

enum class EmitKind : uint8_t {
  MLIR,
  LLVM,
  Assembly,
  Ptx,
  Object,
  Shared,
  Schedules
};

/// Flags store into these.
static CompileOptions options;

static cl::OptionCategory category("TensorOpt options");
static cl::opt<EmitKind> emit(
    "emit", cl::desc("What to write"), cl::cat(category),
    cl::values(clEnumValN(EmitKind::MLIR, "mlir", "The IR after the passes"),
               clEnumValN(EmitKind::LLVM, "llvm", "The program as LLVM IR"),
               clEnumValN(EmitKind::Assembly, "asm", "The program as assembly"),
               clEnumValN(EmitKind::Ptx, "ptx", "The kernels for cuda as PTX"),
               clEnumValN(EmitKind::Object, "object",
                          "A C function in an object file"),
               clEnumValN(EmitKind::Shared, "shared",
                          "A C function in a shared library"),
               clEnumValN(EmitKind::Schedules, "schedules",
                          "The schedules of the kernels, for --schedules")));
static cl::opt<Target, true>
    target("target", cl::location(options.target),
           cl::desc("What --emit writes code for"), cl::cat(category),
           cl::values(clEnumValN(Target::Cpu, "cpu", "A CPU (the default)"),
                      clEnumValN(Target::Cuda, "cuda", "An NVIDIA GPU")));
static cl::opt<std::string, true>
    gpuArchitecture("gpu-arch", cl::location(options.gpuArchitecture),
                    cl::value_desc("name"), cl::cat(category),
                    cl::desc("For cuda: sm_80 (the default) or later"));
static OptimizationFlags optimization(category);
static cl::opt<std::string, true>
    targetTriple("target-triple", cl::location(options.triple),
                 cl::value_desc("triple"), cl::cat(category),
                 cl::desc("Such as aarch64-linux-gnu (default: this machine)"));
static cl::opt<std::string, true> targetCpu(
    "target-cpu", cl::location(options.cpu), cl::value_desc("name"),
    cl::cat(category),
    cl::desc(
        "Such as x86-64-v4 (default: this CPU, or the triple's baseline)"));

static cl::OptionCategory aheadOfTime("Options of --emit=object and shared");
static cl::opt<std::string> header("header", cl::value_desc("file"),
                                   cl::cat(aheadOfTime),
                                   cl::desc("Also write a C header"));
static cl::opt<std::string> entryName(
    "entry-name", cl::value_desc("name"), cl::cat(aheadOfTime),
    cl::desc("The C function's name (default: after the input file)"));
static cl::opt<std::string, true> functionName(
    "function", cl::location(options.function), cl::value_desc("name"),
    cl::cat(aheadOfTime),
    cl::desc("What to compile (default: main, or the only public function)"));
static cl::opt<int, true>
    threads(takeOverFlag("threads"), cl::location(options.threads),
            cl::cat(aheadOfTime),
            cl::desc("The most threads that a call uses (default: 1, or with "
                     "--tune one for each CPU)"));
static cl::list<int, std::vector<int>>
    donate("donate", cl::location(options.donatedArguments), cl::CommaSeparated,
           cl::value_desc("numbers"), cl::cat(aheadOfTime),
           cl::desc("The arguments that a result may update in place"));
static cl::list<int>
    bound("bind", cl::CommaSeparated, cl::value_desc("numbers"),
          cl::cat(aheadOfTime),
          cl::desc("The arguments that do not change, to be prepared once"),
          cl::callback([](const int &number) {
            if (!options.boundArguments)
              options.boundArguments.emplace();
            std::vector<int> &numbers = *options.boundArguments;
            if (!llvm::is_contained(numbers, number))
              numbers.insert(llvm::upper_bound(numbers, number), number);
          }));
static cl::opt<bool, true>
    specialize("specialize", cl::location(options.alwaysSpecializes),
               cl::cat(aheadOfTime),
               cl::desc("Compile for just the sizes of --estimates"));

static cl::OptionCategory tuning("Tuning");
static cl::opt<bool> tunes(
    "tune", cl::cat(tuning),
    cl::desc("Search for the fastest schedules on this CPU, and write them"));
static cl::opt<double>
    tuneSeconds("tune-seconds", cl::init(60), cl::cat(tuning),
                cl::desc("About the longest that it searches (default: 60)"));
static cl::list<std::string>
    inputs("input", cl::value_desc("value"), cl::cat(tuning),
           cl::desc("The next argument, as for tensor-run (default: random)"));

static bool isAheadOfTime() {
  return emit == EmitKind::Object || emit == EmitKind::Shared;
}

static bool hasPasses(const MlirOptMainConfig &config) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  PassManager passes(&context, ModuleOp::getOperationName());
  return failed(config.setupPassPipeline(passes)) || !passes.empty();
}

static llvm::Error checkTuningFlags(const MlirOptMainConfig &config) {
  if (emit.getNumOccurrences() || hasPasses(config))
    return fail("--tune writes a file of schedules, and takes neither --emit "
                "nor passes");
  if (target != Target::Cpu || !options.triple.empty() || !options.optimize)
    return fail("--tune times optimised code on this machine's CPU, so it "
                "takes none of --target=cuda, --target-triple and -O0");
  if (!(tuneSeconds >= 0 && tuneSeconds <= 1e6))
    return fail("--tune-seconds must be from 0 to 1000000");
  return llvm::Error::success();
}

/// Refuses flags that would otherwise do nothing.
static llvm::Error checkFlags(const MlirOptMainConfig &config) {
  if (target == Target::Cuda && !(options.triple + options.cpu).empty())
    return fail("--target=cuda takes --gpu-arch, and neither "
                "--target-triple nor --target-cpu");
  if (target == Target::Cuda && options.lineTables)
    return fail("-g needs --target=cpu");
  // Some flags are the defaults of the named pipelines.
  auto onlyRunsPasses = [&] {
    return emit == EmitKind::MLIR && hasPasses(config);
  };
  if (target == Target::Cpu &&
      (emit == EmitKind::Ptx ||
       (gpuArchitecture.getNumOccurrences() && !onlyRunsPasses())))
    return fail("--emit=ptx and --gpu-arch need --target=cuda");
  if (llvm::Error error = createMachine(options).takeError())
    return error;
  for (cl::Option *flag : std::initializer_list<cl::Option *>{
           &tuneSeconds, std::addressof(inputs)})
    if (flag->getNumOccurrences() && !tunes)
      return fail("--{0} needs --tune", flag->ArgStr);
  if (!isAheadOfTime())
    for (cl::Option *flag : std::initializer_list<cl::Option *>{
             &header, &entryName, &functionName, &threads, &donate,
             std::addressof(bound), &specialize})
      if (flag->getNumOccurrences() &&
          !(tunes &&
            (flag == &functionName || flag == &threads || flag == &donate)) &&
          !(flag == &threads && onlyRunsPasses()))
        return fail("--{0} needs --emit=object or --emit=shared", flag->ArgStr);
  if (tunes)
    return checkTuningFlags(config);
  if (!isAheadOfTime())
    return llvm::Error::success();
  if (target != Target::Cpu)
    return fail("--emit=object and --emit=shared need --target=cpu");
  if (hasPasses(config))
    return fail("--emit=object and --emit=shared run the whole pipeline, and "
                "take no passes; run those first, and pipe the result in");
  return llvm::Error::success();
}

/// Of our flags and of mlir-opt's.
static llvm::Error checkOutputs(StringRef inputPath, StringRef outputPath,
                                const MlirOptMainConfig &config) {
  // This one is in no configuration.
  auto *crashReproducer = static_cast<cl::opt<std::string> *>(
      cl::getRegisteredOptions().lookup("mlir-pass-pipeline-crash-reproducer"));
  std::string remarks = config.getRemarksOutputFile();
  const std::pair<StringRef, StringRef> outputs[] = {
      {"-o", outputPath},
      {"--header", header},
      {"--log-actions-to", config.getDebugConfig().getLogActionsTo()},
      {"--profile-actions-to", config.getDebugConfig().getProfileActionsTo()},
      {"--mlir-generate-reproducer", config.getReproducerFilename()},
      {"--mlir-pass-pipeline-crash-reproducer", *crashReproducer},
      {"--remarks-output-file", remarks}};
  for (auto [flag, path] : outputs) {
    if (llvm::Error error = checkSparesProgram(inputPath, flag, path))
      return error;
    // Tuning keeps the entries of the file that it starts from.
    if (!(tunes && flag == "-o"))
      if (llvm::Error error = checkSpares(optimization.schedules, flag, path))
        return error;
    for (StringRef value : inputs)
      if (llvm::Error error =
              checkSpares(findFileOf(value).value_or(""), flag, path))
        return error;
  }
  return llvm::Error::success();
}

/// lib/ is beside bin/, both in the build tree and when installed.
static std::string getRuntimePath() {
  namespace path = llvm::sys::path;
  static int anchor;
  std::string tool = llvm::sys::fs::getMainExecutable("tensor-opt", &anchor);
  SmallString<128> archive = path::parent_path(path::parent_path(tool));
  path::append(archive, "lib", "libTensorOptRuntime.a");
  return archive.str().str();
}

static llvm::Error emitFunction(StringRef inputPath, StringRef outputPath) {
  if (outputPath == "-" && llvm::outs().is_displayed())
    return fail("machine code is not for a terminal; name a file with -o");
  if (outputPath == header ||
      (!header.empty() && isSameOutput(outputPath, header)))
    return fail("-o and --header both name {0}", header.getValue());
  auto input = readProgramFile(inputPath);
  if (!input)
    return input.takeError();
  if (!threads.getNumOccurrences())
    options.threads = 1;
  if (llvm::Error error = loadSchedules(options))
    return error;
  return compileAheadOfTime(**input, options,
                            {.entryName = entryName,
                             .shared = emit == EmitKind::Shared,
                             .outputPath = outputPath.str(),
                             .headerPath = header,
                             .runtimePath = getRuntimePath()});
}

static llvm::Error writeTunedSchedules(StringRef inputPath,
                                       StringRef outputPath) {
  auto input = readProgramFile(inputPath);
  if (!input)
    return input.takeError();
  auto output = OutputFile::open(outputPath);
  if (!output)
    return output.takeError();
  auto getArguments =
      [](const Signature &signature,
         ArrayRef<int64_t> estimates) -> llvm::Expected<std::vector<Literal>> {
    auto arguments = readValues(inputs.ArgStr, inputs, signature.arguments);
    if (arguments)
      if (llvm::Error error = addRandomValues(signature, estimates, *arguments))
        return error;
    return arguments;
  };
  auto table = tune(**input, options, getArguments,
                    Seconds(tuneSeconds.getValue()), llvm::errs());
  if (!table)
    return table.takeError();
  table->print((*output)->getStream());
  return (*output)->commit();
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readProgram(StringRef path, const MlirOptMainConfig &config,
            const DialectRegistry &registry) {
  if (config.shouldShowDialects() || config.shouldListPasses())
    return llvm::MemoryBuffer::getMemBuffer("");
  if (path == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading the program from standard input)\n";
  auto file = readProgramFile(path);
  if (!file)
    return file;
  std::string name = (*file)->getBufferIdentifier().str();
  auto prepared = prepareSource(std::move(*file));
  if (!prepared)
    return toSourceError(prepared.takeError(), name);
  if (isPortableArtifact(**prepared))
    return transcodeArtifact(**prepared, registry);
  if (isBytecode(**prepared))
    if (llvm::Error error = checkBytecodeDepth(**prepared, registry))
      return error;
  return prepared;
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerInputDialects(registry);
  registerAllPasses();
  registerPassesAndPipelines(options);
  registerCLIOptions("tensor-opt", registry);

  Tool tool("tensor-opt", argc, argv);
  auto [inputPath, outputPath] =
      parseCLIOptions(argc, argv, "TensorOpt's optimiser\n");
  const MlirOptMainConfig flags = MlirOptMainConfig::createFromCLOptions();

  if (llvm::Error error = checkOutputs(inputPath, outputPath, flags))
    return tool.finish(std::move(error));
  if (llvm::Error error = optimization.applyTo(options))
    return tool.finish(std::move(error));
  if (llvm::Error error = checkFlags(flags))
    return tool.finish(std::move(error));
  if (tunes)
    return tool.finish(writeTunedSchedules(inputPath, outputPath));
  if (isAheadOfTime())
    return tool.finish(emitFunction(inputPath, outputPath));
  auto input = readProgram(inputPath, flags, registry);
  if (!input)
    return tool.finish(input.takeError());
  auto output = OutputFile::open(outputPath);
  if (!output)
    return tool.finish(output.takeError());

  llvm::raw_ostream &os = (*output)->getStream();
  CodeForm form = emit == EmitKind::LLVM        ? CodeForm::LLVM
                  : emit == EmitKind::Schedules ? CodeForm::Schedules
                                                : CodeForm::Assembly;
  MlirOptMainConfig config = flags;
  // Exporters leave attributes of their own dialects, which mean nothing here.
  config.allowUnregisteredDialects(true);
  config.setPassPipelineSetupFn([&](PassManager &pm) {
    LogicalResult result = flags.setupPassPipeline(pm);
    if (emit != EmitKind::MLIR)
      pm.addPass(createEmitPass(form, options, os));
    else if (flags.shouldEmitBytecode())
      pm.addPass(createLimitBlobAlignmentPass());
    return result;
  });
  std::string bytecode;
  llvm::raw_string_ostream unsealed(bytecode);
  llvm::raw_ostream &ir = emit != EmitKind::MLIR        ? llvm::nulls()
                          : config.shouldEmitBytecode() ? unsealed
                                                        : os;
  if (failed(MlirOptMain(ir, std::move(*input), registry, config)))
    return EXIT_FAILURE;
  if (!bytecode.empty())
    writeWithChecksum(bytecode, os);
  return tool.finish((*output)->commit());
}
