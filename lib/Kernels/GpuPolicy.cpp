//===- GpuPolicy.cpp - What makes a good kernel for a GPU -----------------===//

#include "Kernels/GpuPolicy.h"

#include "Support/Threads.h"

namespace mlir::topt {

double getGpuWork(const StageInfo &stage) {
  double cost = 2;
  if (!stage.getProduct()) {
    cost += stage.getArithmeticCost();
    for (const Access &access : stage.getAccesses())
      cost += 2 * access.repeats;
  }
  return stage.countPoints() * stage.getDensity() * cost *
         (stage.getWidestBits() > 32 ? 2 : 1);
}

bool readsAcrossResults(const StageInfo &stage) {
  size_t rank = stage.getShape().size();
  if (rank == 0 || stage.getReduced().empty())
    return false;
  int64_t balance = 0;
  for (const Access &access : stage.getAccesses()) {
    int64_t size = cast<ShapedType>(access.source.getType()).getNumElements();
    // Strided windows are still close together.
    constexpr int64_t kNear = 4;
    if (int64_t step = std::abs(access.strides[rank - 1]);
        step != 0 && step <= kNear)
      balance += size;
    else if (std::abs(access.strides.back()) == 1)
      balance -= size;
  }
  return balance > 0;
}

bool isTiledProduct(const StageInfo &stage) {
  constexpr double kLeastSide = 8;
  const std::optional<Product> &product = stage.getProduct();
  return product && stage.countPoints(product->rows) >= kLeastSide &&
         stage.countPoints(product->columns) >= kLeastSide;
}

int64_t countGpuPieces(const StageInfo &stage) {
  int64_t results = ShapedType::getNumElements(stage.getShape());
  int64_t terms = ShapedType::getNumElements(stage.getReduced());
  if (stage.getCombiners().empty() || !stage.getBounds().empty() ||
      results == 0)
    return 1;
  // The results that one block takes, the terms that make a piece worth the
  // second launch, and the blocks that are enough.
  int64_t perBlock = 1, leastTerms = 64 * kBlockSize, leastPieces = 9;
  int64_t wanted = 8 * kFillingBlocks;
  if (isTiledProduct(stage)) {
    perBlock = 2048;
    leastTerms = 128;
    leastPieces = 3;
    wanted = 3 * kFillingBlocks;
  } else if (readsAcrossResults(stage)) {
    perBlock = std::min(results, kWarpSize);
    leastTerms = 16 * kBlockSize / perBlock;
  }
  int64_t blocks = llvm::divideCeilSigned(results, perBlock);
  int64_t pieces = std::min(wanted / blocks, terms / leastTerms);
  // A tiled product has one accumulator for all the terms of a piece.
  constexpr int64_t kLongestSum = 1 << 16;
  if (isTiledProduct(stage) && terms > kLongestSum)
    return std::max(pieces, llvm::divideCeilSigned(terms, kLongestSum));
  // Beside the time to read this much, the second launch is nothing.
  constexpr double kLongRead = 1 << 24;
  bool isWorthIt = blocks < kFillingBlocks ||
                   (readsAcrossResults(stage) && !isTiledProduct(stage) &&
                    stage.countPoints() >= kLongRead);
  return isWorthIt && pieces > 2 && terms >= leastPieces * leastTerms ? pieces
                                                                      : 1;
}

bool toleratesSharingOnGpu(const StageInfo &stage, size_t sharedLoops) {
  if (sharedLoops == stage.getShape().size() && sharedLoops != 0)
    return true;
  LoopSet shared = loopBit(sharedLoops) - 1;
  double tiles = stage.countPoints(shared), allowedWork = 8 * kLaunchWork;
  if (isTiledProduct(stage)) {
    // Each tile stages its whole right operand, which only many rows repay.
    tiles /= std::min<double>(
        stage.countPoints(shared & stage.getProduct()->rows), kWarpSize);
    allowedWork = kLaunchWork;
  } else if (sharedLoops == 0) {
    allowedWork = kLaunchWork;
  }
  return tiles >= kFillingBlocks || getGpuWork(stage) <= allowedWork * tiles;
}

} // namespace mlir::topt
