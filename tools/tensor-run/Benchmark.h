//===- Benchmark.h - Timing a compiled function ---------------------------===//

#ifndef TENSOROPT_TOOLS_TENSOR_RUN_BENCHMARK_H
#define TENSOROPT_TOOLS_TENSOR_RUN_BENCHMARK_H

#include "Client/Executable.h"

#include <chrono>

namespace tensor_opt {

using Seconds = std::chrono::duration<double>;

/// Three digits and a unit, such as "1.25 ms".
std::string formatTime(Seconds time);

/// Calls `function` for about half a second, and prints the time of a call.
llvm::Error printRunTime(const Specialization &function,
                         llvm::ArrayRef<Literal> arguments,
                         llvm::ArrayRef<Literal> results,
                         llvm::raw_ostream &os);

} // namespace tensor_opt

#endif // TENSOROPT_TOOLS_TENSOR_RUN_BENCHMARK_H
