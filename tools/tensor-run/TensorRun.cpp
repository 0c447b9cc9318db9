//===- TensorRun.cpp - The tensor-run tool --------------------------------===//

#include "Benchmark.h"
#include "Formats/Compare.h"
#include "Formats/OutputFile.h"
#include "Runtime/Gpu/Simulator/Simulator.h"
#include "Tool.h"
#include "Values.h"

#include "llvm/Support/CommandLine.h"

using namespace tensor_opt;
namespace cl = llvm::cl;
using llvm::Error;
using Clock = std::chrono::steady_clock;

/// Flags store into these.
static CompileOptions options;

static cl::OptionCategory category("tensor-run options");
static cl::opt<std::string> programPath(cl::Positional, cl::cat(category),
                                        cl::desc("<program, or - for stdin>"));
static cl::opt<std::string>
    modulePath("module", cl::cat(category), cl::value_desc("file"),
               cl::desc("Another way to name the program"));
static cl::opt<std::string, true>
    function("function", cl::location(options.function), cl::cat(category),
             cl::value_desc("name"),
             cl::desc("What to run (default: main, or the only public one)"));
static cl::list<std::string>
    inputs("input", cl::cat(category), cl::value_desc("value"),
           cl::desc("The next argument: @a.npy, @a.npz, @a.npz:key, or inline "
                    "as \"2x2xf32=1 2 3 4\""));
static cl::list<std::string> outputs(
    "output", cl::cat(category), cl::value_desc("@file.npy"),
    cl::desc("Saves the next result; - prints it, and nothing drops it"));
static cl::list<std::string> expectedOutputs(
    "expected-output", cl::cat(category), cl::value_desc("value"),
    cl::desc("What the next result must be, written as for --input"));
static cl::opt<double>
    absoluteTolerance("atol", cl::cat(category), cl::init(1e-4),
                      cl::desc("A float may be off by atol + rtol * |expected| "
                               "(default: 1e-4)"));
static cl::opt<double>
    relativeTolerance("rtol", cl::cat(category), cl::init(1e-4),
                      cl::desc("See --atol (default: 1e-4)"));
static cl::opt<unsigned> maxPrinted(
    "output-max-element-count", cl::cat(category), cl::init(256),
    cl::desc("A result with more elements is printed abridged (default: 256)"));
static cl::opt<int, true>
    threads(takeOverFlag("threads"), cl::location(options.threads),
            cl::cat(category),
            cl::desc("The most threads to use (default: one for each CPU)"));
static OptimizationFlags optimization(category);
static cl::opt<bool, true> specialize(
    "specialize", cl::location(options.alwaysSpecializes), cl::cat(category),
    cl::desc("Compile for just the sizes of the inputs, not for every ?"));
static cl::opt<Target, true>
    target("target", cl::location(options.target), cl::cat(category),
           cl::desc("Where to run"),
           cl::values(clEnumValN(Target::Cpu, "cpu", "This CPU (the default)"),
                      clEnumValN(Target::Cuda, "cuda", "An NVIDIA GPU"),
                      clEnumValN(Target::GpuSimulator, "gpu-sim",
                                 "The GPU's kernels, simulated and checked")));
static cl::opt<std::string, true>
    targetCpu("target-cpu", cl::location(options.cpu), cl::cat(category),
              cl::value_desc("name"),
              cl::desc("An older CPU to compile for, such as x86-64-v3"));
static cl::opt<bool> countLaunches(
    "count-launches", cl::cat(category),
    cl::desc("With gpu-sim, prints a line of JSON for each launch"));
static cl::opt<bool> benchmark(
    "benchmark", cl::cat(category),
    cl::desc("Prints compile time and run time; inputs not given are random"));
static cl::opt<bool, true>
    timeCompiler("time-compiler", cl::location(options.printTiming),
                 cl::cat(category),
                 cl::desc("Prints the time of each step of the compiler"));
static cl::opt<bool, true> explain(
    "explain", cl::location(options.explain), cl::cat(category),
    cl::desc("Prints the kernels, their source ops and the memory plan"));
static cl::opt<bool, true> profile(
    "profile", cl::location(options.profile), cl::cat(category),
    cl::desc("As --explain, with each kernel's time, GFLOP/s and GB/s"));
static cl::opt<std::string, true>
    cacheDirectory("cache-dir", cl::location(options.cacheDir),
                   cl::cat(category), cl::value_desc("directory"),
                   cl::desc("Keeps compiled code there, and reuses it"));

