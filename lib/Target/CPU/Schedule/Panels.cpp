//===- Panels.cpp - Bound weights in the order in which products read them ===//

#include "Target/CPU/Schedule/Panels.h"

#include "Kernels/Buffers/Storage.h"
#include "Math/Integer.h"
#include "Target/CPU/Costs.h"
#include "Target/CPU/Schedule/ProductPlan.h"
#include "Target/CPU/Schedule/Schedules.h"
#include "Target/CPU/Schedule/Tiling.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::topt::cpu {

using kernel::StageOp;

SmallVector<int64_t> Panels::getShape(const StageInfo &info) const {
  SmallVector<int64_t> shape;
  for (auto [loop, size] : llvm::enumerate(info.getLoops()))
    if (loop + 1 == info.getShape().size())
      shape.push_back(llvm::divideCeilSigned(size, width) + spare);
    else if (info.getLoopsOf(value) & loopBit(loop))
      shape.push_back(size);
  shape.push_back(width);
  return shape;
}

/// Fails if it reads what another stage computes, or depends on open sizes.
static LogicalResult findInputs(const StageInfo &info, Value value,
                                SmallVectorImpl<unsigned> &inputs) {
  Block *kernel = info.getOp()->getBlock();
  bool isKnown = true;
  for (Operation *op : findNeededOps(value, info.getBody())) {
    if (!op)
      continue;
    isKnown &=
        !isa<kernel::SizeOp>(op) &&
        (op->getBlock() != kernel || op->hasTrait<OpTrait::ConstantLike>());
    for (Value operand : op->getOperands())
      if (auto argument = dyn_cast<BlockArgument>(operand);
          argument && argument.getOwner() == kernel)
        inputs.push_back(argument.getArgNumber());
  }
  llvm::sort(inputs);
  inputs.erase(llvm::unique(inputs), inputs.end());
  for (auto [loop, extent] : llvm::enumerate(info.getExtents()))
    isKnown &= !extent.isOpen() || !(info.getLoopsOf(value) & loopBit(loop));
  return success(isKnown && !inputs.empty());
}

/// The widest panels that no register tile starts inside of, or 0.
static int64_t chooseWidth(KernelOp kernel, size_t loop, int64_t columns,
                           int64_t lanes) {
  kernel::ScheduleAttr tiles = kernel.getScheduleAttr();
  bool isCut = !tiles.getSplitsTerms() && loop < kernel.getSharedLoops() &&
               (tiles.getPieces()[loop] != 1 ||
                llvm::is_contained(tiles.getHalvings().asArrayRef(), loop));
  int64_t width =
      isCut ? std::gcd(columns, tiles.getGranules()[loop]) : columns;
  return width % lanes == 0 ? width : 0;
}

/// Up to so many strips, a product waits for its weights as much as it sums.
constexpr double kFewStrips = 16;

static double countStrips(const StageInfo &info,
                          kernel::ProductScheduleAttr schedule) {
  return info.countPoints(info.getProduct()->rows) /
         double(schedule.getRegisters()[0]);
}

/// Whether so few register tiles share the columns that each may widen them.
static bool widensCheaply(const StageInfo &info,
                          kernel::ProductScheduleAttr schedule) {
  constexpr double kMostOps = 32, kLoadOps = 3;
  auto ops = llvm::count_if(
      findNeededOps(info.getProduct()->columnOperand, info.getBody()),
      [&](Operation *op) {
        return op && op->getNumResults() == 1 && !isa<kernel::ReadOp>(op) &&
               !op->getResult(0).getType().isIndex() &&
               info.getLoopsOf(op->getResult(0));
      });
  return countStrips(info, schedule) * (double(ops) + kLoadOps) <= kMostOps;
}

