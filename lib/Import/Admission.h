//===- Admission.h - What a program to be run may hold ----------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_ADMISSION_H
#define TENSOROPT_IMPORT_ADMISSION_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::topt {

/// Checks a module that was just parsed. The ops of the later phases parse too,
/// but some can trap or never be stopped, so they are refused. So is a program
/// that is past the limits on size and rank. Upstream's tensor ops pass, and
/// are checked one by one in Kernels/Upstream.
LogicalResult admitProgram(ModuleOp module);

/// For a module that is all `topt`. The later phases and LLVM believe
/// attributes such as `target_cpu`, so none may come from the user's text.
void dropDiscardableAttributes(ModuleOp module);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_ADMISSION_H
