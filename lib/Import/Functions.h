//===- Functions.h - Steps of the import that see whole functions ---------===//

#ifndef TENSOROPT_IMPORT_FUNCTIONS_H
#define TENSOROPT_IMPORT_FUNCTIONS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::topt {

/// The functions that ops in `root` name.
SmallVector<func::FuncOp> getCallees(Operation *root, SymbolTable &symbols);

/// Nothing has verified the ops that our stand-in dialects have parsed. Checks
/// what the importer relies on, and what it would erase before a handler runs.
LogicalResult checkStructure(ModuleOp module);

/// Makes a tuple of each future of an asynchronous op, and a tensor of each
/// buffer that XLA would pin in memory.
void makeTypesPlain(ModuleOp module);

/// Gives each quantised tensor the type that it is stored in, and spells out
/// the arithmetic. Does nothing if the op of a host uses one.
LogicalResult lowerQuantized(ModuleOp module);

/// Replaces each tuple with its leaves, and drops each token. Does nothing if
/// the op of a host uses one.
LogicalResult flattenTuples(ModuleOp module);

/// Replaces the argument by which an export for several platforms learns where
/// it runs. A negative `index` stands for that of the CPU, which is an error
/// if it matters and the program does not show it. Returns whether there was
/// such an argument.
FailureOr<bool> bindPlatformIndex(ModuleOp module, int64_t index);

/// Specialises each function that is not called, and has static arguments but
/// ops that wait. With `insists`, the sizes of upstream's ops are settled too.
LogicalResult specializeStaticEntries(ModuleOp module, bool insists = false);

bool isToken(Type type);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_FUNCTIONS_H
