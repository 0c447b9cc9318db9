//===- Options.h - How a program is compiled and run ----------------------===//

#ifndef TENSOROPT_COMPILER_OPTIONS_H
#define TENSOROPT_COMPILER_OPTIONS_H

#include "Target/Kind.h"
#include "TensorOpt/Pipelines.h"
#include "TensorOpt/Runtime/ABI.h"

#include <cstdlib>
#include <map>
#include <string>

namespace tensor_opt {

struct CompileOptions {
  mlir::topt::OptimizationOptions getOptimization() const {
    return {optimize, structure, assumeFinite};
  }

  /// If empty: `main`, or else the only public function.
  std::string function;
  /// Without it there is no fusion, and loops are scalar and on one thread.
  bool optimize = true;
  /// The most threads that compile or run it. 0 means all that there are.
  int threads = 0;
  /// Leaves out the work on known zeros and on elements that nothing reads.
  bool structure = true;
  /// Lets `structure` lose the NaN of a zero times a value that is not finite.
  bool assumeFinite = false;
  /// What custom calls may name, beside the runtime's own functions.
  std::map<std::string, ToptLibraryFunction> customCalls;
  /// Verifies the IR after every pass. The input is verified in any case.
  bool verifyPasses = std::getenv("TOPT_VERIFY") != nullptr;
  /// Prints the time of each step of the compiler on standard error.
  bool printTiming = false;
  Target target = Target::Cpu;
  /// Keeps a report of the kernels and the memory plan.
  bool explain = false;
  /// As `explain`, and the code times its steps for a `runtime::Profile`.
  bool profile = false;
  /// If not empty, where a CPU's code is kept from one process to the next.
  std::string cacheDirectory;
  /// LLVM's name for the CPU to compile for, which this one must be able to
  /// stand in for. If empty, this very CPU.
  std::string cpu;
};

} // namespace tensor_opt

#endif // TENSOROPT_COMPILER_OPTIONS_H
