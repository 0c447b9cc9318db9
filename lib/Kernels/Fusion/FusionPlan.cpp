//===- FusionPlan.cpp - Which maps are computed where they are read -------===//
//
// One pass forwards prices each map together with what would be fused into it.
// One pass backwards finds the sites at which it would be emitted, and weighs
// the work that those repeat against a store and a load.
//
//===----------------------------------------------------------------------===//

#include "Kernels/Fusion/FusionPlan.h"

#include "Kernels/Analysis/StageInfo.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::topt;
using kernel::ProcedureOp;
using kernel::StageOp;

/// What it costs to store an element, in simple operations.
constexpr double kStoreCost = 8;
constexpr double kMostMaskCost = 12, kMostGatherCost = 12,
                 kMostWideningCost = 32;
/// An operation outside vector lanes costs this many inside.
constexpr double kScalarSlowdown = 8;
/// How often a product evaluates an operand while packing it.
constexpr double kPackingRepeats = 3;
constexpr double kHugePoints = 1e5, kLeastNarrowing = 16;
/// A map this many times smaller than a tensor is cheaper to store than a copy.
constexpr double kSmallShare = 4;
/// These bound the size of a body, and so the time to compile it.
constexpr size_t kMostSites = 16, kMostOps = 1000;
/// Each may divide an index again, and LLVM is slow on long chains of those.
constexpr size_t kMostReshapes = 32;

namespace {

/// How a stored stage evaluates what is fused into it.
enum class Reader : uint8_t { Lanes, Scalars, Product };

/// A place in a stored stage, or a lone extract, where a tensor is read.
struct Site {
  Operation *root;
  /// Equal for reads at the same indices, which are emitted once.
  size_t path;
  double evaluations;
  /// How many lie between the root and the tensor.
  size_t reshapes = 0;
  Reader reader = Reader::Lanes;
};

struct Read {
  Value source;
  /// 0 for a read at the reader's own indices.
  size_t path;
  /// How often it runs for each evaluation of the reader.
  double frequency;
};

/// Where an op takes the memory of a tensor that a map reads.
struct Overwrite {
  size_t position = SIZE_MAX;
  /// The op is a procedure, and the map reads the tensor itself.
  bool isDirect = false;
  double elements = 0;

  bool operator<(const Overwrite &other) const {
    return std::pair(position, !isDirect) <
           std::pair(other.position, !other.isDirect);
  }
};

struct Summary {
  SmallVector<Read, 2> reads;
  double points = 1, density = 1;
  size_t opCount = 0;
  /// For one element, with the producers that would come along.
  double cost = 0, loads = 0;
  /// It reads a small part of a huge map, as a packed band does.
  bool narrows = false;
  /// It, or what would come along, reads at places that depend on data.
  bool gathers = false;
  /// It reads across the rows of another tensor of its size.
  bool transposes = false;
  /// It only extends the integers of another tensor.
  bool extends = false;
  /// Of the narrowest input, such as a weight, that is at least as large.
  unsigned sourceBits = UINT_MAX;
  /// It sums products, on a register tile or along its terms.
  bool multiplies = false;
  Reader reader = Reader::Lanes;
  Overwrite overwrite;

  /// It only says where another tensor is to be read.
  bool isView() const { return cost < 1 && loads <= 1; }
  /// It is made of indices, and as fast to compute as to load.
  bool isCheapMask() const { return loads == 0 && cost <= kMostMaskCost; }
};

class Planner {
public:
  FusionPlan run(ArrayRef<Operation *> ops);

private:
  void summarize(Operation *op);
  void markConvolved(Value tensor);
  Overwrite findOverwrite(Value tensor, Operation *reader) const;
  void visit(Operation *op);
  SmallVector<Site> takeSites(Value tensor);
  bool multiplies(Operation *op) const {
    auto found = summaries.find(op);
    return found != summaries.end() && found->second.multiplies;
  }
  bool isWorthFusing(Operation *map, ArrayRef<Site> at) const;
  bool wouldOutliveInput(Operation *map, ArrayRef<Site> at) const;
  bool reserveRoom(Operation *map, ArrayRef<Site> at);

  FusionPlan plan;
  DenseMap<Operation *, Summary> summaries;
  DenseMap<Operation *, size_t> order, rootSizes;
  /// Tensors that some op needs in memory.
  DenseSet<Value> needed;
  /// The operands of convolutions, which are read too often to be read across.
  DenseSet<Value> convolved;
  /// For each tensor, the procedures, loops and ends of branches that would
  /// have its memory, in order.
  DenseMap<Value, SmallVector<Operation *, 1>> takers;
  DenseMap<Value, SmallVector<Site, 2>> sites;
};

} // namespace