std::optional<Panels> Panels::find(KernelOp kernel, size_t stage,
                                   const CpuModel &target) {
  // A smaller operand is packed in less time than a call takes to start.
  constexpr int64_t kLeastBytes = 16 << 10;
  auto schedule = dyn_cast<kernel::ProductScheduleAttr>(
      kernel.getScheduleAttr().getStages()[stage]);
  if (!schedule)
    return std::nullopt;
  StageInfo info(kernel.getStages()[stage]);
  std::optional<ProductPlan> plan = ProductPlan::make(info, completeBox(info));
  if (!plan || plan->isPrepacked || !info.getBounds().empty() ||
      isOpen(info.getReducedExtents()) ||
      !llvm::has_single_bit(info.getProduct()->columns))
    return std::nullopt;

  const Access *read = plan->findColumnsInOrder(info);
  bool isFar = read && isDistant(*read, target);
  if (!isFar && !schedule.getPacksColumns())
    return std::nullopt;
  // The word of a dot is made of several reads, and is kept whole.
  kernel::DotOp dot = info.getProduct()->dot;
  bool isFew = countStrips(info, schedule) <= kFewStrips;
  bool isNarrow = isFar && getElementBytes(*read) < getElementBytes(info);
  bool staysInPlace = !schedule.getPacksColumns() ||
                      (isNarrow && widensCheaply(info, schedule));
  // Scales have no padding, and so cannot be read for whole panels.
  bool isRead = isFar && !dot &&
                (staysInPlace ||
                 (isNarrow && isFew && plan->column.accesses.size() == 1));
  Panels panels{stage, isRead ? read->op->getResult(0) : plan->column.value};
  panels.isRepacked = isRead && !staysInPlace;
  if (auto widen = panels.value.getDefiningOp<kernel::WidenBytesOp>()) {
    panels.value = widen.getBytes();
    panels.isRepacked = !isFew;
  }
  int64_t columns = schedule.getRegisters()[1];
  panels.width = chooseWidth(kernel, info.getShape().size() - 1, columns,
                             target.getLanes(8 * getElementBytes(info)));
  if (panels.width == 0 ||
      !(info.getLoopsOf(panels.value) & loopBit(info.getLoops().size() - 1)) ||
      failed(findInputs(info, panels.value, panels.inputs)))
    return std::nullopt;
  panels.spare = columns / panels.width - 1;

  auto bytes =
      static_cast<int64_t>(info.countPoints(info.getLoopsOf(panels.value)) *
                           panels.value.getType().getIntOrFloatBitWidth() / 8);
  int64_t given = 0;
  for (unsigned input : panels.inputs) {
    Type type = kernel.getArgumentTypes()[input];
    if (hasOpenSize(type))
      return std::nullopt;
    given += isa<TensorType>(type) ? getByteSize(type) : 0;
  }
  if (bytes < kLeastBytes || 2 * bytes > 3 * given)
    return std::nullopt;
  return panels;
}

/// A copy of `kernel` in the module, and of the values in it.
static KernelOp copyKernel(KernelOp kernel, SymbolTable &symbols,
                           IRMapping &copies) {
  auto copy = cast<KernelOp>(kernel->clone(copies));
  symbols.insert(copy);
  return copy;
}

void updateType(KernelOp kernel) {
  kernel.setType(FunctionType::get(kernel.getContext(),
                                   kernel.front().getArgumentTypes(),
                                   kernel.getReturned().getTypes()));
}

/// Columns past the end repeat the last one.
KernelOp makePanelPacker(KernelOp kernel, const Panels &panels,
                         SymbolTable &symbols) {
  StageInfo info(kernel.getStages()[panels.stage]);
  SmallVector<int64_t> shape = panels.getShape(info);
  auto type = RankedTensorType::get(shape, panels.value.getType());
  IRMapping copies;
  KernelOp packer = copyKernel(kernel, symbols, copies);
  Operation *yield = packer.front().getTerminator();
  {
    Rebuilder r(yield);
    auto pack = StageOp::create(r, type, getExtents(type));
    yield->setOperands(pack.getResults());
    r.setInsertionPointToStart(pack.getBody());
    Point own = r.declareLoops(pack.getIndices(), getExtents(type));
    Point point(info.getLoops().size());
    const IndexExpr *next = own.begin();
    for (auto [loop, index] : llvm::enumerate(point))
      if (loop + 1 == info.getShape().size())
        index = r.getMinimum(*next++ * panels.width + own.back(),
                             info.getShape().back() - 1);
      else if (info.getLoopsOf(panels.value) & loopBit(loop))
        index = *next++;
    Scalar element = r.evaluateOnly(copies.lookup(panels.value),
                                    *copies.lookup(&info.getBody()), point)[0];
    kernel::YieldOp::create(r, Value(element));
  }
  // A stage with bounds has effects, as far as MLIR knows.
  SmallVector<Operation *> stages = packer.getStages();
  for (Operation *stage : llvm::reverse(stages))
    if (stage->use_empty())
      stage->erase();
  eraseDeadCode(packer.front());
  packer.front().eraseArguments([&](BlockArgument argument) {
    return !llvm::is_contained(panels.inputs, argument.getArgNumber());
  });
  updateType(packer);
  packer.removeScheduleAttr();
  packer.setSharedLoops(shape.size());
  return packer;
}

