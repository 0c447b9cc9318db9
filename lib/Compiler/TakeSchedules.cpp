//===- TakeSchedules.cpp - Gives kernels the schedules of a file ----------===//

#include "Compiler/Passes.h"
#include "Compiler/ScheduleTable.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Support/Remarks.h"
#include "Target/GPU/Backend.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Verifier.h"

namespace mlir::topt {

#define GEN_PASS_DEF_TAKESCHEDULES
#include "Compiler/Passes.h.inc"

/// Gives the reason if `text` is no schedule for `kernel`.
static std::optional<std::string> setSchedule(kernel::KernelOp kernel,
                                              StringRef text, bool isGpu) {
  std::optional<std::string> fault;
  ScopedDiagnosticHandler handler(kernel.getContext(), [&](Diagnostic &said) {
    fault = fault.value_or(said.str());
  });
  Attribute schedule = parseAttribute(text, kernel.getContext());
  auto forCpu = dyn_cast_if_present<kernel::ScheduleAttr>(schedule);
  auto forGpu = dyn_cast_if_present<kernel::GpuScheduleAttr>(schedule);
  if (isGpu && forGpu) {
    kernel.setGpuScheduleAttr(forGpu);
    return std::nullopt;
  }
  if (!isGpu && forCpu && succeeded(forCpu.verifyOn(kernel))) {
    kernel.setScheduleAttr(forCpu);
    return std::nullopt;
  }
  return fault.value_or(isGpu ? "expected a #topt_kernel.gpu_schedule"
                              : "expected a #topt_kernel.schedule");
}

namespace {
struct TakeSchedules : impl::TakeSchedulesBase<TakeSchedules> {
  using Base::Base;

  void runOnOperation() override {
    tensor_opt::CompileOptions source;
    source.schedules = file;
    source.scheduleTable = loaded;
    if (llvm::Error error = loadSchedules(source)) {
      emitError(getOperation().getLoc(), llvm::toString(std::move(error)));
      return signalPassFailure();
    }
    const ScheduleTable *table = source.scheduleTable.get();
    if (!table)
      return;
    for (auto kernel : getOperation().getOps<kernel::KernelOp>()) {
      const ScheduleTable::Entry *entry =
          table->find(ScheduleTable::getKey(model, kernel));
      explain(kernel.getLoc(), "{0} has {1} in {2}", kernel.getName(),
              entry ? "its schedule" : "no schedule", table->getPath());
      if (!entry)
        continue;
      if (auto fault =
              setSchedule(kernel, entry->schedule, model == kGpuModel)) {
        emitError(FileLineColLoc::get(&getContext(), table->getPath(),
                                      entry->line, /*column=*/1))
            << "this is no schedule for " << kernel.getName() << ": " << *fault;
        return signalPassFailure();
      }
    }
  }

  std::shared_ptr<const ScheduleTable> loaded;
};
} // namespace

std::unique_ptr<Pass>
createTakeSchedules(StringRef model,
                    const tensor_opt::CompileOptions &options) {
  auto pass = std::make_unique<TakeSchedules>(
      TakeSchedulesOptions{model.str(), options.schedules});
  pass->loaded = options.scheduleTable;
  return pass;
}

} // namespace mlir::topt