static bool isMap(Operation *op) {
  auto stage = dyn_cast_if_present<StageOp>(op);
  return stage && !stage.isReduction() && stage.getNumResults() == 1;
}

static Operation *getLoop(Operation *op) {
  return op->getParentOfType<LoopLikeOpInterface>();
}

static size_t getPath(const StageInfo &info, const Access &access) {
  auto extract = cast<tensor::ExtractOp>(access.op);
  if (extract->getBlock() != &info.getBody())
    return llvm::hash_value(access.op);
  if (llvm::equal(
          extract.getIndices(),
          info.getBody().getArguments().take_front(info.getLoops().size())))
    return 0;
  llvm::hash_code path(1);
  for (Value index : extract.getIndices()) {
    auto loop = dyn_cast<BlockArgument>(index);
    path = loop ? llvm::hash_combine(path, loop.getArgNumber())
                : llvm::hash_combine(path, index);
  }
  return path;
}

/// Above 1 if `access` reads windows that overlap: how many have each element.
static double countWindows(const StageInfo &info, const Access &access) {
  if (info.getReduced().size() < 2)
    return 1;
  return info.countPoints(info.getLoopsOf(access.op->getResult(0))) /
         std::max(double(countElements(access.source.getType()).getUsual()),
                  1.0);
}

/// Whether `source` is the kernel of a convolution whose few taps have no loop.
static bool isUnrolledKernel(const StageInfo &info, Value source,
                             int64_t reads) {
  constexpr double kLeastElements = 64, kLeastUses = 4;
  constexpr int64_t kLeastTaps = 4;
  auto elements = double(countElements(source.getType()).getUsual());
  return elements >= kLeastElements &&
         info.countPoints() >= kLeastUses * elements && reads >= kLeastTaps;
}

/// How often `access` runs for each point, if its source were computed there.
static double getFrequency(const StageInfo &info, const Access &access) {
  double points = std::max(info.countPoints(), 1.0);
  double share =
      double(countElements(access.source.getType()).getUsual()) / points;
  if (info.getProduct())
    return std::min(access.repeats,
                    kPackingRepeats * share *
                        std::max(countWindows(info, access), 1.0));
  if (access.isConditional && isMap(info.getOp()))
    return std::min(access.repeats, share);
  return access.repeats;
}

static Reader getReader(const StageInfo &info) {
  if (info.getProduct())
    return Reader::Product;
  bool isScalar = isa<ProcedureOp>(info.getOp()) &&
                  (info.countPoints(~info.getScatteringLoops()) < 4 ||
                   info.hasDivergentLoops());
  return isScalar ? Reader::Scalars : Reader::Lanes;
}

static bool onlyExtends(const StageInfo &info) {
  if (!isMap(info.getOp()))
    return false;
  Operation *last =
      info.getBody().getTerminator()->getOperand(0).getDefiningOp();
  return isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(last) &&
         last->getOperand(0).getDefiningOp<tensor::ExtractOp>();
}

static unsigned getBits(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  return element.isIntOrFloat() && !element.isInteger(1)
             ? element.getIntOrFloatBitWidth()
             : UINT_MAX;
}

static bool hasLoadedIndex(tensor::ExtractOp read) {
  constexpr size_t kMostVisits = 16;
  SmallVector<Value> values(read.getIndices());
  for (size_t i = 0; i < std::min(values.size(), kMostVisits); ++i) {
    Operation *op = values[i].getDefiningOp();
    if (auto load = dyn_cast_if_present<tensor::ExtractOp>(op))
      return !load.getIndices().empty();
    if (op)
      llvm::append_range(values, op->getOperands());
  }
  return false;
}

/// The first after `reader`, also of what a large map would bring along.
Overwrite Planner::findOverwrite(Value tensor, Operation *reader) const {
  size_t now = order.at(reader);
  if (auto found = takers.find(tensor); found != takers.end()) {
    const auto *next = llvm::partition_point(
        found->second, [&](Operation *op) { return order.at(op) <= now; });
    if (next != found->second.end())
      return {order.at(*next), isa<ProcedureOp>(*next),
              double(countElements(tensor.getType()).getUsual())};
  }
  if (!isMap(tensor.getDefiningOp()))
    return {};
  const Summary &producer = summaries.at(tensor.getDefiningOp());
  auto [position, isDirect, elements] = producer.overwrite;
  return position > now && kSmallShare * producer.points > elements
             ? Overwrite{position, false, elements}
             : Overwrite();
}

