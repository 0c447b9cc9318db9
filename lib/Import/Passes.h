//===- Passes.h - From StableHLO, CHLO and TensorFlow to topt ---*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_PASSES_H
#define TENSOROPT_IMPORT_PASSES_H

#include "mlir/Pass/Pass.h"

#include <memory>

namespace mlir::topt {

/// Replaces the ops of StableHLO, CHLO and TensorFlow with `topt` ops. Tuples
/// become their elements; tokens and JAX's platform index are dropped from
/// signatures. An op that needs sizes which only a call can give stays as it
/// is.
void addImport(OpPassManager &pm);

/// Runs on a module after `addImport`. Gives `function` the static
/// `argumentTypes`, makes all that it calls static, checks its shape assertions
/// and imports the ops that waited. Other functions with unknown sizes go.
/// A module without unknown sizes stays as it is.
std::unique_ptr<Pass> createSpecializeShapesPass(StringRef function,
                                                 ArrayRef<Type> argumentTypes);

/// Stores the types of `isNarrowType` as bytes, in signatures too. No later
/// pass takes them.
void addNarrowTypeLowering(OpPassManager &pm);

void registerImportPasses();

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_PASSES_H
