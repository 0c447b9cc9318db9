//===- Benchmark.h - Timing a compiled function ---------------------------===//

#ifndef TENSOROPT_TOOLS_TENSOR_RUN_BENCHMARK_H
#define TENSOROPT_TOOLS_TENSOR_RUN_BENCHMARK_H

#include "Compiler/Explain/Report.h"
#include "Execution/Executable.h"

namespace tensor_opt {

/// Calls `function` for about half a second, and prints the time of a call.
llvm::Error printRunTime(const SizedCode &function,
                         llvm::ArrayRef<Literal> arguments,
                         llvm::ArrayRef<Literal> results,
                         llvm::raw_ostream &os);

/// The same, but prints the report with the time of each step. `function` was
/// compiled with `profile`.
llvm::Error printProfile(const SizedCode &function,
                         llvm::ArrayRef<Literal> arguments,
                         llvm::ArrayRef<Literal> results,
                         llvm::raw_ostream &os);

} // namespace tensor_opt

#endif // TENSOROPT_TOOLS_TENSOR_RUN_BENCHMARK_H
