//===- StructureOps.h - The internal topt_structure dialect ---------------===//

#ifndef TENSOROPT_STRUCTURE_STRUCTUREOPS_H
#define TENSOROPT_STRUCTURE_STRUCTUREOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Structure/StructureDialect.h.inc"

#define GET_OP_CLASSES
#include "Structure/StructureOps.h.inc"

#endif // TENSOROPT_STRUCTURE_STRUCTUREOPS_H
