//===- Ops.h - The topt dialect -------------------------------------------===//

#ifndef TENSOROPT_DIALECT_OPS_H
#define TENSOROPT_DIALECT_OPS_H

#include "TensorOpt/Dialect/Traits.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "TensorOpt/Dialect/Dialect.h.inc"
#include "TensorOpt/Dialect/Enums.h.inc"

#define GET_OP_CLASSES
#include "TensorOpt/Dialect/ElementwiseOps.h.inc"
#define GET_OP_CLASSES
#include "TensorOpt/Dialect/ShapeOps.h.inc"
#define GET_OP_CLASSES
#include "TensorOpt/Dialect/IndexingOps.h.inc"
#define GET_OP_CLASSES
#include "TensorOpt/Dialect/DynamicOps.h.inc"
#define GET_OP_CLASSES
#include "TensorOpt/Dialect/ReductionOps.h.inc"
#define GET_OP_CLASSES
#include "TensorOpt/Dialect/LinearAlgebraOps.h.inc"
#define GET_OP_CLASSES
#include "TensorOpt/Dialect/ControlFlowOps.h.inc"

namespace mlir::topt {

/// Whether each element of the result of `op` follows from the elements of its
/// operands at the same index. Includes a bitcast that keeps the width.
bool isElementwise(Operation *op);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_OPS_H
