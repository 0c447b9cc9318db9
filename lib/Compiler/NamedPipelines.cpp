//===- NamedPipelines.cpp - The pipelines, and their options as text ------===//

#include "Compiler/Emit.h"
#include "Compiler/Estimates.h"
#include "Conversion/Passes.h"
#include "Import/Passes.h"
#include "Kernels/Passes.h"
#include "Runtime/Context.h"
#include "Structure/Passes.h"
#include "Support/Failure.h"
#include "Target/CPU/Backend.h"
#include "Target/GPU/Backend.h"
#include "Transforms/Passes.h"
#include "Upstream/Passes.h"

#include "mlir/Pass/PassRegistry.h"

namespace mlir::topt {

using tensor_opt::CompileOptions;
using tensor_opt::Target;

namespace {

/// The options of one pipeline. Each overrides a field of `values`.
class PipelineOptions : public PassPipelineOptions<PipelineOptions> {
public:
  /// Without a `target`, they are those of `topt-to-linalg`.
  PipelineOptions(CompileOptions defaults, std::optional<Target> target)
      : values(std::move(defaults)),
        estimates(formatEstimates(values.estimates)) {
    add(values.optimize, "optimize", "False takes the plain path, as -O0 does");
    add(values.structure, "structure",
        "False computes masked and banded matrices densely");
    add(values.assumeFinite, "assume-finite",
        "Do not check whether a skipped zero meets a NaN or an infinity");
    if (!target)
      return;
    values.target = *target;
    add(values.schedules, "schedules", "A file of schedules for the kernels");
    add(estimates, "estimates",
        "Typical shapes of the arguments with a ?, such as 32x128,32");
    if (target != Target::Cpu) {
      add(values.gpuArchitecture, "gpu-arch", "sm_80 or a later one");
      return;
    }
    add(values.triple, "target-triple", "Such as aarch64-linux-gnu");
    add(values.cpu, "target-cpu", "Such as x86-64-v4");
    add(values.threads, "threads", "The threads to size the workspace for");
    add(values.lineTables, "line-tables",
        "Describe the code's source, as -g does");
  }

  llvm::Expected<CompileOptions> parse(StringRef text) {
    std::string message;
    llvm::raw_string_ostream os(message);
    if (failed(parseFromString(text, os)))
      return tensor_opt::fail("cannot take the options '{0}'{1}{2}", text,
                              message.empty() ? "" : ": ",
                              StringRef(message).trim());
    for (const std::function<void()> &store : stores)
      store();
    if (llvm::Error error =
            parseEstimates(estimates).moveInto(values.estimates))
      return error;
    return values;
  }

private:
  template <typename T>
  void add(T &field, StringRef name, StringRef description) {
    auto option = std::make_shared<Option<T>>(
        *this, name, llvm::cl::desc(description), llvm::cl::init(field));
    stores.emplace_back([option, &field] { field = option->getValue(); });
  }

  CompileOptions values;
  std::string estimates;
  /// They own the options.
  std::vector<std::function<void()>> stores;
};

} // namespace

static llvm::Error addNamedPipeline(OpPassManager &pm,
                                    const CompileOptions &options,
                                    PipelinePart part) {
  if (options.threads < 0 || options.threads > tensor_opt::runtime::kMaxThreads)
    return tensor_opt::fail("threads must be from 1 to {0}, but is {1}",
                            tensor_opt::runtime::kMaxThreads, options.threads);
  auto machine = createMachine(options);
  if (machine)
    addTargetPipeline(pm, *createBackend(**machine), options, part);
  return machine.takeError();
}

static void registerPipeline(StringRef name, StringRef description,
                             const CompileOptions &defaults,
                             std::optional<Target> target = std::nullopt,
                             PipelinePart part = PipelinePart::Whole) {
  auto build = [=, &defaults](OpPassManager &pm,
                              StringRef text) -> llvm::Error {
    auto options = PipelineOptions(defaults, target).parse(text);
    if (!options)
      return options.takeError();
    if (target)
      return addNamedPipeline(pm, *options, part);
    addLinalgPipeline(pm, options->getOptimization());
    return llvm::Error::success();
  };
  registerPassPipeline(
      name, description,
      [=](OpPassManager &pm, StringRef text,
          function_ref<LogicalResult(const Twine &)> report) {
        if (llvm::Error error = build(pm, text))
          return report(name + ": " + llvm::toString(std::move(error)) + "\n");
        return success();
      },
      [=](function_ref<void(const mlir::detail::PassOptions &)> show) {
        show(PipelineOptions({}, target));
      });
}

void registerPassesAndPipelines(const CompileOptions &defaults) {
  registerImportPasses();
  registerTransformsPasses();
  registerUpstreamPasses();
  registerStructurePasses();
  registerConversionPasses();
  registerKernelPasses();
  registerCpuPasses();
  registerGpuPasses();
  registerDriverPasses();

  registerPipeline(
      "topt-to-linalg",
      "Import, simplify, and lower to linalg and other upstream dialects",
      defaults);
  registerPipeline(
      "topt-cpu-pipeline",
      "Import, simplify, fuse, tile, vectorise, and lower to the LLVM dialect",
      defaults, Target::Cpu);
  registerPipeline("topt-cpu-form-kernels",
                   "topt-cpu-pipeline, up to kernels with their schedules",
                   defaults, Target::Cpu, PipelinePart::FormKernels);
  registerPipeline("topt-cpu-lower-kernels", "The rest of topt-cpu-pipeline",
                   defaults, Target::Cpu, PipelinePart::LowerKernels);
  registerPipeline("topt-gpu-pipeline",
                   "Import, simplify, fuse, and tile onto the gpu dialect's "
                   "blocks and threads",
                   defaults, Target::Cuda);
  registerPipeline("topt-gpu-form-kernels",
                   "topt-gpu-pipeline, up to kernels with their schedules",
                   defaults, Target::Cuda, PipelinePart::FormKernels);
  registerPipeline("topt-gpu-lower-kernels", "The rest of topt-gpu-pipeline",
                   defaults, Target::Cuda, PipelinePart::LowerKernels);
}

} // namespace mlir::topt
