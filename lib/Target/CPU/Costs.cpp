//===- Costs.cpp - What a stage costs a CPU -------------------------------===//

#include "Target/CPU/Costs.h"

#include "Kernels/Buffers/Storage.h"

namespace mlir::topt::cpu {

/// Whether each element that it touches has a cache line to itself.
static bool isScattered(const Access &access) {
  constexpr int64_t kLineElements = CpuModel::kLineBytes / 4;
  return !(access.irregular & loopBit(access.strides.size() - 1)) &&
         access.repeats == 1 &&
         llvm::any_of(access.strides,
                      [](int64_t stride) { return stride != 0; }) &&
         llvm::all_of(access.strides, [](int64_t stride) {
           return stride == 0 || std::abs(stride) >= kLineElements;
         });
}

/// How many points read the same element.
static double countRepeats(const StageInfo &stage, const Access &access) {
  LoopSet unmoved = 0;
  for (auto [loop, stride] : llvm::enumerate(access.strides))
    unmoved |= stride == 0 ? loopBit(loop) : 0;
  return std::max(stage.countPoints(unmoved & ~access.irregular), 1.0);
}

bool isDistant(const Access &read, const CpuModel &target) {
  // Narrow numbers are usually the weights of one layer among many.
  Type type = read.source.getType(), element = getElementTypeOrSelf(type);
  bool isNarrow =
      element.isIntOrFloat() && element.getIntOrFloatBitWidth() < 32;
  return countBytes(type).getUsual() >
         target.secondCacheBytes / (isNarrow ? 8 : 1);
}

double getWork(const StageInfo &stage) {
  double cost = 2;
  if (!stage.getProduct()) {
    cost = stage.getArithmeticCost() + (stage.getReduced().empty() ? 3 : 0);
    for (const Access &access : stage.getAccesses())
      cost += 2 * access.repeats +
              (isScattered(access)
                   ? CpuModel::kLineWork / countRepeats(stage, access)
                   : 0);
  }
  // The steps of a procedure wait for each other.
  if (isa<kernel::ProcedureOp>(stage.getOp()))
    cost *= 2;
  return stage.countPoints() * stage.getDensity() * cost *
         std::max(stage.getWidestBits(), 16U) / 32;
}

bool isLongReduction(const StageInfo &stage) {
  // Open terms may be any number, and open results are tiles enough.
  bool hasOpenTerms = isOpen(stage.getReducedExtents());
  if (stage.getCombiners().empty() || stage.sumsInOrder() ||
      isOpen(stage.getParallelExtents()) ||
      (!hasOpenTerms && getWork(stage) < 4 * CpuModel::kTaskWork))
    return false;
  ArrayRef<int64_t> shape = stage.getShape();
  int64_t results = ShapedType::getNumElements(shape);
  int64_t terms =
      hasOpenTerms ? INT64_MAX : ShapedType::getNumElements(stage.getReduced());
  // A larger product has register tiles enough for the threads.
  if (const std::optional<Product> &product = stage.getProduct())
    return results <= 128 * 128 && terms >= 1024 &&
           stage.countPoints(product->rows | product->columns) ==
               static_cast<double>(results);
  // Neighbouring results of a sum over rows are best computed by one thread.
  bool runsOverRows = !shape.empty() && results < 8 * shape.back() &&
                      llvm::any_of(
                          stage.getAccesses(),
                          [&](const Access &a) {
                            return a.strides[shape.size() - 1] == 1 &&
                                   std::abs(a.strides.back()) > 1;
                          });
  // Whole rows stream best. Each task has its own results, which its terms must
  // repay, and a very long row streams well in pieces.
  constexpr int64_t kShortRow = 4096, kLongRow = 16384;
  int64_t mostInRow =
      hasOpenTerms ? kShortRow : std::clamp(4 * terms, kShortRow, kLongRow);
  return terms >= 256 && results <= (runsOverRows ? mostInRow : 7);
}

/// Whether `stage` still runs well if only its first loops are cut into tiles.
static bool toleratesSharing(const StageInfo &stage, size_t sharedLoops) {
  // A kernel must leave this many tiles to share among threads.
  constexpr double kLeastTiles = 8;
  LoopSet shared = loopBit(sharedLoops) - 1;
  if (isLongReduction(stage) || stage.countPoints(shared) < kLeastTiles)
    return false;
  // Unless the rows of a band are cut, a temporary holds the whole matrix.
  LoopSet bounded = stage.getBoundedLoops();
  if (bounded && !(bounded & shared))
    return false;
  if (sharedLoops == stage.getShape().size())
    return true;
  constexpr double kCachedElements = 256 * 1024;
  const std::optional<Product> &product = stage.getProduct();
  if (!product) {
    // Each of a few rows would read all the weights again.
    std::optional<Product> thin = stage.findProduct();
    return !thin || !(shared & thin->rows) ||
           stage.countPoints(thin->columns | ~stage.getParallelLoops()) <=
               kCachedElements;
  }

  // Each tile packs its whole right operand, which only many rows repay.
  constexpr double kTileRows = 64, kNarrow = 128;
  double rows = stage.countPoints(shared & product->rows);
  double tiles = stage.countPoints(shared) / std::min(rows, kTileRows);
  double columns = stage.countPoints(product->columns);
  auto terms = double(ShapedType::getNumElements(stage.getReduced()));
  // A tile of a band packs only its own part, and scores that are much larger
  // than their factors are never stored.
  if (bounded && 4 * std::min(columns, terms) <= std::max(columns, terms))
    return tiles >= kLeastTiles;
  constexpr double kLongSide = 2048, kAspect = 8;
  if (std::min(rows, std::max(columns, terms)) >=
      std::max(kLongSide, kAspect * std::min(columns, terms)))
    return true;
  if (bounded)
    terms *= stage.getDensity();
  // Open rows may be so few that only the columns can be shared out.
  if (isOpen(stage.getExtents().take_front(sharedLoops)))
    return std::min(columns, terms) <= kNarrow;
  return tiles >= kLeastTiles && (std::min(columns, terms) <= kNarrow ||
                                  columns * terms <= kCachedElements);
}

const GroupingPolicy kGrouping{getWork, toleratesSharing,
                               2 * CpuModel::kTaskWork,
                               "topt-cpu-outline-kernels"};

} // namespace mlir::topt::cpu
