//===- Tuning.h - Searches for a program's schedules on this machine ------===//

#ifndef TENSOROPT_TUNING_TUNING_H
#define TENSOROPT_TUNING_TUNING_H

#include "Compiler/Explain/Report.h"
#include "Compiler/ScheduleTable.h"
#include "Execution/Literal.h"
#include "Execution/Signature.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace tensor_opt {

/// Gives the arguments to time a function on.
using ArgumentSource = llvm::function_ref<llvm::Expected<std::vector<Literal>>(
    const Signature &, llvm::ArrayRef<int64_t> estimates)>;

/// Gives the schedules of `options`, with the fastest that it finds for the
/// kernels that matter. It starts no round after `budget` but the first, and
/// says on `log` what it found. With `estimates` they are for general code, and
/// otherwise for the sizes of the arguments.
llvm::Expected<mlir::topt::ScheduleTable>
tune(llvm::MemoryBufferRef source, CompileOptions options,
     ArgumentSource getArguments, Seconds budget, llvm::raw_ostream &log);

} // namespace tensor_opt

#endif // TENSOROPT_TUNING_TUNING_H
