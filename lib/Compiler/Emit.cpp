//===- Emit.cpp - The pass behind --emit ----------------------------------===//

#include "Compiler/Emit.h"

#include "CodeGen/CodeGen.h"
#include "CodeGen/Machines.h"
#include "Compiler/Estimates.h"
#include "Compiler/ScheduleTable.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Import/Source.h"
#include "Target/CPU/Backend.h"
#include "Target/GPU/Backend.h"
#include "Target/GPU/Loader/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::topt {
#define GEN_PASS_DEF_EMIT
#include "Compiler/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

static ScheduleTable collectSchedules(ModuleOp module, StringRef model) {
  ScheduleTable table;
  llvm::StringMap<Attribute> seen;
  for (auto kernel : module.getOps<kernel::KernelOp>()) {
    Attribute schedule = model == kGpuModel
                             ? Attribute(kernel.getGpuScheduleAttr())
                             : kernel.getScheduleAttr();
    if (!schedule)
      continue;
    std::string key = ScheduleTable::getKey(model, kernel);
    auto [first, isNew] = seen.try_emplace(key, schedule);
    if (isNew) {
      table.set(key, kernel, schedule);
    } else if (first->second != schedule) {
      table.erase(key);
      emitWarning(kernel.getLoc())
          << kernel.getName()
          << " is left out, since an equal kernel has another schedule";
    }
  }
  return table;
}

namespace {

class EmitPass : public topt::impl::EmitBase<EmitPass> {
public:
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    // Every CPU, with any options, needs at most these.
    auto backend = isGpu ? createGpuBackend()
                         : createCpuBackend(CpuModel::of(VectorSet::Avx2));
    OpPassManager all(ModuleOp::getOperationName());
    addTargetPipeline(all, *backend, {});
    backend->addDeviceLowering(all);
    all.getDependentDialects(registry);
    registerLLVMTranslations(registry);
    backend->registerTranslations(registry);
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      return signalPassFailure();
    getOperation().getBody()->clear();
  }

  llvm::raw_ostream *os = &llvm::outs();

private:
  LogicalResult refuse(const Twine &message) {
    return emitError(getOperation().getLoc(), message);
  }

  LogicalResult runPasses(function_ref<void(OpPassManager &)> addPasses) {
    OpPassManager pm(ModuleOp::getOperationName());
    addPasses(pm);
    return runPipeline(pm, getOperation());
  }

  tensor_opt::CompileOptions
  getOptions(const std::optional<RecordTargetOptions> &formed) const {
    bool isNamed = formed && !(formed->triple + formed->chip).empty();
    tensor_opt::CompileOptions options;
    options.target = isGpu ? tensor_opt::Target::Cuda : tensor_opt::Target::Cpu;
    options.triple = isNamed ? formed->triple : triple;
    (isGpu ? options.gpuArchitecture : options.cpu) =
        isNamed ? formed->chip : chip;
    options.optimize = formed ? formed->optimize : optimize;
    options.structure = structure;
    options.assumeFinite = assumeFinite;
    options.schedules = schedules;
    return options;
  }

