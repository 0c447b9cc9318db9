//===- OpMaker.h - Any topt op, from its description ----------------------===//

#ifndef TENSOROPT_CLIENT_OPMAKER_H
#define TENSOROPT_CLIENT_OPMAKER_H

#include "Client/Internals.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

#pragma GCC visibility push(hidden)
namespace tensor_opt::client {

/// Null, with a diagnostic, if `shape` is not valid.
mlir::RankedTensorType toType(const Shape &shape, mlir::Location location);

/// Such as "(2xf32, i32)".
std::string formatTypes(mlir::TypeRange types);

/// Copies the body of `function`, on `operands`, and gives what it returns.
/// Fails, with a diagnostic, if they are not what it takes.
mlir::FailureOr<llvm::SmallVector<mlir::Value>>
inlineFunction(mlir::ImplicitLocOpBuilder &builder, mlir::func::FuncOp function,
               mlir::ValueRange operands);

/// Makes and verifies an op; `operands` and `regions` stand for those of
/// `description`. Null, with a diagnostic, if they do not fit. All that it
/// knows of an op comes from that op's ODS.
mlir::Operation *makeOp(mlir::ImplicitLocOpBuilder &builder,
                        const OpDescription &description,
                        llvm::SmallVector<mlir::Value> operands,
                        llvm::ArrayRef<mlir::func::FuncOp> regions);

} // namespace tensor_opt::client
#pragma GCC visibility pop

#endif // TENSOROPT_CLIENT_OPMAKER_H