void Planner::markConvolved(Value tensor) {
  if (!convolved.insert(tensor).second || !isMap(tensor.getDefiningOp()))
    return;
  const Summary &summary = summaries.at(tensor.getDefiningOp());
  if (summary.isView() && !summary.transposes)
    for (const Read &read : summary.reads)
      markConvolved(read.source);
}

void Planner::summarize(Operation *op) {
  StageInfo info(op);
  Summary summary{.points = info.countPoints(),
                  .density = info.getDensity(),
                  .opCount = info.getOpCount(),
                  .extends = onlyExtends(info),
                  .multiplies = info.findProduct().has_value(),
                  .reader = getReader(info)};
  if (info.isCompared()) {
    plan.alone.insert(op);
    for (const Access &access : info.getAccesses())
      needed.insert(stripReshapes(access.source));
    summaries[op] = std::move(summary);
    return;
  }
  bool convolves = llvm::any_of(info.getAccesses(), [&](const Access &access) {
    return countWindows(info, access) > 1;
  });
  DenseMap<Value, int64_t> readCounts;
  for (const Access &access : info.getAccesses())
    ++readCounts[access.source];
  double loads = 0, producerCost = 0;
  for (const Access &access : info.getAccesses()) {
    auto extract = dyn_cast<tensor::ExtractOp>(access.op);
    if (!extract)
      continue;
    double frequency = getFrequency(info, access);
    summary.reads.push_back({access.source, getPath(info, access), frequency});
    summary.overwrite = std::min(
        summary.overwrite, findOverwrite(stripReshapes(access.source), op));
    if (summary.points > 1 && info.getLoopsOf(extract) == 0)
      continue;

    summary.gathers |= access.irregular && hasLoadedIndex(extract);
    summary.transposes |=
        !access.strides.empty() && std::abs(access.strides.back()) > 1 &&
        double(countElements(access.source.getType()).getUsual()) ==
            summary.points;
    if (convolves ||
        isUnrolledKernel(info, access.source, readCounts[access.source]))
      markConvolved(access.source);

    // A producer that is smaller, or outside the loop, is repeated anyway, and
    // so stored if it is costly.
    Value source = stripReshapes(access.source);
    const Summary *producer = isMap(source.getDefiningOp())
                                  ? &summaries.at(source.getDefiningOp())
                                  : nullptr;
    summary.narrows |= producer && !producer->isView() &&
                       producer->points > kHugePoints &&
                       producer->points > kLeastNarrowing * summary.points;
    if (producer && (producer->isCheapMask() ||
                     (!needed.contains(source) &&
                      getLoop(source.getDefiningOp()) == getLoop(op) &&
                      frequency * summary.points <= producer->points + 0.5))) {
      producerCost += producer->cost * frequency;
      loads += producer->loads * frequency;
      summary.gathers |= producer->gathers;
      if (producer->points == summary.points)
        summary.sourceBits = std::min(summary.sourceBits, producer->sourceBits);
    } else {
      if (double(countElements(source.getType()).getUsual()) >=
              summary.points &&
          !source.getDefiningOp<StageOp>())
        summary.sourceBits = std::min(summary.sourceBits, getBits(source));
      loads += frequency;
    }
  }
  // Both may double with each op of a chain.
  constexpr double kPlenty = 1e6;
  summary.cost = std::min(info.getArithmeticCost() + producerCost, kPlenty);
  summary.loads = std::min(loads, kPlenty);
  summaries[op] = std::move(summary);
}

SmallVector<Site> Planner::takeSites(Value tensor) {
  SmallVector<Site> distinct;
  DenseSet<std::pair<Operation *, size_t>> seen;
  for (const Site &site : sites.lookup(tensor))
    if (seen.insert({site.root, site.path}).second)
      distinct.push_back(site);
  sites.erase(tensor);
  return distinct;
}

