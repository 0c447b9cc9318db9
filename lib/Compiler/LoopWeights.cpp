//===- LoopWeights.cpp - Tells LLVM how often each loop runs --------------===//

#include "Compiler/LoopWeights.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ProfDataUtils.h"

llvm::PreservedAnalyses
mlir::topt::LoopWeightsPass::run(llvm::Function &function,
                                 llvm::FunctionAnalysisManager &analyses) {
  // Higher counts, multiplied through a nest, would saturate the frequencies.
  constexpr unsigned kMostTrips = 1024;
  auto &evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
  for (llvm::Loop *loop :
       analyses.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
    llvm::BasicBlock *latch = loop->getLoopLatch();
    unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
    if (!latch || !loop->isLoopExiting(latch) || trips < 2)
      continue;
    auto *branch = llvm::dyn_cast<llvm::BranchInst>(latch->getTerminator());
    if (!branch)
      continue;
    uint32_t weights[] = {std::min(trips, kMostTrips) - 1, 1};
    if (!loop->contains(branch->getSuccessor(0)))
      std::swap(weights[0], weights[1]);
    llvm::setBranchWeights(*branch, weights, /*IsExpected=*/false);
  }
  return llvm::PreservedAnalyses::none();
}