static Error checkFlags() {
  if (programPath.empty() == modulePath.empty())
    return fail("name one program: a file, or - for standard input; --help "
                "lists the flags");
  if (!(absoluteTolerance >= 0 && relativeTolerance >= 0))
    return fail("--atol and --rtol must be 0 or more");
  if (threads.getNumOccurrences() && threads < 1)
    return fail("--threads must be 1 or more, but is {0}", threads.getValue());
  if (profile && benchmark)
    return fail("--profile slows the code that --benchmark would time; give "
                "one of them");
  if (countLaunches && target != Target::GpuSimulator)
    return fail("--count-launches needs --target=gpu-sim");
  return Error::success();
}

static llvm::Expected<std::vector<Literal>>
getArguments(const Executable &executable) {
  const Signature &signature = executable.getSignature();
  auto arguments = readValues(inputs.ArgStr, inputs, signature.arguments);
  if (!arguments || !(benchmark || explain || profile))
    return arguments;
  if (Error error =
          addRandomValues(signature, executable.getEstimates(), *arguments))
    return error;
  return arguments;
}

static llvm::Expected<std::vector<Literal>> getExpected(const SizedCode &code) {
  llvm::ArrayRef<Shape> results = code.getResults();
  auto expected = readValues(expectedOutputs.ArgStr, expectedOutputs, results);
  if (expected && !expectedOutputs.empty() &&
      expected->size() != results.size())
    return fail("@{0} has {1}, but --expected-output gave {2}",
                code.getCode().getSignature().name,
                countOf(results.size(), "result"), expected->size());
  return expected;
}

static Error compareAll(llvm::ArrayRef<Literal> results,
                        llvm::ArrayRef<Literal> expected) {
  Error errors = Error::success();
  for (auto [index, wanted] : llvm::enumerate(expected))
    if (Error error = checkClose(results[index], wanted,
                                 {absoluteTolerance, relativeTolerance}))
      errors = llvm::joinErrors(
          std::move(errors),
          about("result[" + llvm::Twine(index) + "]", std::move(error)));
  return errors;
}

static Error compileAndRun(llvm::raw_ostream &os) {
  if (Error error = checkFlags())
    return error;
  const std::string &path = programPath.empty() ? modulePath : programPath;
  if (Error error = checkOutputs(outputs, path))
    return error;
  for (llvm::StringRef output : outputs)
    if (Error error = checkSpares(optimization.schedules, "--output",
                                  findFileOf(output).value_or("")))
      return error;
  auto source = readProgramFile(path);
  if (!source)
    return source.takeError();

  if (Error error = optimization.applyTo(options))
    return error;
  Clock::time_point start = Clock::now();
  auto executable = Executable::compile(**source, options);
  Seconds compileTime = Clock::now() - start;
  if (!executable)
    return executable.takeError();

  bool onlyExplains = explain && !profile && inputs.empty() &&
                      outputs.empty() && expectedOutputs.empty() &&
                      !benchmark && !countLaunches;
  if (onlyExplains && (*executable)->getEstimates().empty()) {
    (*executable)->printReport(os);
    return Error::success();
  }

  auto arguments = getArguments(**executable);
  if (!arguments)
    return arguments.takeError();
  start = Clock::now();
  auto code = (*executable)
                  ->prepare(llvm::map_to_vector(*arguments,
                                                std::mem_fn(&Literal::shape)));
  compileTime += Clock::now() - start;
  if (!code)
    return code.takeError();

  if (explain && !profile)
    code->printReport(os);
  if (onlyExplains)
    return Error::success();

  if (Error error = checkOutputCount(outputs, code->getResults().size()))
    return error;
  auto expected = getExpected(*code);
  if (!expected)
    return expected.takeError();
  std::optional<runtime::simulator::Recording> recording;
  if (countLaunches)
    recording.emplace();
  auto results = (*executable)->run(*arguments);
  if (recording)
    os << recording->launches;
  recording.reset();
  if (!results)
    return results.takeError();
  if (Error error = compareAll(*results, *expected))
    return error;

  if (!expected->empty())
    os << countOf(expected->size(), "result") << " as expected\n";
  if (benchmark) {
    os << "compile time: " << formatTime(compileTime) << '\n';
    if (Error error = printRunTime(*code, *arguments, *results, os))
      return error;
  }
  if (profile)
    if (Error error = printProfile(*code, *arguments, *results, os))
      return error;
  if (outputs.empty() && (benchmark || profile || !expected->empty()))
    return Error::success();
  return writeOutputs(outputs, *results, maxPrinted, os);
}

int main(int argc, char **argv) {
  Tool tool("tensor-run", argc, argv);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles a tensor program and runs it\n");
  std::unique_ptr<OutputFile> output = llvm::cantFail(OutputFile::open("-"));
  Error error = compileAndRun(output->getStream());
  return tool.finish(llvm::joinErrors(std::move(error), output->commit()));
}
