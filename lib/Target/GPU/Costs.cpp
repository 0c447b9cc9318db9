//===- Costs.cpp - What makes a good kernel for a GPU ---------------------===//

#include "Target/GPU/Costs.h"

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
    int64_t size = countElements(access.source.getType()).getUsual();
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

namespace {
/// When the terms of one kind of reduction are worth cutting into pieces.
struct Cutting {
  int64_t resultsPerBlock;
  /// No piece is shorter, and a sum with fewer such pieces stays whole: it
  /// would not repay the second launch.
  int64_t leastTerms, leastPieces;
  int64_t enoughBlocks;
};
} // namespace

static Cutting getCutting(const StageInfo &stage, int64_t results) {
  if (isTiledProduct(stage))
    return {.resultsPerBlock = 2048,
            .leastTerms = 128,
            .leastPieces = 3,
            .enoughBlocks = 3 * kFillingBlocks};
  bool isAcross = readsAcrossResults(stage);
  int64_t resultsPerBlock = isAcross ? std::min(results, kWarpSize) : 1;
  int64_t termsPerThread = isAcross ? 16 : 64;
  return {.resultsPerBlock = resultsPerBlock,
          .leastTerms = termsPerThread * kBlockSize / resultsPerBlock,
          .leastPieces = 9,
          .enoughBlocks = 8 * kFillingBlocks};
}

int64_t countGpuPieces(const StageInfo &stage) {
  int64_t results = ShapedType::getNumElements(stage.getShape());
  // Open terms may be many, and open results may be enough as they are.
  constexpr int64_t kManyTerms = 1 << 22;
  int64_t terms =
      multiplyAll(stage.getReducedExtents()).getConstant().value_or(kManyTerms);
  if (isOpen(stage.getParallelExtents()) || stage.getCombiners().empty() ||
      stage.sumsInOrder() || !stage.getBounds().empty() || results == 0)
    return 1;
  Cutting cutting = getCutting(stage, results);
  int64_t blocks = llvm::divideCeilSigned(results, cutting.resultsPerBlock);
  int64_t mostPieces = terms / cutting.leastTerms;
  int64_t pieces = std::min(cutting.enoughBlocks / blocks, mostPieces);
  // A tiled product has one accumulator for all the terms of a piece.
  constexpr int64_t kLongestSum = 1 << 16;
  if (isTiledProduct(stage) && terms > kLongestSum)
    return std::max(pieces, llvm::divideCeilSigned(terms, kLongestSum));
  // Beside the time to read this much, the second launch is nothing.
  constexpr double kLongRead = 1 << 24;
  bool isWorthIt = blocks < kFillingBlocks ||
                   (readsAcrossResults(stage) && !isTiledProduct(stage) &&
                    stage.countPoints() >= kLongRead);
  return isWorthIt && pieces > 2 && mostPieces >= cutting.leastPieces ? pieces
                                                                      : 1;
}

bool toleratesSharingOnGpu(const StageInfo &stage, size_t sharedLoops) {
  if (sharedLoops == stage.getShape().size() && sharedLoops != 0)
    return true;
  LoopSet shared = loopBit(sharedLoops) - 1;
  // Its tiles must grow in number with its sizes.
  if (stage.isOpen())
    return isOpen(stage.getExtents().take_front(sharedLoops)) &&
           !isTiledProduct(stage);
  double tiles = stage.countPoints(shared), allowedWork = 8 * kLaunchWork;
  if (isTiledProduct(stage)) {
    // So many rows are tiles enough by themselves.
    constexpr double kManyRows = 128;
    if (stage.countPoints(~shared & stage.getProduct()->rows) >= kManyRows)
      return false;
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