bool Planner::isWorthFusing(Operation *map, ArrayRef<Site> at) const {
  const Summary &summary = summaries.at(map);
  if (summary.transposes && convolved.contains(map->getResult(0)))
    return false;
  if (summary.isView() || summary.isCheapMask())
    return true;
  // Many copies may leave no room for the huge map, which would then be stored.
  if (summary.narrows && at.size() > 1)
    return false;
  double cost = summary.cost + summary.loads;
  if (needed.contains(map->getResult(0)) ||
      (at.size() > kMostSites && cost > kStoreCost))
    return false;
  // Weights are narrow in order to save memory, and so stay that way.
  if (at.size() == 1 && multiplies(at[0].root) &&
      summary.points > kHugePoints && cost <= kMostWideningCost &&
      summary.sourceBits <= (at[0].reader == Reader::Product ? 8 : 16) &&
      summary.sourceBits < getBits(map->getResult(0)))
    return true;
  // A product that sees narrow integers has faster instructions for them.
  if (summary.extends && llvm::all_of(at, [](const Site &site) {
        return site.reader == Reader::Product;
      }))
    return true;
  // A gather takes its elements one by one, in lanes too.
  double slowdown =
      summary.gathers && cost <= kMostGatherCost ? 1 : kScalarSlowdown;
  double evaluations = 0;
  for (const Site &site : at) {
    double count =
        site.evaluations * (site.reader == Reader::Scalars ? slowdown : 1);
    for (Operation *op = site.root->getParentOp(); op != map->getParentOp();
         op = op->getParentOp())
      count *= estimateTripCount(op);
    evaluations += count;
  }
  double once = summary.points * summary.density;
  return (evaluations - once) * cost <= once * kStoreCost;
}

/// A read that moved past an update would force a copy of the whole tensor.
bool Planner::wouldOutliveInput(Operation *map, ArrayRef<Site> at) const {
  const Summary &summary = summaries.at(map);
  const Overwrite &overwrite = summary.overwrite;
  return (overwrite.isDirect ||
          kSmallShare * summary.points <= overwrite.elements) &&
         llvm::any_of(at, [&](const Site &site) {
           return order.at(site.root) >= overwrite.position;
         });
}

bool Planner::reserveRoom(Operation *map, ArrayRef<Site> at) {
  const Summary &summary = summaries.at(map);
  if (summary.reads.empty() && summary.isCheapMask())
    return true;
  if (llvm::any_of(
          at, [](const Site &site) { return site.reshapes > kMostReshapes; }))
    return false;
  bool fits = true;
  for (const Site &site : at)
    fits &= (rootSizes[site.root] += summary.opCount) <= kMostOps;
  if (!fits)
    for (const Site &site : at)
      rootSizes[site.root] -= summary.opCount;
  return fits;
}

void Planner::visit(Operation *op) {
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    sites[extract.getTensor()].push_back({op, 0, 1, 0, Reader::Scalars});
    return;
  }
  if (isa<kernel::ReshapeOp>(op)) {
    Value source = op->getOperand(0);
    for (Site site : takeSites(op->getResult(0))) {
      site.path = llvm::hash_combine(site.path, op->getResult(0).getType());
      ++site.reshapes;
      sites[source].push_back(site);
    }
    return;
  }
  auto found = summaries.find(op);
  if (found == summaries.end())
    return;

  SmallVector<Site> at;
  bool isStored = true;
  if (isMap(op)) {
    at = takeSites(op->getResult(0));
    if (at.empty() || (isWorthFusing(op, at) && !wouldOutliveInput(op, at) &&
                       reserveRoom(op, at))) {
      plan.fused.insert(op);
      isStored = needed.contains(op->getResult(0));
    } else {
      at.clear();
    }
  }
  if (isStored) {
    plan.stored.insert(op);
    at.push_back({op, 0, found->second.points * found->second.density, 0,
                  found->second.reader});
  }
  for (const Read &read : found->second.reads)
    for (const Site &site : at)
      sites[read.source].push_back(
          {site.root,
           read.path ? size_t(llvm::hash_combine(site.path, read.path))
                     : site.path,
           site.evaluations * read.frequency, site.reshapes, site.reader});
}

FusionPlan Planner::run(ArrayRef<Operation *> ops) {
  for (auto [position, op] : llvm::enumerate(ops)) {
    order[op] = position;
    if (isa<tensor::ExtractOp, kernel::ReshapeOp>(op))
      continue;
    for (Value operand : op->getOperands()) {
      if (!isa<TensorType>(operand.getType()))
        continue;
      needed.insert(stripReshapes(operand));
      if (isa<ProcedureOp, scf::ForOp, scf::WhileOp, scf::YieldOp>(op))
        takers[stripReshapes(operand)].push_back(op);
    }
  }
  for (Operation *op : ops)
    if (isa<StageOp, ProcedureOp>(op))
      summarize(op);
  for (Operation *op : llvm::reverse(ops))
    visit(op);
  return std::move(plan);
}

FusionPlan topt::planFusion(ArrayRef<Operation *> ops) {
  return Planner().run(ops);
}
