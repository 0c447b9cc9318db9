//===- Roofline.h - The least time that a program would take --------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_ROOFLINE_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_ROOFLINE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt::simt {

/// Makes remarks of what an H100 would need for `host` and for each of its
/// kernels, if only its memory, its arithmetic and its launches limited it.
void explainRoofline(func::FuncOp host, const SymbolTable &symbols);

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_ROOFLINE_H
