//===- Explainer.h - Writes the report of one compilation -----------------===//

#ifndef TENSOROPT_COMPILER_EXPLAIN_EXPLAINER_H
#define TENSOROPT_COMPILER_EXPLAIN_EXPLAINER_H

#include "Compiler/Explain/Report.h"
#include "Compiler/Explain/SourceOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::topt {

/// While it lives, the passes of its context make remarks, which it collects.
class Explainer {
public:
  /// `function` is to be compiled, and is as it was parsed from `file`.
  Explainer(func::FuncOp function, StringRef file);
  ~Explainer();

  /// Reads the steps and the memory plan, right after kernel formation. With
  /// `profile` it also makes each step tell the runtime when it runs.
  std::unique_ptr<Pass> createPass(bool profile);

  /// For when the kernels have been scheduled.
  tensor_opt::Report takeReport(int64_t workspaceBytes, int64_t scratchBytes);

private:
  class Listener;
  class StepReader;

  MLIRContext &context;
  SourceOps sourceOps;
  std::string functionName;
  unsigned argumentCount;
  tensor_opt::Report report;
  /// The step that first launches each kernel.
  llvm::StringMap<size_t> firstLaunches;
};

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_EXPLAIN_EXPLAINER_H
