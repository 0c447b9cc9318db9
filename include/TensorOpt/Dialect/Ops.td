//===- Ops.td - Every topt op ------------------------------*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_OPS_TD
#define TENSOROPT_DIALECT_OPS_TD

include "TensorOpt/Dialect/ControlFlowOps.td"
include "TensorOpt/Dialect/DynamicOps.td"
include "TensorOpt/Dialect/ElementwiseOps.td"
include "TensorOpt/Dialect/IndexingOps.td"
include "TensorOpt/Dialect/LinearAlgebraOps.td"
include "TensorOpt/Dialect/ReductionOps.td"
include "TensorOpt/Dialect/ShapeOps.td"

#endif // TENSOROPT_DIALECT_OPS_TD
