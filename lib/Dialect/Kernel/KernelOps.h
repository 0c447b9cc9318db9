//===- KernelOps.h - The internal topt_kernel dialect ---------------------===//

#ifndef TENSOROPT_DIALECT_KERNEL_KERNELOPS_H
#define TENSOROPT_DIALECT_KERNEL_KERNELOPS_H

#include "Support/Size.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Dialect/Kernel/KernelDialect.h.inc"

namespace mlir::topt::kernel::detail {
struct ExtentsAttrStorage;
} // namespace mlir::topt::kernel::detail

namespace mlir::topt::kernel {
/// An array of numbers, or else extents.
Attribute getLoopsAttr(MLIRContext *context, ArrayRef<Size> loops);
} // namespace mlir::topt::kernel

#define GET_ATTRDEF_CLASSES
#include "Dialect/Kernel/KernelAttributes.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Kernel/KernelOps.h.inc"

namespace mlir::topt {
using kernel::KernelOp;
} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_KERNEL_KERNELOPS_H
