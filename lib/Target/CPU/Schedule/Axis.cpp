//===- Axis.cpp - The loops of a tile, and which of them fills the lanes --===//

#include "Target/CPU/Schedule/Axis.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt::cpu {

bool Span::isMultipleOf(int64_t count) const {
  auto divides = [&](const Size &factor) {
    return factor.getConstant().value_or(1) % count == 0;
  };
  return divides(size.getOffset()) &&
         llvm::all_of(size.getTerms(), [&](const IndexExpr::Term &term) {
           return divides(term.factor);
         });
}

Box completeBox(const StageInfo &stage, ArrayRef<Span> tile) {
  Box box(tile);
  for (const Size &extent : stage.getExtents().drop_front(tile.size()))
    box.push_back(Span::whole(extent));
  return box;
}

Point getOrigin(const Box &box) {
  return llvm::map_to_vector<4>(box, std::mem_fn(&Span::begin));
}

std::optional<int64_t> Axis::getStride(const Access &access) const {
  Size expected = access.exactStrides[getLastLoop()];
  for (unsigned loop = getLastLoop() + 1; loop-- > firstLoop;) {
    if ((access.irregular & loopBit(loop)) ||
        access.exactStrides[loop] != expected)
      return std::nullopt;
    expected *= shape[loop - firstLoop];
  }
  return access.strides[getLastLoop()];
}

Axis Axis::slice(const Span &part) const {
  return {firstLoop,
          shape,
          origin,
          {range.begin + part.begin, part.size, part.maxSize}};
}

std::optional<size_t> findAxis(ArrayRef<Axis> axes, unsigned loop) {
  for (auto [number, axis] : llvm::enumerate(axes))
    if (axis.firstLoop <= loop && loop <= axis.getLastLoop())
      return number;
  return std::nullopt;
}

Axes formAxes(const StageInfo &stage, const Box &box, LoopSet loops,
              ArrayRef<Access> accesses, LoopSet exposed) {
  Axes axes;
  for (auto [number, range] : llvm::enumerate(box)) {
    auto loop = static_cast<unsigned>(number);
    if (!(loops & loopBit(loop)) || range.usualSize == 1)
      continue;
    const Size &extent = stage.getExtents()[loop];
    if (!axes.empty() && axes.back().getLastLoop() + 1 == loop &&
        range.size == extent &&
        !(exposed & (loopBit(loop) | loopBit(loop - 1)))) {
      Axis longer = axes.back();
      longer.shape.push_back(extent);
      longer.range = {0, longer.range.size * extent,
                      longer.range.maxSize * extent};
      if (llvm::all_of(accesses, [&](const Access &access) {
            return longer.getStride(access).has_value();
          })) {
        axes.back() = longer;
        continue;
      }
    }
    axes.push_back(
        {loop, {range.maxSize}, range.begin, {0, range.size, range.maxSize}});
  }
  return axes;
}

/// Whether long polynomials are much of the work. In Horner's scheme, each
/// multiply-add waits for the last.
static bool evaluatesPolynomials(const StageInfo &stage) {
  constexpr double kLeastShare = 0.125;
  double steps = 0;
  stage.getOp()->walk([&](math::FmaOp step) {
    steps += llvm::any_of(step->getOperands().take_front(2), [](Value factor) {
      return factor.getDefiningOp<math::FmaOp>();
    });
  });
  return steps > kLeastShare * stage.getArithmeticCost();
}

NestBody NestBody::of(const StageInfo &stage) {
  NestBody body{SmallVector<Access>(stage.getAccesses()),
                stage.getArithmeticCost(), stage.getWidestBits(),
                stage.hasLoops() || !stage.getReduced().empty()};
  body.hasPolynomials = evaluatesPolynomials(stage);
  constexpr size_t kFewOps = 16;
  body.isShortLoop = stage.hasLoops() && stage.getOpCount() <= kFewOps;
  if (isa<kernel::StageOp>(stage.getOp())) {
    Access &store = body.accesses.emplace_back();
    Extents strides = getStrides(stage.getParallelExtents());
    strides.resize(stage.getLoops().size());
    store.setStrides(strides);
    store.repeats =
        1 / std::max(1.0, stage.countPoints(~stage.getParallelLoops()));
  }
  return body;
}

