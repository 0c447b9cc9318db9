//===- LoopWeights.h - Tells LLVM how often each loop runs ----------------===//

#ifndef TENSOROPT_COMPILER_LOOPWEIGHTS_H
#define TENSOROPT_COMPILER_LOOPWEIGHTS_H

#include "llvm/IR/PassManager.h"

namespace mlir::topt {

/// LLVM takes every loop to run 32 times. Its register allocator would then
/// spill a product's sums for the sake of a deep nest of short packing loops.
struct LoopWeightsPass : llvm::PassInfoMixin<LoopWeightsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_LOOPWEIGHTS_H
