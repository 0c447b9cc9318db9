//===- Backend.h - What the driver asks of a target -----------------------===//

#ifndef TENSOROPT_TARGET_BACKEND_H
#define TENSOROPT_TARGET_BACKEND_H

#include "CodeGen/Jit.h"
#include "Runtime/Gpu/Device.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::topt {

/// What a compiled function keeps on a device.
struct DeviceProgram {
  tensor_opt::runtime::Device &device;
  /// The code of the kernels, if the device is the simulator.
  std::unique_ptr<LoadedCode> simulated;
  std::unique_ptr<tensor_opt::runtime::Module> kernels;

  /// The host's code takes such an arena after the results, and then these.
  int64_t arenaBytes = 0;
  std::vector<std::shared_ptr<void>> constants;
};

/// The defaults suit a target whose kernels are part of the host's code.
class TargetBackend {
public:
  virtual ~TargetBackend() = default;

  /// The same for all machines that get the same kernels and schedules.
  virtual std::string getModelName() const = 0;

  /// Whether it computes scores of 16-bit factors faster than it reads them.
  virtual bool streamsNarrowScores() const { return false; }

  // The phases, in order. Without `optimize` each takes its plain path.

  /// Before `topt` is optimised, and while it has its narrow types.
  virtual void addPreparation(OpPassManager &pm, bool optimize) const {}
  /// From `topt`, and a host's ops beside it, to linalg and procedures.
  virtual void addConversion(OpPassManager &pm, bool optimize) const = 0;
  /// To launches of kernels.
  virtual void addKernelFormation(OpPassManager &pm, bool optimize) const = 0;
  /// To kernels with their schedules, on planned buffers. `observer`, which may
  /// be null, sees the launches while they are all in the host's functions.
  virtual void addScheduleChoice(OpPassManager &pm, bool optimize,
                                 std::unique_ptr<Pass> observer) const = 0;
  /// After that, chooses again whatever a host has removed.
  virtual void addScheduleCompletion(OpPassManager &pm,
                                     bool optimize) const = 0;
  /// To the loops of the kernels.
  virtual void addSchedules(OpPassManager &pm, bool optimize) const = 0;
  /// Ends the target's named pipeline. The JIT does that work on threads.
  virtual void addPipelineEnd(OpPassManager &pm) const {}

  // From the end of the pipeline to code in a file.

  /// Whether `module` has been through the pipeline.
  virtual bool isScheduled(ModuleOp module) const = 0;
  /// Takes a device's kernels to LLVM's dialects.
  virtual void addDeviceLowering(OpPassManager &pm) const {}
  virtual void registerTranslations(DialectRegistry &registry) const {}
  /// The optimised code of the kernels. Null comes with a diagnostic.
  virtual std::unique_ptr<llvm::Module>
  translate(ModuleOp module, llvm::LLVMContext &context,
            llvm::TargetMachine &machine) const = 0;

  // From `addDeviceLowering` to code in this process.

  /// Empty without a device. The same for all devices that take the same code.
  virtual std::string describeDevice() const { return ""; }
  /// Takes the kernels and constants of a device out of `module`, as byte
  /// strings that can be stored.
  virtual llvm::Error
  compileForDevice(ModuleOp module, bool verify,
                   function_ref<llvm::Error(StringRef)> addPart) const {
    return llvm::Error::success();
  }
  /// Whether stored parts are what it would compile now.
  virtual bool suits(ArrayRef<StringRef> parts) const { return true; }
  /// Puts them on the device.
  virtual llvm::Expected<std::unique_ptr<DeviceProgram>>
  load(ArrayRef<StringRef> parts) const {
    return nullptr;
  }
  /// Takes what stays in the module to code on pointers.
  virtual void addHostLowering(OpPassManager &pm) const {}
  /// Adds what that code may call, beside the runtime's own functions.
  virtual void bindFunctions(BoundConstants &functions) const {}
};

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_BACKEND_H
