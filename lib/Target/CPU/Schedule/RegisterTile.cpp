//===- RegisterTile.cpp - The sizes and costs of a product's blocks -------===//

#include "Target/CPU/Schedule/RegisterTile.h"

#include "Kernels/Buffers/Storage.h"
#include "Target/CPU/Costs.h"
#include "Target/CPU/Schedule/Schedules.h"

namespace mlir::topt::cpu {

int64_t getElementBytes(const StageInfo &stage) {
  Type sum = stage.getCombiners().front().contribution.getType();
  return sum.getIntOrFloatBitWidth() / 8;
}

int64_t getElementBytes(const Access &read) {
  return getByteSize(getBufferType(1, getElementTypeOrSelf(read.source)));
}

int64_t getPanelWidth(const StageInfo &stage) {
  auto op = dyn_cast<kernel::StageOp>(stage.getOp());
  return op ? static_cast<int64_t>(op.getPanelWidth().value_or(0)) : 0;
}

/// Each row needs a register for its address.
constexpr int64_t kMostRows = 8;

bool isOnMatrixUnit(const StageInfo &stage) {
  return stage.getProduct() && stage.getProduct()->isOnMatrixUnit();
}

int64_t getTermGranule(const StageInfo &stage) {
  return isOnMatrixUnit(stage) ? CpuModel::kMatrixTerms : 1;
}

int64_t getTermBlock(const StageInfo &stage, const CpuModel &target) {
  return stage.sumsInOrder()
             ? kSumBlock
             : target.firstCacheBytes / 2 / kMostRows / getElementBytes(stage);
}

int64_t getColumnBlock(const StageInfo &stage, int64_t terms,
                       const CpuModel &target) {
  return std::max<int64_t>(1, target.secondCacheBytes / 2 /
                                  (terms * getElementBytes(stage)));
}

bool gathersColumns(const StageInfo &stage) {
  // Enough rows repay packing an element at a time.
  constexpr int64_t kNarrow = 7, kManyRows = 16;
  const Product &product = *stage.getProduct();
  size_t last = stage.getShape().size() - 1;
  return last > 0 && (product.columns & loopBit(last - 1)) &&
         stage.getBounds().empty() && !getPanelWidth(stage) &&
         stage.getExtents()[last].isAtMost(kNarrow) &&
         stage.countPoints(product.rows) >= kManyRows;
}

bool joinsColumns(const StageInfo &stage) {
  constexpr int64_t kShortRow = 96;
  return !llvm::has_single_bit(stage.getProduct()->columns) &&
         stage.getReduced().size() > 1 && stage.getBounds().empty() &&
         stage.getParallelExtents().back().isAtMost(kShortRow - 1);
}

static RegisterTile chooseOnMatrixUnit(int64_t rows, int64_t columns,
                                       const CpuModel &target) {
  int64_t lanes = target.getLanes(32);
  // Half of the registers hold sums.
  RegisterTile tile{8, 2 * lanes, lanes, 20};
  tile.cost *= static_cast<double>(llvm::divideCeil(rows, tile.rows) *
                                   llvm::divideCeil(columns, tile.columns));
  return tile;
}

RegisterTile RegisterTile::choose(const StageInfo &stage, int64_t rows,
                                  int64_t columns, const CpuModel &target) {
  if (isOnMatrixUnit(stage))
    return chooseOnMatrixUnit(rows, columns, target);
  constexpr double kLoopCost = 1.5;
  int64_t lanes = target.getLanes(8 * getElementBytes(stage));
  int64_t panel = getPanelWidth(stage);
  // One holds a row's element. pmaddwd puts its products in another.
  kernel::DotOp dot = stage.getProduct() ? stage.getProduct()->dot : nullptr;
  bool addsApart = dot && dot.getBits() == 16 && !dot.getType().isF32();
  int64_t registers = target.vectorRegisters - 1 - addsApart;
  // This stands if the panels were made for another machine.
  RegisterTile best{1, panel, lanes, std::numeric_limits<double>::infinity()};
  for (int64_t height = 1; height <= std::min(rows, kMostRows); ++height) {
    for (int64_t width = 1; (height + 1) * width <= registers &&
                            (width - 1) * lanes < std::max(columns, panel);
         ++width) {
      if (panel && panel != width * lanes)
        continue;
      // Vectors come from further away than the broadcast scalars.
      double step =
          static_cast<double>(
              std::max({height * width, height + width, target.sumsInFlight})) +
          0.8 * static_cast<double>(width) + 0.1 * static_cast<double>(height) +
          kLoopCost;
      double cost =
          step * static_cast<double>(llvm::divideCeil(rows, height) *
                                     llvm::divideCeil(columns, width * lanes));
      if (cost < best.cost)
        best = {height, std::min(columns, width * lanes), lanes, cost};
    }
  }
  // Its instruction takes only whole registers.
  if (dot)
    best.columns = llvm::alignTo(best.columns, lanes);
  return best;
}

static int64_t countIn(LoopSet loops, ArrayRef<int64_t> sizes) {
  int64_t count = 1;
  for (auto [loop, size] : llvm::enumerate(sizes))
    if (loops & loopBit(loop))
      count *= size;
  return count;
}

static bool liesAlong(const StageInfo &stage, Value operand, size_t loop) {
  return llvm::all_of(stage.getAccessesOf(operand), [&](const Access &read) {
    return std::abs(read.strides[loop]) <= 1;
  });
}

/// The width of `tile`, or another if two threads would share its few panels
/// unevenly.
static int64_t chooseEvenPanels(const StageInfo &stage,
                                const RegisterTile &tile,
                                const CpuModel &target) {
  int64_t rows = countIn(stage.getProduct()->rows, stage.getShape());
  int64_t columns = stage.getShape().back();
  int64_t panels = llvm::divideCeilSigned(columns, tile.columns);
  if (rows >= columns || panels % 2 == 0 ||
      !llvm::has_single_bit(stage.getProduct()->columns))
    return tile.columns;
  RegisterTile half = RegisterTile::choose(
      stage, rows, llvm::divideCeilSigned(columns, 2), target);
  return 2 * half.cost < tile.cost * double(panels + 1) / double(panels)
             ? half.columns
             : tile.columns;
}

SmallVector<int64_t> getProductGranules(const StageInfo &stage,
                                        const CpuModel &target) {
  const Product &product = *stage.getProduct();
  ArrayRef<int64_t> shape = stage.getShape();
  RegisterTile tile =
      RegisterTile::choose(stage, countIn(product.rows, shape),
                           countIn(product.columns, shape), target);
  SmallVector<int64_t> granules(stage.getLoops().size(), 1);
  // A long side is cut between register tiles. A short one needs a finer cut.
  constexpr int64_t kManyTiles = 8;
  int64_t &width = granules[shape.size() - 1];
  if (joinsColumns(stage) || gathersColumns(stage))
    width = shape.back();
  else if (getPanelWidth(stage))
    width = getPanelWidth(stage);
  else if (shape.back() >= kManyTiles * tile.columns)
    width = chooseEvenPanels(stage, tile, target);
  else
    width = std::min(tile.columns, 2 * tile.lanes);
  if (size_t row = llvm::countr_zero(product.rows);
      llvm::has_single_bit(product.rows) &&
      (shape[row] >= kManyTiles * tile.rows || isOnMatrixUnit(stage)))
    granules[row] = tile.rows;

  // Bounds are applied to blocks of these sizes. A larger block skips less, and
  // a smaller one packs more. A narrow band needs no packing at all.
  constexpr int64_t kBlockRows = 48, kBlockColumns = 256, kNarrowBand = 36;
  constexpr int64_t kLargeSide = 256;
  int64_t rows = countIn(product.rows, shape), blockRows = kBlockRows;
  if (std::min(countIn(product.columns, shape), stage.getLoops().back()) >=
      kLargeSide) {
    // The two losses are equal at the mean of the rows and of those that take
    // as long as packing does.
    bool transposes =
        !liesAlong(stage, product.columnOperand, shape.size() - 1);
    double best = std::sqrt(double(rows * tile.lanes * (transposes ? 4 : 1)));
    blockRows *=
        std::clamp<int64_t>(std::lround(best / kBlockRows), 1,
                            std::max<int64_t>(rows / 4 / kBlockRows, 1));
  }
  if (isOnMatrixUnit(stage))
    blockRows = llvm::alignTo(blockRows, tile.rows);
  for (size_t loop : llvm::seq(shape.size())) {
    if (!(stage.getBoundedLoops() & loopBit(loop)))
      continue;
    Interval band = stage.getBand(loop, stage.getLoops().size() - 1);
    if (product.columns & loopBit(loop))
      granules[loop] = kBlockColumns;
    else if (band.high - band.low < kNarrowBand)
      granules[loop] = tile.rows;
    else
      granules[loop] = blockRows;
  }
  return granules;
}

int64_t getLeastColumns(const StageInfo &stage, const CpuModel &target) {
  constexpr int64_t kFewRows = 32, kStretchBytes = 384;
  const Product &product = *stage.getProduct();
  ArrayRef<int64_t> shape = stage.getShape();
  int64_t least = 1;
  if (countIn(product.rows, shape) <= kFewRows && !getPanelWidth(stage))
    for (const Access &read : stage.getAccessesOf(product.columnOperand))
      if (read.strides[shape.size() - 1] == 1 && read.strides.back() != 0 &&
          isDistant(read, target))
        least = std::max(least, std::min(kStretchBytes / getElementBytes(read),
                                         shape.back() / 4));
  return least;
}

double getProductTileWork(const StageInfo &stage, ArrayRef<int64_t> sizes,
                          const CpuModel &target) {
  // Packing an element, and fetching one for a broadcast from beyond the cache.
  constexpr double kPackWork = 16, kFetchWork = 6;
  const Product &product = *stage.getProduct();
  int64_t terms = ShapedType::getNumElements(stage.getReduced());
  // Packing takes as long again to transpose, and to read beyond the second
  // cache.
  bool isTransposed =
      !liesAlong(stage, product.columnOperand, stage.getShape().size() - 1);
  bool isLarge = countIn(product.columns, stage.getShape()) >
                 2 * getColumnBlock(stage, terms, target);
  double columnWork = getPanelWidth(stage)
                          ? kFetchWork
                          : kPackWork * (1 + isTransposed + isLarge);
  double rowWork =
      liesAlong(stage, product.rowOperand, stage.getLoops().size() - 1)
          ? kFetchWork
          : kPackWork;

  int64_t rows = countIn(product.rows, sizes);
  int64_t columns = countIn(product.columns, sizes);
  int64_t blocks = llvm::divideCeilSigned(
      columns,
      getColumnBlock(stage, std::min(terms, getTermBlock(stage, target)),
                     target));

  RegisterTile tile = RegisterTile::choose(stage, rows, columns, target);
  double perTerm = 2 * tile.cost * static_cast<double>(tile.lanes) +
                   columnWork * static_cast<double>(columns) +
                   rowWork * static_cast<double>(rows * blocks);
  return perTerm * static_cast<double>(terms) *
         static_cast<double>(countIn(~(product.rows | product.columns), sizes) *
                             getElementBytes(stage)) /
         4;
}

} // namespace mlir::topt::cpu
