//===- Compilation.h - One program, from text to machine code -------------===//

#ifndef TENSOROPT_COMPILER_COMPILATION_H
#define TENSOROPT_COMPILER_COMPILATION_H

#include "CodeGen/Jit.h"
#include "Compiler/Cache/ObjectCode.h"
#include "Compiler/Explain/Explainer.h"
#include "Compiler/Headroom.h"
#include "Compiler/Options.h"
#include "Import/Diagnostics.h"
#include "Support/Loan.h"
#include "Target/Backend.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"

#include <set>

namespace mlir::topt {

/// A function that is ready to call, as ABI.h describes.
struct NativeFunction {
  std::unique_ptr<LoadedCode> code;
  EntryPoint entry;
  /// Null on a CPU. Otherwise `code` is the host's side, and takes a
  /// `GpuContext`.
  std::unique_ptr<DeviceProgram> gpu;
  /// Null unless the options ask for it.
  std::unique_ptr<tensor_opt::Report> report;
  std::vector<HostFunction> hostFunctions;
  int64_t objectBytes = 0;
  /// Writes the code, if the options ask to keep it, while its pool lives.
  std::function<void(raw_ostream &)> store;
};

/// A function for any CPU, to be written out.
struct TranslatedFunction {
  /// Not yet optimised.
  std::unique_ptr<llvm::Module> code;
  EntryPoint entry;
  /// The library functions that it calls.
  std::set<std::string> callees;
};

/// The driver. Call `load`, then `specialize` or `generalize`, and then
/// `generateCode` or `translate`. No other compilation has its MLIR context
/// meanwhile, so they share no lock.
class Compilation {
public:
  explicit Compilation(const tensor_opt::CompileOptions &options);

  /// Parses and imports the function that the options name, and what it calls.
  /// `source` is followed by a null character, and outlives this.
  llvm::Error load(llvm::MemoryBufferRef source);

  /// Fixes the sizes of the arguments, and with them all others.
  llvm::Error specialize(ArrayRef<Type> argumentTypes);

  /// Leaves the sizes open. If the program cannot be compiled so, a later step
  /// says why.
  void generalize();

  /// What the options give for each `?` of the arguments, or nothing.
  ArrayRef<int64_t> getEstimates() const { return estimates; }

  /// Whether a kernel with open sizes has taken its schedule from a file.
  bool hasGeneralSchedule() const { return tookGeneralSchedule; }

  llvm::Expected<NativeFunction> generateCode(ConstantPool &pool);

  llvm::Expected<TranslatedFunction> translate(llvm::TargetMachine &machine,
                                               llvm::LLVMContext &llvmContext);

  /// Stops at the kernels for this CPU, with their schedules. They live as long
  /// as this.
  llvm::Expected<ModuleOp> formKernels();

  /// Valid until code is generated.
  func::FuncOp getFunction();

  /// An error about the function, at its place.
  llvm::Error emitError(const Twine &message);

private:
  /// Loading the dialects takes a quarter of a small program's time, so a
  /// context serves several. It never frees a type or a constant, so not many.
  struct ReusedContext : MLIRContext {
    ReusedContext();

    /// Roughly what it holds beyond the dialects.
    size_t bytes = 0;
  };

  void charge(size_t bytes);
  llvm::Error runPasses(function_ref<void(OpPassManager &)> addPasses);
  llvm::Error chooseFunction();
  /// Leaves only the attributes that the options stand for.
  void resetAttributes();
  llvm::Error chooseTarget();
  llvm::Error checkSchedulesAreGeneral();
  /// From `topt` to the host's code. A device's goes to `addDevicePart`.
  /// `admitCallee` is asked about each library function.
  llvm::Expected<EntryPoint>
  lower(function_ref<bool(StringRef)> admitCallee,
        function_ref<llvm::Error(StringRef)> addDevicePart);
  llvm::Expected<ObjectCode> compile(ConstantPool &pool);
  /// The same, unless the code was stored or is in the cache.
  llvm::Expected<ObjectCode> findOrCompile(ConstantPool &pool);
  /// All but the program that decides the code. The threads do not.
  std::string describeSettings() const;
  /// What it may call beside the runtime's own functions.
  BoundConstants getFunctions() const;

  const tensor_opt::CompileOptions &options;
  std::shared_ptr<const llvm::TargetMachine> host;
  std::unique_ptr<TargetBackend> backend;
  DefaultTimingManager timing;
  TimingScope timer;
  Headroom headroom;
  llvm::SourceMgr sources;
  Loan<ReusedContext> context{[] { return std::make_unique<ReusedContext>(); }};
  DiagnosticCollector diagnostics{*context, sources};
  OwningOpRef<ModuleOp> module;
  std::string functionName;
  LocationAttr functionPlace;
  SmallVector<int64_t> estimates;
  bool isGeneral = false, tookGeneralSchedule = false;
  std::optional<Explainer> explainer;
  std::vector<HostFunction> hostFunctions;
};

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_COMPILATION_H
