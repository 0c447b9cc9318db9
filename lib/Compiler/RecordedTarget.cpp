//===- RecordedTarget.cpp - What a module's kernels were formed for -------===//

#include "Compiler/Cache/ObjectCode.h"
#include "Compiler/Passes.h"
#include "Dialect/Marks.h"
#include "Target/GPU/Loader/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::topt {

#define GEN_PASS_DEF_RECORDTARGET
#define GEN_PASS_DEF_DESCRIBETARGET
#include "Compiler/Passes.h.inc"

static constexpr StringLiteral kTargetAttribute = "topt.target",
                               kWorkspaceAttribute = "topt.workspace_bytes";

std::optional<RecordTargetOptions> getRecordedTarget(ModuleOp module) {
  auto fields = module->getAttrOfType<DictionaryAttr>(kTargetAttribute);
  if (!fields)
    return std::nullopt;
  auto getText = [&](StringRef name) {
    auto text = fields.getAs<StringAttr>(name);
    return text ? text.str() : "";
  };
  auto optimize = fields.getAs<BoolAttr>("optimize");
  auto threads = fields.getAs<IntegerAttr>("threads");
  return RecordTargetOptions{
      .model = getText("model"),
      .triple = getText("triple"),
      .chip = getText("chip"),
      .optimize = !optimize || optimize.getValue(),
      .threads =
          threads ? int(threads.getValue().getLimitedValue(INT32_MAX)) : 0};
}

namespace {

struct RecordTarget : impl::RecordTargetBase<RecordTarget> {
  using Base::Base;

  LogicalResult checkResumes(const std::optional<RecordTargetOptions> &formed) {
    auto refuse = [&] { return emitError(getOperation().getLoc()); };
    if (!formed)
      return refuse() << "this pipeline takes what topt-cpu-form-kernels or "
                         "topt-gpu-form-kernels gives, but the module has no "
                      << kTargetAttribute;
    if (formed->model != model || formed->optimize != optimize)
      return refuse() << "the kernels were formed for the model '"
                      << formed->model << "' with optimize="
                      << (formed->optimize ? "true" : "false")
                      << ", but this pipeline is for '" << model.getValue()
                      << "' with optimize=" << (optimize ? "true" : "false")
                      << "; give both pipelines the same options";
    return success();
  }

  void runOnOperation() override {
    RecordTargetOptions earlier;
    if (resume) {
      auto formed = getRecordedTarget(getOperation());
      if (failed(checkResumes(formed)))
        return signalPassFailure();
      earlier = *formed;
    }
    Builder b(&getContext());
    NamedAttrList fields;
    auto addText = [&](StringRef name, StringRef given, StringRef otherwise) {
      if (StringRef text = given.empty() ? otherwise : given; !text.empty())
        fields.set(name, b.getStringAttr(text));
    };
    addText("model", model, earlier.model);
    addText("triple", triple, earlier.triple);
    addText("chip", chip, earlier.chip);
    fields.set("optimize", b.getBoolAttr(optimize));
    if (int count = threads > 0 ? threads : earlier.threads)
      fields.set("threads", b.getI64IntegerAttr(count));
    getOperation()->setAttr(kTargetAttribute,
                            fields.getDictionary(&getContext()));
  }
};

struct DescribeTarget : impl::DescribeTargetBase<DescribeTarget> {
  void describeCpu(const RecordTargetOptions &target) {
    Builder b(&getContext());
    if (!target.triple.empty())
      getOperation()->setAttr(
          LLVM::LLVMDialect::getTargetTripleAttrName(),
          b.getStringAttr(llvm::Triple::normalize(target.triple)));
    for (auto function : getOperation().getOps<LLVM::LLVMFuncOp>()) {
      if (!function.isExternal() && !target.chip.empty() &&
          target.chip != "native")
        function.setTargetCpu(target.chip);
      IntegerAttr arena = marks::arenaBytes.get(function);
      IntegerAttr scratch = marks::scratchBytes.get(function);
      if (!arena || !scratch || marks::sizeCount.get(function) ||
          target.threads == 0)
        continue;
      EntryPoint entry{.arenaBytes = arena.getInt(),
                       .scratchBytes = scratch.getInt()};
      function->setAttr(kWorkspaceAttribute,
                        b.getI64IntegerAttr(
                            int64_t(entry.getWorkspaceBytes(target.threads))));
    }
  }

  void describeGpu(gpu::GPUModuleOp kernels, StringRef architecture) {
    auto machine = createGpuMachine(architecture);
    if (!machine) {
      emitError(getOperation().getLoc(), llvm::toString(machine.takeError()));
      return signalPassFailure();
    }
    kernels.setTargetsAttr(ArrayAttr::get(
        &getContext(),
        NVVM::NVVMTargetAttr::get(
            &getContext(), /*optLevel=*/2, (*machine)->getTargetTriple().str(),
            architecture, (*machine)->getTargetFeatureString())));
  }

  void runOnOperation() override {
    auto target = getRecordedTarget(getOperation());
    if (!target)
      return;
    auto modules = getOperation().getOps<gpu::GPUModuleOp>();
    if (modules.empty())
      return describeCpu(*target);
    if (!target->chip.empty())
      for (gpu::GPUModuleOp kernels : modules)
        describeGpu(kernels, target->chip);
  }
};

} // namespace

} // namespace mlir::topt
