//===- TmTensor.h - The ops of torch-mlir's linalg output -----------------===//
//
// Where linalg has no op for a scan, a sort, a scatter or attention, torch-mlir
// writes one of its own dialect.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_IMPORT_TORCH_TMTENSOR_H
#define TENSOROPT_IMPORT_TORCH_TMTENSOR_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"

namespace mlir::topt::tm_tensor {

constexpr StringLiteral kDialect = "tm_tensor";

/// Parses any op of the dialect into an unregistered one, whose operands are
/// the `ins` and then the `outs`.
ParseResult parse(OpAsmParser &parser, OperationState &state);

/// Replaces those ops with `topt` and linalg. A host's real ones stay.
LogicalResult import(ModuleOp module);

} // namespace mlir::topt::tm_tensor

#endif // TENSOROPT_IMPORT_TORCH_TMTENSOR_H