/// For one point, in simple operations.
static double getLaneCost(const Axis &axis, const NestBody &body, int64_t lanes,
                          bool isReduced, const CpuModel &target) {
  constexpr double kLoopCost = 2, kCombiningCost = 8;
  double perVector = body.arithmeticCost;
  for (const Access &access : body.accesses) {
    bool isStore = !access.op || isa<memref::StoreOp>(access.op);
    int64_t stride = std::abs(axis.getStride(access).value_or(INT64_MAX));
    perVector += access.repeats *
                 (stride <= (isStore ? 1 : target.maxShuffledStride)
                      ? static_cast<double>(std::max<int64_t>(stride, 1))
                      : static_cast<double>(lanes) * (isStore ? 1.25 : 1));
  }
  int64_t size = std::max<int64_t>(axis.range.usualSize, 1);
  auto vectors = static_cast<double>(llvm::divideCeil(size, lanes));
  return (perVector * vectors + (isReduced ? kCombiningCost : kLoopCost)) /
         static_cast<double>(size);
}

/// Several registers at once hide latency, but make the code as much longer.
static int64_t getRegisterCount(const NestBody &body, int64_t vectors) {
  constexpr double kShortBody = 8, kLongBody = 64, kLongPolynomials = 1024;
  // From about one math function, through two, to a random number.
  constexpr double kChain = 20, kMediumChain = 48, kLongChain = 256;
  constexpr double kChainPerAccess = 5;
  constexpr int64_t kManyVectors = 24;
  auto accesses = static_cast<double>(body.accesses.size());
  double cost = body.arithmeticCost + accesses;
  bool isChain = cost > std::max(kChain, kChainPerAccess * accesses);
  if (isChain && cost <= kMediumChain)
    return 4;
  if (body.isLatencyBound)
    return cost <= kShortBody ? 4 : 2;
  if (isChain && cost <= kLongChain)
    return vectors >= kManyVectors ? 3 : 2;
  return cost <= (body.hasPolynomials ? kLongPolynomials : kLongBody) ? 2 : 1;
}

LanePlan planLanes(ArrayRef<Axis> axes, const NestBody &body,
                   const CpuModel &target, size_t firstReduced) {
  int64_t lanes = std::max<int64_t>(target.getLanes(body.widestBits), 1);
  LanePlan plan{};
  double least = std::numeric_limits<double>::infinity();
  for (auto [number, axis] : llvm::enumerate(axes)) {
    // An inner axis has the better locality, so it wins a close call.
    constexpr double kMargin = 1.25;
    double cost =
        getLaneCost(axis, body, lanes, number >= firstReduced, target);
    if (cost <= least * kMargin) {
      least = std::min(cost, least);
      plan.axis = number;
    }
  }

  const Axis &chosen = axes[plan.axis];
  for (const Access &access : body.accesses)
    for (auto [number, axis] : llvm::enumerate(axes))
      if (number < firstReduced && axis.range.usualSize >= lanes &&
          std::abs(chosen.getStride(access).value_or(0)) >
              target.maxShuffledStride &&
          std::abs(axis.getStride(access).value_or(0)) == 1)
        plan.transposed = number;

  // A plain transpose does best with two whole cache lines in each row.
  int64_t size = std::max(chosen.range.usualSize,
                          chosen.range.maxSize.isOpen() ? lanes : 1);
  int64_t registers =
      std::min<int64_t>(plan.transposed && body.arithmeticCost < 4
                            ? 4
                            : getRegisterCount(body, size / lanes),
                        llvm::bit_floor<uint64_t>(size / lanes));
  plan.width = registers == 0 ? size : registers * lanes;
  bool isContiguous = llvm::all_of(body.accesses, [&](const Access &access) {
    return std::abs(chosen.getStride(access).value_or(2)) <= 1;
  });
  if (body.isShortLoop && isContiguous && !chosen.range.maxSize.isOpen())
    plan.width = size <= 6 * lanes ? size : 4 * lanes;
  // A second step would wait through the whole chain again.
  if (body.isLatencyBound && plan.axis < firstReduced &&
      firstReduced != SIZE_MAX && !chosen.range.maxSize.isOpen() &&
      size < 2 * plan.width)
    plan.width = size;
  return plan;
}

SmallVector<const Access *> findScales(const StageInfo &stage,
                                       const Axis &columns) {
  SmallVector<const Access *> scales;
  if (stage.getReduced().size() < 2)
    return scales;
  for (const Access &read : stage.getAccesses())
    if (read.op->getBlock() == &stage.getBody() && !read.irregular &&
        !isOpen(read.exactStrides) && columns.getStride(read) == 1 &&
        read.strides.back() == 0 && read.strides.end()[-2] > 0)
      scales.push_back(&read);
  return scales;
}

} // namespace mlir::topt::cpu