/// The same sums, with the columns in place.
static Attribute readInPlace(const StageInfo &info,
                             kernel::ProductScheduleAttr old, int64_t width,
                             const CpuModel &target) {
  ArrayRef<int64_t> block = old.getBlock();
  SmallVector<int64_t> depth(old.getDepth().asArrayRef());
  // Integers give the same sum in any order, so their blocks may grow.
  bool isRegrouped =
      getElementTypeOrSelf(info.getOp()->getResult(0)).isInteger() &&
      depth.size() == 1 && !isOnMatrixUnit(info) &&
      countStrips(info, old) <= kFewStrips;
  if (isRegrouped)
    depth = fitTile(info.getReduced(), getTermBlock(info, target));
  // Few rows then read the panels from end to end.
  bool isStreamed = (isRegrouped || !old.getPacksColumns()) &&
                    !old.getPacksRows() && width == old.getRegisters()[1];
  return kernel::ProductScheduleAttr::get(
      old.getContext(), old.getRegisters(),
      DenseI64ArrayAttr::get(old.getContext(),
                             {block[0], isStreamed ? width : block[1]}),
      DenseI64ArrayAttr::get(old.getContext(), depth), old.getPacksRows(),
      /*packsColumns=*/false, old.getPrefetchesRows(), old.getCopyLanes(),
      old.getSkipBlocks(), old.getPrefetchesColumns());
}

KernelOp makePanelReader(KernelOp kernel, ArrayRef<const Panels *> chosen,
                         SymbolTable &symbols, const CpuModel &target) {
  IRMapping copies;
  KernelOp reader = copyKernel(kernel, symbols, copies);
  kernel::ScheduleAttr schedule = kernel.getScheduleAttr();
  SmallVector<Attribute> stages(schedule.getStages().getValue());
  for (const Panels *panels : chosen) {
    StageInfo info(kernel.getStages()[panels->stage]);
    auto stage = cast<StageOp>(reader.getStages()[panels->stage]);
    Value old = copies.lookup(panels->value);
    SmallVector<int64_t> shape = panels->getShape(info);
    Value source = reader.front().addArgument(
        RankedTensorType::get(shape, old.getType()), old.getLoc());

    Rebuilder r(&stage.getBody()->front());
    Point point = r.declareLoops(stage.getIndices(), stage.getLoops()), place;
    const IndexExpr &column = point[info.getShape().size() - 1];
    for (auto [loop, index] : llvm::enumerate(point))
      if (&index == &column)
        place.push_back(r.algebra.floorDiv(column, panels->width));
      else if (info.getLoopsOf(panels->value) & loopBit(loop))
        place.push_back(index);
    place.push_back(r.algebra.mod(column, panels->width));
    Scalar element = r.wrap(kernel::ReadOp::create(
        r, old.getType(), source, r.materialize(linearize(place, shape))));
    old.replaceAllUsesWith(element);
    stage.setPanelWidth(panels->width);
    if (!panels->isRepacked)
      stages[panels->stage] = readInPlace(
          info, cast<kernel::ProductScheduleAttr>(stages[panels->stage]),
          panels->width, target);
  }
  eraseDeadCode(reader.front());
  updateType(reader);
  reader.setScheduleAttr(
      schedule.withStages(ArrayAttr::get(kernel.getContext(), stages)));
  return reader;
}

} // namespace mlir::topt::cpu
