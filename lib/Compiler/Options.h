//===- Options.h - How a program is compiled and run ----------------------===//

#ifndef TENSOROPT_COMPILER_OPTIONS_H
#define TENSOROPT_COMPILER_OPTIONS_H

#include "Import/HostCalls.h"
#include "Target/Kind.h"
#include "TensorOpt/Client/Options.h"
#include "TensorOpt/Pipelines.h"

#include <cstdlib>
#include <memory>

namespace mlir::topt {
class ScheduleTable;
} // namespace mlir::topt

namespace tensor_opt {

/// The public options, and those that only the tools and bindings set.
struct CompileOptions : client::CompileOptions {
  mlir::topt::OptimizationOptions getOptimization() const {
    return {optimize,  structure, assumeFinite,
            schedules, estimates, lineTables};
  }

  Target target = Target::Cpu;
  /// For code that is written out, and so may be for any machine. If empty,
  /// this machine's.
  std::string triple;
  /// If empty, sm_80.
  std::string gpuArchitecture;
  /// What `schedules` held when it was read, or what takes its place.
  std::shared_ptr<const mlir::topt::ScheduleTable> scheduleTable;
  /// Verifies the IR after every pass. The input is verified in any case.
  bool verifyPasses = std::getenv("TOPT_VERIFY") != nullptr;
  /// Prints the time of each step of the compiler on standard error.
  bool printTiming = false;
  /// Keeps a report of the kernels and the memory plan.
  bool explain = false;
  /// As `explain`, and the code times its steps for a `runtime::Profile`.
  bool profile = false;

  /// Makes no general code, so each set of sizes is compiled by itself.
  bool alwaysSpecializes = false;

  /// Serves the custom calls that the importer does not know.
  mlir::topt::HostCallResolver resolveCall;
  /// Adds to `donatedArguments` those that the program marks as donors.
  bool donatesAsMarked = false;
  /// The arguments that are the same in every call, in increasing order. Even
  /// an empty list asks for what follows from constants to be done once.
  std::optional<std::vector<int>> boundArguments;
  /// As `marks::recurring`.
  bool watchesRecurring = false;
  /// Keeps what `Executable::storeCode` needs.
  bool keepsCode = false;
  /// What that gave for this program. It is passed over if it is damaged, or
  /// from another build or CPU. It need last only while the program compiles.
  llvm::StringRef storedCode;
};

} // namespace tensor_opt

#endif // TENSOROPT_COMPILER_OPTIONS_H
