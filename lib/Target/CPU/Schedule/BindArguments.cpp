//===- BindArguments.cpp - Packs the weights that a caller has bound ------===//

#include "Kernels/Buffers/Storage.h"
#include "Kernels/Preparation.h"
#include "Math/Integer.h"
#include "Target/CPU/Costs.h"
#include "Target/CPU/Passes.h"
#include "Target/CPU/Schedule/Nibbles.h"
#include "Target/CPU/Schedule/ProductPlan.h"
#include "Target/CPU/Schedule/Schedules.h"
#include "Target/CPU/Schedule/Tiling.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"

#include <set>

namespace mlir::topt {
#define GEN_PASS_DEF_CPUBINDARGUMENTS
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

namespace mlir::topt::cpu {

using kernel::LaunchOp;
using kernel::StageOp;

namespace {

/// A part of a product's column operand that would be read faster from panels.
struct Panels {
  static std::optional<Panels> find(KernelOp kernel, size_t stage,
                                    const CpuModel &target);

  /// The loops that it depends on, with panels in place of the columns. The
  /// columns of a panel come last.
  SmallVector<int64_t> getShape(const StageInfo &info) const;

  size_t stage;
  Value value;
  int64_t width;
  /// The last register tile may reach into so many more panels.
  int64_t spare;
  /// The arguments of the kernel that it is made of.
  SmallVector<unsigned> inputs;
  /// Whether a block is still packed from them, since that widens it once.
  bool isRepacked = false;
};

class Binder {
public:
  Binder(ModuleOp module, const CpuModel &target)
      : symbols(module), target(target) {}

  SmallVector<int64_t> findPackable(func::FuncOp function);
  void bind(func::FuncOp function, ArrayRef<int64_t> bound);

private:
  ArrayRef<Panels> getPanels(KernelOp kernel);
  KernelOp makePacker(KernelOp kernel, const Panels &panels);
  KernelOp makeReader(KernelOp kernel, ArrayRef<const Panels *> chosen);
  void readFromPanels(LaunchOp launch, Preparation &preparation);
  void readFromNibbles(LaunchOp launch, Preparation &preparation);

  SymbolTable symbols;
  const CpuModel &target;
  std::map<Operation *, SmallVector<Panels, 0>> found;
  DenseMap<const Panels *, KernelOp> packers;
  std::map<SmallVector<const Panels *>, KernelOp> readers;
  /// Shared weights are packed once, if their products agree on how.
  std::map<std::pair<const Panels *, SmallVector<void *>>, Value> packed;

