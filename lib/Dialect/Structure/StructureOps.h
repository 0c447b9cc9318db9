//===- StructureOps.h - The internal topt_structure dialect ---------------===//

#ifndef TENSOROPT_DIALECT_STRUCTURE_STRUCTUREOPS_H
#define TENSOROPT_DIALECT_STRUCTURE_STRUCTUREOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Dialect/Structure/StructureDialect.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Structure/StructureOps.h.inc"

#endif // TENSOROPT_DIALECT_STRUCTURE_STRUCTUREOPS_H
