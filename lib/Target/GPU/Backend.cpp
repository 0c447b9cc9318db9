//===- Backend.cpp - All that is particular to a GPU ----------------------===//

#include "Target/GPU/Backend.h"

#include "Conversion/Passes.h"
#include "Kernels/Fusion/Grouping.h"
#include "Kernels/Passes.h"
#include "Runtime/Gpu/Call.h"
#include "Target/CPU/Passes.h"
#include "Target/GPU/Costs.h"
#include "Target/GPU/Loader/Kernels.h"
#include "Target/GPU/Loader/Memory.h"
#include "Target/GPU/Loader/Program.h"
#include "Target/GPU/Lowerings/Lowerings.h"
#include "Target/GPU/Passes.h"
#include "Target/GPU/Threads.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {

using tensor_opt::runtime::Device;

static Values lowerIfBetter(Lowering &l, Operation *op) {
  return TypeSwitch<Operation *, Values>(op)
      .Case<ReduceOp, ScanOp, ScatterOp, SortOp, TopKOp, TridiagonalSolveOp>(
          [&](auto op) { return lowerForGpu(l, op); })
      .Default(Values());
}

constexpr TargetLowerings kGpuLowerings{lowerIfBetter, registerThreadDialects,
                                        "topt-gpu-convert-to-linalg"};
constexpr GroupingPolicy kGpuGrouping{getGpuWork, toleratesSharingOnGpu,
                                      kLaunchWork / 2,
                                      "topt-gpu-outline-kernels"};

namespace {

class GpuBackend : public TargetBackend {
public:
  explicit GpuBackend(std::unique_ptr<DeviceView> view = nullptr)
      : view(std::move(view)) {}

  std::string getModelName() const override { return kGpuModel.str(); }

  bool streamsNarrowScores() const override { return true; }

  void addPreparation(OpPassManager &pm, bool optimize) const override {
    if (optimize)
      pm.addPass(createWidenFloat8Factors());
  }

  void addConversion(OpPassManager &pm, bool optimize) const override {
    if (view && optimize)
      pm.addPass(
          createOffload(std::bind_front(&DeviceView::prepare, view.get())));
    pm.addPass(createAdmitUpstream({.externalCalls = false}));
    addConversionToLinalg(pm, optimize ? &kGpuLowerings : nullptr);
  }

  void addKernelFormation(OpPassManager &pm, bool optimize) const override {
    OpPassManager &functions = pm.nest<func::FuncOp>();
    addFusion(functions, optimize, /*hasFma=*/true);
    if (optimize) {
      functions.addPass(createSplitReductions());
      functions.addPass(createSplitLoops());
    }
    pm.addPass(createOutlineKernels(optimize ? &kGpuGrouping : nullptr));
  }

  void addScheduleChoice(OpPassManager &pm, bool optimize,
                         std::unique_ptr<Pass> observer) const override {
    pm.addPass(createPlanBuffers({.reuse = optimize}));
    if (observer)
      pm.addPass(std::move(observer));
    pm.addPass(createFormGpuSequences({optimize}));
    addScheduleCompletion(pm, optimize);
  }

  void addScheduleCompletion(OpPassManager &pm, bool optimize) const override {
    pm.addPass(createChooseGpuSchedules({optimize}));
  }

  void addSchedules(OpPassManager &pm, bool) const override {
    pm.addPass(createScheduleGpuKernels());
  }

  void addPipelineEnd(OpPassManager &pm) const override {
    pm.addPass(createExportGpuHost());
    addLoweringToUpstream(pm);
  }

  bool isScheduled(ModuleOp module) const override {
    return !module.getOps<gpu::GPUModuleOp>().empty();
  }

  void addDeviceLowering(OpPassManager &pm) const override {
    addGpuLowering(pm);
  }

  void registerTranslations(DialectRegistry &registry) const override {
    registerNVVMDialectTranslation(registry);
  }

  std::unique_ptr<llvm::Module>
  translate(ModuleOp module, llvm::LLVMContext &context,
            llvm::TargetMachine &machine) const override {
    std::unique_ptr<llvm::Module> code =
        takeKernels(module, context, machine, /*verify=*/true);
    if (!code)
      return nullptr;
    if (llvm::Error error = linkLibdevice(*code)) {
      emitError(module.getLoc(), llvm::toString(std::move(error)));
      return nullptr;
    }
    optimizeKernels(*code, machine);
    changeSignsAsBits(*code);
    return code;
  }

  std::string describeDevice() const override {
    return view->isSimulated ? "simulator" : view->getArchitecture().str();
  }

  llvm::Error compileForDevice(
      ModuleOp module, bool verify,
      function_ref<llvm::Error(StringRef)> addPart) const override {
    return compileProgram(module, *view, verify, addPart);
  }

  bool suits(ArrayRef<StringRef> parts) const override {
    return suitsDevice(parts, *view);
  }

  llvm::Expected<std::unique_ptr<DeviceProgram>>
  load(ArrayRef<StringRef> parts) const override {
    return loadProgram(parts, *view);
  }

  void addHostLowering(OpPassManager &pm) const override {
    pm.addPass(createCpuNameEntries());
    addLoweringToPointers(pm);
  }

  void bindFunctions(BoundConstants &functions) const override {
    bindSymbols(tensor_opt::runtime::gpu_calls::getSymbols(), functions);
  }

private:
  /// Null for code that is written out.
  std::unique_ptr<DeviceView> view;
};

} // namespace

std::unique_ptr<TargetBackend> createGpuBackend() {
  return std::make_unique<GpuBackend>();
}

llvm::Expected<std::unique_ptr<TargetBackend>>
openGpuBackend(tensor_opt::Target target) {
  llvm::Expected<Device &> device = tensor_opt::openDevice(target);
  if (!device)
    return device.takeError();
  return std::make_unique<GpuBackend>(std::make_unique<DeviceView>(
      DeviceView{*device, target == tensor_opt::Target::GpuSimulator}));
}

void registerGpuPasses() {
  registerGpuLoweringPasses();
  registerPass([] { return createConvertToLinalg(&kGpuLowerings); });
  registerPass([] { return createOutlineKernels(&kGpuGrouping); });
}

} // namespace mlir::topt