  LogicalResult run(ModuleOp module) {
    if (module.getBody()->empty())
      return refuse("the input defines no function");
    std::optional<RecordTargetOptions> formed = getRecordedTarget(module);
    if (formed && (formed->model == kGpuModel) != isGpu)
      return refuse(isGpu ? "the kernels were formed for a CPU, not for cuda"
                          : "the kernels were formed for a GPU, so they need "
                            "--target=cuda");
    tensor_opt::CompileOptions options = getOptions(formed);
    if (llvm::Error error =
            parseEstimates(estimates).moveInto(options.estimates))
      return refuse(llvm::toString(std::move(error)));
    auto machine = createMachine(options);
    if (!machine)
      return refuse(llvm::toString(machine.takeError()));
    std::unique_ptr<TargetBackend> backend = createBackend(**machine);
    std::string model = backend->getModelName();
    if (formed && formed->model != model)
      return refuse("the kernels were formed for the model '" + formed->model +
                    "', but the code is to be for '" + model + "'");

    if (backend->isScheduled(module)) {
      if (form == CodeForm::Schedules)
        return refuse("the kernels have been lowered, and have no schedules "
                      "any longer; stop after a form-kernels pipeline");
      return emitCodeOf(module, *backend, **machine);
    }
    if (failed(runPasses([&](OpPassManager &pm) {
          if (formed)
            return backend->addScheduleCompletion(pm, options.optimize);
          addTargetPipeline(pm, *backend, options, PipelinePart::FormKernels);
        })))
      return failure();
    ScheduleTable table;
    if (form == CodeForm::Schedules)
      table = collectSchedules(module, model);
    // Schedules are written only if they can be followed.
    if (failed(runPasses([&](OpPassManager &pm) {
          backend->addSchedules(pm, options.optimize);
          if (!isGpu && form != CodeForm::Schedules)
            backend->addPipelineEnd(pm);
        })))
      return failure();
    if (form != CodeForm::Schedules)
      return emitCodeOf(module, *backend, **machine);
    table.print(*os);
    return success();
  }

  LogicalResult emitCodeOf(ModuleOp module, const TargetBackend &backend,
                           llvm::TargetMachine &machine) {
    if (isGpu)
      for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
        if (!isa<gpu::GPUModuleOp>(op))
          op.erase();
    if (failed(runPasses([&](OpPassManager &pm) {
          if (lineTables)
            pm.addPass(createAddLineTables());
          backend.addDeviceLowering(pm);
        })))
      return failure();
    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> code =
        backend.translate(module, context, machine);
    if (!code)
      return failure();
    if (form == CodeForm::LLVM) {
      *os << *code;
      return success();
    }
    module.getBody()->clear();
    llvm::buffer_ostream buffer(*os);
    if (llvm::Error error = emitCode(
            *code, machine, llvm::CodeGenFileType::AssemblyFile, buffer))
      return refuse(llvm::toString(std::move(error)));
    return success();
  }
};

struct LimitBlobAlignment : PassWrapper<LimitBlobAlignment, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LimitBlobAlignment)

  void runOnOperation() override {
    AttrTypeWalker walker;
    walker.addWalk([](DenseResourceElementsAttr elements) {
      DenseResourceElementsHandle handle = elements.getRawHandle();
      const AsmResourceBlob *blob = handle.getBlob();
      if (blob && blob->getDataAlignment() > bytecodeAlignment)
        handle.getResource()->setBlob(
            HeapAsmResourceBlob::allocateAndCopyWithAlign(blob->getData(),
                                                          bytecodeAlignment));
    });
    getOperation()->walk(
        [&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  }
};

} // namespace

std::unique_ptr<Pass> topt::createLimitBlobAlignmentPass() {
  return std::make_unique<LimitBlobAlignment>();
}

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
topt::createMachine(const tensor_opt::CompileOptions &options) {
  if (options.target == tensor_opt::Target::Cpu)
    return createTargetMachine(options.triple, options.cpu);
  StringRef architecture = options.gpuArchitecture;
  return createGpuMachine(architecture.empty() ? "sm_80" : architecture);
}

std::unique_ptr<TargetBackend>
topt::createBackend(const llvm::TargetMachine &machine) {
  return machine.getTargetTriple().isNVPTX()
             ? createGpuBackend()
             : createCpuBackend(CpuModel::of(machine));
}

std::unique_ptr<Pass>
topt::createEmitPass(CodeForm form, const tensor_opt::CompileOptions &options,
                     llvm::raw_ostream &os) {
  bool isGpu = options.target != tensor_opt::Target::Cpu;
  auto pass = std::make_unique<EmitPass>(
      EmitOptions{.form = form,
                  .isGpu = isGpu,
                  .triple = options.triple,
                  .chip = isGpu ? options.gpuArchitecture : options.cpu,
                  .optimize = options.optimize,
                  .structure = options.structure,
                  .assumeFinite = options.assumeFinite,
                  .schedules = options.schedules,
                  .estimates = formatEstimates(options.estimates),
                  .lineTables = options.lineTables});
  pass->os = &os;
  return pass;
}
