//===- RaggedTiles.cpp - Loops whose last tiles are smaller ---------------===//
//
// Upstream's peeling looks only at the bounds of an scf.for. It does not see
// the short tile of a normalised scf.forall, nor the empty ones after that.
//
//===----------------------------------------------------------------------===//

#include "Import/RaggedTiles.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::topt {
namespace {

/// The sizes in a loop that `affine` ops make of one index and of constants.
class SizesOfIndex {
public:
  SizesOfIndex(Operation *loop, Value index) : index(index) {
    DenseSet<Value> varying{index};
    loop->walk([&](Operation *op) {
      auto varies = [&](Value value) { return varying.contains(value); };
      auto isKnown = [&](Value value) {
        return varies(value) || evaluate(value, 0);
      };
      if (isAffine(op) && llvm::any_of(op->getOperands(), varies) &&
          llvm::all_of(op->getOperands(), isKnown))
        varying.insert(op->getResult(0));
      if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op))
        sizes.insert_range(llvm::make_filter_range(slice.getSizes(), varies));
    });
    sizes.remove(index);
  }

  /// Nothing if one of them is undefined there.
  std::optional<SmallVector<int64_t>> at(int64_t step) {
    SmallVector<int64_t> values;
    known.clear();
    for (Value size : sizes) {
      std::optional<int64_t> value = evaluate(size, step);
      if (!value)
        return std::nullopt;
      values.push_back(*value);
    }
    return values;
  }

  SetVector<Value> sizes;

private:
  static bool isAffine(Operation *op) {
    return isa_and_present<affine::AffineApplyOp, affine::AffineMaxOp,
                           affine::AffineMinOp>(op);
  }

  std::optional<int64_t> evaluate(Value value, int64_t step) {
    Operation *op = value.getDefiningOp();
    // The sizes within the loop have not been made constants yet.
    if (auto size = dyn_cast_if_present<tensor::DimOp>(op)) {
      auto type = dyn_cast<RankedTensorType>(size.getSource().getType());
      std::optional<int64_t> d = getConstantIntValue(size.getIndex());
      if (type && d && uint64_t(*d) < type.getShape().size() &&
          !type.isDynamicDim(*d))
        return type.getDimSize(*d);
    }
    if (!isAffine(op))
      return value == index ? step : getConstantIntValue(value);
    if (auto found = known.find(value); found != known.end())
      return found->second;
    SmallVector<Attribute> operands, results;
    for (Value operand : op->getOperands()) {
      std::optional<int64_t> number = evaluate(operand, step);
      if (!number)
        return known[value] = std::nullopt;
      operands.push_back(Builder(op).getIndexAttr(*number));
    }
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    if (failed(map.constantFold(operands, results)))
      return known[value] = std::nullopt;
    auto numbers = llvm::map_range(
        results, [](Attribute a) { return cast<IntegerAttr>(a).getInt(); });
    return known[value] = isa<affine::AffineMaxOp>(op)
                              ? *llvm::max_element(numbers)
                              : *llvm::min_element(numbers);
  }

  Value index;
  DenseMap<Value, std::optional<int64_t>> known;
};

/// The steps of a loop, from `begin` on, that have the same `sizes`.
struct Stretch {
  int64_t begin;
  SmallVector<int64_t> sizes;
};

} // namespace

/// Nothing if there are too many. Tiles are full, partial or empty, and one
/// with a halo may have a fourth size.
static SmallVector<Stretch> findStretches(SizesOfIndex &sizes, int64_t begin,
                                          int64_t end, int64_t step) {
  constexpr size_t kMostStretches = 4;
  constexpr int64_t kMostSteps = 1 << 20;
  if (!llvm::all_of(ArrayRef({begin, end, step}), llvm::isInt<62>) ||
      step <= 0 || (end - begin) / step > kMostSteps)
    return {};
  SmallVector<Stretch> stretches;
  for (int64_t i = begin; i < end; i += step) {
    std::optional<SmallVector<int64_t>> here = sizes.at(i);
    if (here && (stretches.empty() || stretches.back().sizes != *here))
      stretches.push_back({i, *here});
    if (!here || stretches.size() > kMostStretches)
      return {};
  }
  return stretches;
}

/// The copies multiply with each loop of a nest.
static bool hasGrownEnough(Operation *loop) {
  constexpr int64_t kMostOps = 20'000;
  while (isa<LoopLikeOpInterface>(loop->getParentOp()))
    loop = loop->getParentOp();
  int64_t count = 0;
  loop->walk([&](Operation *) { ++count; });
  return count > kMostOps;
}

static void setBounds(Operation *loop, ArrayRef<int64_t> begins,
                      ArrayRef<int64_t> ends) {
  if (auto forall = dyn_cast<scf::ForallOp>(loop)) {
    forall.getDynamicLowerBoundMutable().clear();
    forall.getDynamicUpperBoundMutable().clear();
    forall.setStaticLowerBound(begins);
    forall.setStaticUpperBound(ends);
    return;
  }
  ImplicitLocOpBuilder b(loop->getLoc(), loop);
  auto counted = cast<scf::ForOp>(loop);
  counted.setLowerBound(arith::ConstantIndexOp::create(b, begins[0]));
  counted.setUpperBound(arith::ConstantIndexOp::create(b, ends[0]));
}

SmallVector<Operation *> splitAtRaggedTiles(Operation *op) {
  if (!isa<scf::ForOp, scf::ForallOp>(op))
    return {};
  auto loop = cast<LoopLikeOpInterface>(op);
  auto begins = getConstantIntValues(*loop.getLoopLowerBounds());
  auto ends = getConstantIntValues(*loop.getLoopUpperBounds());
  auto steps = getConstantIntValues(*loop.getLoopSteps());
  if (!begins || !ends || !steps)
    return {};

  SmallVector<Value> indices = *loop.getLoopInductionVars();
  for (auto [d, index] : llvm::enumerate(indices)) {
    SizesOfIndex sizes(op, index);
    if (sizes.sizes.empty())
      continue;
    int64_t end = (*ends)[d];
    SmallVector<Stretch> stretches =
        findStretches(sizes, (*begins)[d], end, (*steps)[d]);
    if (stretches.empty() || hasGrownEnough(op))
      return {};

    IRRewriter rewriter(op);
    SmallVector<Operation *> loops;
    for (auto [i, stretch] : llvm::enumerate(stretches)) {
      SmallVector<Value> constants;
      for (int64_t size : stretch.sizes)
        constants.push_back(
            arith::ConstantIndexOp::create(rewriter, op->getLoc(), size));
      IRMapping copied;
      auto copy = cast<LoopLikeOpInterface>(rewriter.clone(*op, copied));
      for (auto [size, constant] : llvm::zip_equal(sizes.sizes, constants))
        copied.lookup(size).replaceAllUsesWith(constant);
      (*begins)[d] = stretch.begin;
      (*ends)[d] = i + 1 < stretches.size() ? stretches[i + 1].begin : end;
      setBounds(copy, *begins, *ends);
      if (!loops.empty())
        for (auto [init, carried] : llvm::zip_equal(copy.getInitsMutable(),
                                                    loops.back()->getResults()))
          init.set(carried);
      loops.push_back(copy);
    }
    rewriter.replaceOp(op, loops.back());
    return loops;
  }
  return {};
}

} // namespace mlir::topt
