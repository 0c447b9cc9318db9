//===- Backend.cpp - All that is particular to a CPU ----------------------===//

#include "Target/CPU/Backend.h"

#include "CodeGen/CodeGen.h"
#include "Conversion/Passes.h"
#include "Kernels/Passes.h"
#include "Target/CPU/Costs.h"
#include "Target/CPU/Passes.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt {

#define GEN_PASS_REGISTRATION
#include "Target/CPU/Passes.h.inc"

namespace {

class CpuBackend : public TargetBackend {
public:
  explicit CpuBackend(const CpuModel &model) : model(model) {}

  std::string getModelName() const override {
    // In the order of `VectorSet`.
    constexpr const char *names[] = {"sse", "avx2", "avx512", "neon",
                                     "generic"};
    std::string name = names[size_t(model.vectors)];
    if (model.hasFma != CpuModel::of(model.vectors).hasFma)
      name += model.hasFma ? "+fma" : "-fma";
    return name;
  }

  void addConversion(OpPassManager &pm, bool optimize) const override {
    if (optimize)
      pm.addNestedPass<func::FuncOp>(createLayOutImagesPass());
    pm.addPass(createAdmitUpstream());
    addConversionToLinalg(pm);
  }

  void addKernelFormation(OpPassManager &pm, bool optimize) const override {
    OpPassManager &functions = pm.nest<func::FuncOp>();
    addFusion(functions, optimize, model.hasFma);
    if (optimize) {
      functions.addPass(createSplitLoops());
      functions.addPass(createCpuFormDots(getDots<CpuFormDotsOptions>()));
      functions.addPass(createCpuPackWeights({model.vectors}));
      functions.addPass(createCpuTransposeTerms());
    }
    pm.addPass(createOutlineKernels(optimize ? &cpu::kGrouping : nullptr));
    if (optimize)
      pm.addNestedPass<KernelOp>(createMergeLoops());
  }

  void addScheduleChoice(OpPassManager &pm, bool optimize,
                         std::unique_ptr<Pass> observer) const override {
    if (optimize) {
      addScheduleCompletion(pm, optimize);
      pm.addPass(createCpuBindArguments({model.vectors}));
    }
    pm.addPass(
        createPlanBuffers({.reuse = optimize, .borrowResults = optimize}));
    if (observer)
      pm.addPass(std::move(observer));
  }

  void addScheduleCompletion(OpPassManager &pm, bool optimize) const override {
    if (optimize)
      pm.addPass(createCpuChooseSchedules({model.vectors}));
  }

  void addSchedules(OpPassManager &pm, bool) const override {
    pm.addPass(createCpuNameEntries());
    pm.addPass(createCpuScheduleKernels(getDots<CpuScheduleKernelsOptions>()));
    pm.addPass(createCpuExpandComplex());
    pm.addPass(createCpuVectorize({model.vectors}));
    pm.addPass(createCpuLowerNibbles());
    pm.addPass(createCpuLowerMath({model.vectors, model.hasFma}));
    addLoweringToPointers(pm);
  }

  void addPipelineEnd(OpPassManager &pm) const override {
    pm.addPass(createCpuConvertToLLVM({model.vectors}));
  }

  bool isScheduled(ModuleOp module) const override {
    return module.getOps<func::FuncOp>().empty();
  }

  std::unique_ptr<llvm::Module>
  translate(ModuleOp module, llvm::LLVMContext &context,
            llvm::TargetMachine &machine) const override {
    std::unique_ptr<llvm::Module> code =
        translateToLLVM(module, context, machine, /*verify=*/true);
    if (code)
      optimizeLLVM(*code, machine);
    return code;
  }

private:
  template <typename Options>
  Options getDots() const {
    return {model.vectors, model.hasByteDot, model.hasBF16Dot,
            model.hasMatrixUnit};
  }

  CpuModel model;
};

} // namespace

std::unique_ptr<TargetBackend> createCpuBackend(const CpuModel &model) {
  return std::make_unique<CpuBackend>(model);
}

void registerCpuPasses() {
  registerCpuLoweringPasses();
  registerPass([] { return createOutlineKernels(&cpu::kGrouping); });
}

} // namespace mlir::topt
