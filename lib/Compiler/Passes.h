//===- Passes.h - What the driver adds to the phases ----------------------===//

#ifndef TENSOROPT_COMPILER_PASSES_H
#define TENSOROPT_COMPILER_PASSES_H

#include "Compiler/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::topt {

enum class CodeForm : uint8_t { LLVM, Assembly, Schedules };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Compiler/Passes.h.inc"

/// Takes them from the `scheduleTable` of `options`, or else from its file.
std::unique_ptr<Pass>
createTakeSchedules(StringRef model, const tensor_opt::CompileOptions &options);

/// What a named pipeline formed the kernels of `module` for, if one did.
std::optional<RecordTargetOptions> getRecordedTarget(ModuleOp module);

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_PASSES_H