  DenseMap<Type, KernelOp> nibblePackers;
  std::map<std::pair<Operation *, SmallVector<unsigned>>, KernelOp>
      nibbleReaders;
  DenseMap<Value, Value> nibbles;
};

} // namespace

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

ArrayRef<Panels> Binder::getPanels(KernelOp kernel) {
  auto [entry, isNew] = found.try_emplace(kernel);
  if (isNew && kernel.getScheduleAttr())
    for (size_t stage : llvm::seq(kernel.getScheduleAttr().getStages().size()))
      if (std::optional<Panels> panels = Panels::find(kernel, stage, target))
        entry->second.push_back(std::move(*panels));
  return entry->second;
}

/// A copy of `kernel` in the module, and of the values in it.
static KernelOp copyKernel(KernelOp kernel, SymbolTable &symbols,
                           IRMapping &copies) {
  auto copy = cast<KernelOp>(kernel->clone(copies));
  symbols.insert(copy);
  return copy;
}

static void updateType(KernelOp kernel) {
  kernel.setType(FunctionType::get(kernel.getContext(),
                                   kernel.front().getArgumentTypes(),
                                   kernel.getReturned().getTypes()));
}

/// Columns past the end repeat the last one.
KernelOp Binder::makePacker(KernelOp kernel, const Panels &panels) {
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

KernelOp Binder::makeReader(KernelOp kernel, ArrayRef<const Panels *> chosen) {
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

/// Runs `packer` once, before `reader` and any loop around that.
static Value pack(KernelOp packer, ValueRange inputs, LaunchOp reader,
                  Preparation &preparation) {
  Block &body = reader->getParentOfType<func::FuncOp>().front();
  OpBuilder b(body.findAncestorOpInBlock(*reader));
  auto fill = LaunchOp::create(b, reader.getLoc(), packer.getResultTypes(),
                               packer.getName(), inputs);
  preparation.add(fill);
  return fill.getResult(0);
}

void Binder::readFromPanels(LaunchOp launch, Preparation &preparation) {
  auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
  SmallVector<const Panels *> chosen;
  for (const Panels &panels : getPanels(kernel)) {
    SmallVector<Value> inputs = llvm::map_to_vector(
        panels.inputs, [&](unsigned i) { return launch.getOperand(i); });
    if (!llvm::all_of(inputs, [&](Value x) { return preparation.isFixed(x); }))
      continue;
    KernelOp &packer = packers[&panels];
    if (!packer)
      packer = makePacker(kernel, panels);
    Value &filled = packed[{&panels, llvm::map_to_vector(inputs, [](Value x) {
                              return x.getAsOpaquePointer();
                            })}];
    if (!filled)
      filled = pack(packer, inputs, launch, preparation);
    launch.getInputsMutable().append(filled);
    chosen.push_back(&panels);
  }
  if (chosen.empty())
    return;
  KernelOp &reader = readers[chosen];
  if (!reader)
    reader = makeReader(kernel, chosen);
  launch.setKernel(reader.getName());
}

void Binder::readFromNibbles(LaunchOp launch, Preparation &preparation) {
  auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
  SmallVector<unsigned> chosen = findNibbleArguments(kernel);
  llvm::erase_if(chosen, [&](unsigned i) {
    return !preparation.isFixed(launch.getOperand(i));
  });
  if (chosen.empty())
    return;
  for (unsigned i : chosen) {
    Value bytes = launch.getOperand(i);
    KernelOp &packer = nibblePackers[bytes.getType()];
    if (!packer)
      symbols.insert(packer =
                         makeNibblePacker(launch.getLoc(), bytes.getType()));
    Value &filled = nibbles[bytes];
    if (!filled)
      filled = pack(packer, bytes, launch, preparation);
    launch.setOperand(i, filled);
  }
  KernelOp &reader = nibbleReaders[{kernel, chosen}];
  if (!reader) {
    IRMapping copies;
    reader = copyKernel(kernel, symbols, copies);
    for (unsigned i : chosen)
      readAsNibbles(reader.getArgument(i), launch.getOperand(i).getType());
    eraseDeadCode(reader.front());
    updateType(reader);
  }
  launch.setKernel(reader.getName());
}

static SmallVector<LaunchOp> listLaunches(func::FuncOp function) {
  SmallVector<LaunchOp> launches;
  function.walk([&](LaunchOp launch) { launches.push_back(launch); });
  return launches;
}

/// So that what only went into panels is no longer passed.
static void dropUnusedArguments(KernelOp reader, ArrayRef<LaunchOp> launches) {
  llvm::BitVector unused;
  for (BlockArgument argument : reader.getArguments())
    unused.push_back(argument.use_empty());
  reader.front().eraseArguments(unused);
  updateType(reader);
  for (LaunchOp launch : launches)
    launch->eraseOperands(unused);
}

void Binder::bind(func::FuncOp function, ArrayRef<int64_t> bound) {
  Preparation preparation(function, bound,
                          /*takesKernels=*/!marks::recurring.get(function));
  SmallVector<LaunchOp> repeated = listLaunches(function);
  llvm::erase_if(repeated, [&](LaunchOp launch) {
    return preparation.isMoved(function.front().findAncestorOpInBlock(*launch));
  });
  for (LaunchOp launch : repeated)
    readFromPanels(launch, preparation);
  Launches launches = findLaunches(function->getParentOfType<ModuleOp>());
  for (KernelOp reader : llvm::make_second_range(readers))
    dropUnusedArguments(reader, launches[reader.getNameAttr()]);
  for (LaunchOp launch : repeated)
    readFromNibbles(launch, preparation);
  preparation.split();
}

SmallVector<int64_t> Binder::findPackable(func::FuncOp function) {
  std::set<int64_t> numbers;
  for (LaunchOp launch : listLaunches(function)) {
    auto add = [&](ArrayRef<unsigned> inputs) {
      SmallVector<int64_t> own;
      for (unsigned input : inputs) {
        Value source = stripReshapes(launch.getOperand(input));
        auto argument = dyn_cast<BlockArgument>(source);
        if (argument && argument.getOwner() == &function.front())
          own.push_back(argument.getArgNumber());
        else if (source.getDefiningOp<arith::ConstantOp>())
          own.push_back(-1);
      }
      if (own.size() == inputs.size())
        numbers.insert(own.begin(), own.end());
    };
    auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
    for (const Panels &panels : getPanels(kernel))
      add(panels.inputs);
    for (unsigned input : findNibbleArguments(kernel))
      add(input);
  }
  return llvm::to_vector(numbers);
}

namespace {
struct BindArguments : topt::impl::CpuBindArgumentsBase<BindArguments> {
  using Base::Base;

  void runOnOperation() override {
    CpuModel target = CpuModel::of(vectors);
    ModuleOp module = getOperation();
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      if (DenseI64ArrayAttr bound = marks::bound.take(function)) {
        for (int64_t number : bound.asArrayRef())
          if (uint64_t(number) >= function.getNumArguments() ||
              hasOpenSize(function.getArgument(number).getType())) {
            function.emitError("has no argument ")
                << number << " of known size to bind";
            return signalPassFailure();
          }
        Binder(module, target).bind(function, bound);
        // For the kernels that pack.
        OpPassManager pm(ModuleOp::getOperationName());
        pm.addPass(createCpuChooseSchedules({vectors}));
        if (failed(runPipeline(pm, module)))
          return signalPassFailure();
      } else if (marks::recurring.get(function)) {
        marks::packable.set(
            function,
            DenseI64ArrayAttr::get(
                &getContext(), Binder(module, target).findPackable(function)));
      }
    }
  }
};
} // namespace

} // namespace mlir::topt::cpu
