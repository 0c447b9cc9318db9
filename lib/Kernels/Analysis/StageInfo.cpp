//===- StageInfo.cpp - What a stage or a procedure reads and computes -----===//

#include "Kernels/Analysis/StageInfo.h"

#include "Kernels/Contraction.h"
#include "Support/Types.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::topt;

std::vector<StageInfo> topt::analyzeStages(KernelOp kernel) {
  SmallVector<Operation *> stages = kernel.getStages();
  return std::vector<StageInfo>(stages.begin(), stages.end());
}

Value topt::stripReshapes(Value tensor) {
  while (auto reshape = tensor.getDefiningOp<kernel::ReshapeOp>())
    tensor = reshape.getSource();
  return tensor;
}

void topt::walkOutsideStages(Operation *function,
                             function_ref<void(Operation *)> visit) {
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != function)
      visit(op);
    return isa<kernel::StageOp, kernel::ProcedureOp>(op)
               ? WalkResult::skip()
               : WalkResult::advance();
  });
}

static unsigned getBits(Type type) {
  type = getRealPart(type);
  return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
}

void Access::setStrides(ArrayRef<Size> exact) {
  constexpr int64_t kLong = 64;
  exactStrides.assign(exact.begin(), exact.end());
  strides = llvm::map_to_vector<4>(exact, [](const Size &stride) {
    int64_t estimate = stride.getEstimate();
    return !stride.isOpen() || std::abs(estimate) > kLong ? estimate : kLong;
  });
}

Size StageInfo::getVolume() const {
  Size volume = multiplyAll(extents);
  if (isa<kernel::ProcedureOp>(op) && hasInnerLoops)
    for (Type type : op->getResultTypes())
      if (Size count = countElements(type); count.isOpen())
        volume = Size::max(volume, count);
  return volume;
}

StageInfo::StageInfo(Operation *op) : op(op) {
  auto stage = dyn_cast<kernel::StageOp>(op);
  extents = stage ? stage.getLoops() : cast<kernel::ProcedureOp>(op).getLoops();
  loops = getUsual(extents);
  rank = stage ? stage.getShape().size() : loops.size();
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    Value index = getBody().getArgument(loop);
    point.push_back(algebra.declare(index, Bounds::below(extent)));
    dependences[index] = extent == 1 ? 0 : loopBit(loop);
  }
  for (Type type : op->getResultTypes())
    widestBits = std::max(widestBits, getBits(getElementTypeOrSelf(type)));
  visit(getBody(), 1, false);
  if (stage && stage.isReduction()) {
    findCombiners(stage);
    product = findProduct();
    if (product && !sumsInOrder() && runsBetterAlongTerms(*product))
      product.reset();
  }
}

void StageInfo::visit(Block &block, double repeats, bool isConditional) {
  for (Operation &inner : block) {
    LoopSet used = 0;
    for (Value operand : inner.getOperands())
      used |= getLoopsOf(operand);

    auto access = [&](Value source, ValueRange at) {
      visitAccess(&inner, source, at, repeats, isConditional);
    };
    if (auto bound = dyn_cast<kernel::NeededIfOp>(inner)) {
      visitBound(bound.getSlack());
    } else if (auto read = dyn_cast<kernel::ReadOp>(inner)) {
      access(read.getSource(), read.getPosition());
    } else if (auto extract = dyn_cast<tensor::ExtractOp>(inner)) {
      access(extract.getTensor(), extract.getIndices());
    } else if (auto load = dyn_cast<memref::LoadOp>(inner)) {
      access(load.getMemRef(), load.getIndices());
      // What was stored there may depend on anything.
      used = ~LoopSet{0};
    } else if (auto store = dyn_cast<memref::StoreOp>(inner)) {
      access(store.getMemRef(), store.getIndices());
    } else if (!algebra.follow(&inner)) {
      // What is the same at every point is computed before the loops.
      bool isHoisted =
          used == 0 && inner.getNumRegions() == 0 && !loops.empty();
      arithmeticCost +=
          estimateCost(&inner) * repeats * (isHoisted ? 1.0 / 32 : 1);
      opCount += !inner.hasTrait<OpTrait::ConstantLike>();
      for (Value value : inner.getOperands())
        if (value.getType().isIndex())
          exposed |= getLoopsOf(value);
    }

    hasInnerLoops |= isa<LoopLikeOpInterface>(inner);
    hasDivergence |= isa<scf::WhileOp>(inner);
    for (Region &region : inner.getRegions()) {
      for (Block &nested : region) {
        for (Value argument : nested.getArguments())
          dependences[argument] = ~LoopSet{0};
        if (auto loop = dyn_cast<scf::ForOp>(inner)) {
          LoopSet bounds = getLoopsOf(loop.getLowerBound()) |
                           getLoopsOf(loop.getUpperBound()) |
                           getLoopsOf(loop.getStep());
          dependences[loop.getInductionVar()] = bounds;
          hasDivergence |= bounds != 0;
        }
        visit(nested, repeats * estimateTripCount(&inner),
              isConditional || isa<scf::IfOp>(inner));
      }
    }
    for (Region &region : inner.getRegions())
      for (Operation &nested : region.getOps())
        for (Value value : nested.getOperands())
          used |= getLoopsOf(value);
    for (Value result : inner.getResults()) {
      dependences[result] = used;
      if (used)
        widestBits = std::max(widestBits, getBits(result.getType()));
    }
  }
}

LoopSet StageInfo::getLoopsOfAtom(unsigned atom) const {
  LoopSet set = 0;
  for (unsigned part : algebra.findParts(IndexExpr({atom, 1})))
    if (Value value = algebra.getAtom(part).value)
      set |= getLoopsOf(value);
  return set;
}

void StageInfo::visitAccess(Operation *inner, Value source, ValueRange at,
                            double repeats, bool isConditional) {
  ++opCount;
  if (source.getDefiningOp<memref::AllocaOp>()) {
    arithmeticCost += repeats;
    return;
  }
  Point where = llvm::map_to_vector<4>(
      at, [&](Value value) { return algebra.of(value); });
  Access &access = accesses.emplace_back();
  access = {.op = inner,
            .source = source,
            .position = isa<kernel::ReadOp>(inner)
                            ? where[0]
                            : linearize(where, topt::getExtents(source)),
            .repeats = repeats,
            .isConditional = isConditional};
  Extents strides(loops.size());
  access.irregular = getFactors(access.position, strides);
  access.setStrides(strides);
  exposed |= access.irregular;
}

LoopSet StageInfo::getFactors(const IndexExpr &expr,
                              MutableArrayRef<Size> factors) const {
  LoopSet irregular = 0;
  for (const auto &[atom, factor] : expr.getTerms()) {
    auto index =
        dyn_cast_if_present<BlockArgument>(algebra.getAtom(atom).value);
    if (index && index.getOwner() == &getBody() &&
        index.getArgNumber() < loops.size())
      factors[index.getArgNumber()] = factor;
    else
      irregular |= getLoopsOfAtom(atom);
  }
  return irregular;
}

void StageInfo::visitBound(Value slack) {
  IndexExpr rest = algebra.of(slack);
  Extents factors(loops.size());
  // Ignoring a bound is always right.
  if (isOpen() || getFactors(rest, factors) != 0 ||
      llvm::any_of(factors, [](const Size &f) {
        return f.isOpen() || std::abs(f.getKnown()) > 1;
      }))
    return;
  Bound bound{slack, SmallVector<int64_t, 4>(getUsual(factors))};
  for (auto [index, factor] : llvm::zip(point, bound.factors))
    rest += index * -factor;
  bound.offset = rest.getConstant();
  bounds.push_back(std::move(bound));
  exposed |= getBoundedLoops();
}

LoopSet StageInfo::getBoundedLoops() const {
  LoopSet set = 0;
  for (const Bound &bound : bounds)
    for (auto [loop, factor] : llvm::enumerate(bound.factors))
      set |= factor != 0 ? loopBit(loop) : 0;
  return set;
}

Interval StageInfo::getBand(size_t first, size_t second) const {
  Interval band{1 - loops[second], loops[first] - 1};
  for (const Bound &bound : bounds) {
    if (!bound.offset || bound.factors[first] * bound.factors[second] != -1 ||
        llvm::count(bound.factors, 0) + 2 != std::ssize(loops))
      continue;
    if (bound.factors[first] > 0)
      band.low = std::max(band.low, -*bound.offset);
    else
      band.high = std::min(band.high, *bound.offset);
  }
  return band;
}

DenseSet<Operation *> topt::findNeededOps(ValueRange values, Block &body) {
  DenseSet<Operation *> needed;
  auto need = [&](ValueRange used) {
    for (Value value : used)
      needed.insert(value.getDefiningOp());
  };
  need(values);
  for (Operation &op : llvm::reverse(body))
    if (needed.contains(&op))
      op.walk([&](Operation *inner) { need(inner->getOperands()); });
  return needed;
}

SmallVector<Access> StageInfo::getAccessesOf(Value value) const {
  DenseSet<Operation *> needed = findNeededOps(value, getBody());
  return llvm::filter_to_vector(ArrayRef(accesses), [&](const Access &access) {
    return needed.contains(getBody().findAncestorOpInBlock(*access.op));
  });
}

double StageInfo::countPoints(LoopSet set) const {
  double count = 1;
  for (auto [loop, extent] : llvm::enumerate(loops))
    if (set & loopBit(loop))
      count *= static_cast<double>(extent);
  return count;
}

bool StageInfo::isInPlace(const Access &access) const {
  return access.position ==
         linearize(ArrayRef(point).take_front(rank), getParallelExtents());
}

size_t StageInfo::countSharedLoops(const Access &access,
                                   ArrayRef<Size> producer) const {
  IndexExpr rest = access.position;
  size_t shared = 0;
  for (auto [extent, other, stride] :
       llvm::zip(getParallelExtents(), producer, getStrides(producer))) {
    rest = rest - point[shared] * stride;
    if (extent != other || !algebra.isBelow(rest, stride))
      break;
    ++shared;
  }
  return shared;
}

static std::optional<arith::AtomicRMWKind> getKind(Operation *op) {
  using enum arith::AtomicRMWKind;
  return TypeSwitch<Operation *, std::optional<arith::AtomicRMWKind>>(op)
      .Case([](arith::AddFOp) { return addf; })
      .Case([](arith::AddIOp) { return addi; })
      .Case([](arith::MulFOp) { return mulf; })
      .Case([](arith::MulIOp) { return muli; })
      .Case([](arith::MaximumFOp) { return maximumf; })
      .Case([](arith::MinimumFOp) { return minimumf; })
      .Case([](arith::MaxSIOp) { return maxs; })
      .Case([](arith::MinSIOp) { return mins; })
      .Case([](arith::MaxUIOp) { return maxu; })
      .Case([](arith::MinUIOp) { return minu; })
      .Case([](arith::AndIOp) { return andi; })
      .Case([](arith::OrIOp) { return ori; })
      .Default(std::nullopt);
}

void StageInfo::findCombiners(kernel::StageOp stage) {
  for (auto [accumulator, next] :
       llvm::zip_equal(stage.getAccumulators(), stage.getYielded())) {
    Operation *combiner = next.getDefiningOp();
    if (!accumulator.hasOneUse() || *accumulator.user_begin() != combiner ||
        !next.hasOneUse() ||
        (!getKind(combiner) && !isa<complex::AddOp>(combiner)))
      return combiners.clear();
    bool isFirst = combiner->getOperand(0) == accumulator;
    combiners.push_back(
        {combiner, combiner->getOperand(isFirst ? 1 : 0), getKind(combiner)});
  }
}

bool StageInfo::hasMark(marks::Mark<UnitAttr> mark) const {
  return llvm::any_of(combiners, [&](const Combiner &combiner) {
    return bool(mark.get(combiner.op));
  });
}

std::optional<Product> StageInfo::findProduct() const {
  if (combiners.size() != 1 || widestBits == 8 || countPoints() == 0 ||
      ShapedType::getNumElements(getReduced()) == 1 ||
      !isa<arith::AddFOp, arith::AddIOp>(combiners[0].op))
    return std::nullopt;
  Operation *multiply = combiners[0].contribution.getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp, kernel::DotOp>(multiply) ||
      multiply->getResult(0).getType().isInteger(1))
    return std::nullopt;

  LoopSet parallel = 0, last = 0;
  for (auto [loop, extent] : llvm::enumerate(getShape()))
    if (extent != 1)
      parallel |= last = loopBit(loop);
  Value row = multiply->getOperand(0), column = multiply->getOperand(1);
  if (getLoopsOf(row) & last)
    std::swap(row, column);
  LoopSet rows = parallel & getLoopsOf(row) & ~getLoopsOf(column);
  LoopSet columns = parallel & getLoopsOf(column) & ~getLoopsOf(row);
  // Fewer columns leave most of a vector idle, so such a sum runs along its
  // terms. A padded convolution would then repeat its tests for each column.
  constexpr double kLeastColumns = 4;
  if (!rows || !(columns & last) ||
      (countPoints(columns) < kLeastColumns && !row.getDefiningOp<scf::IfOp>()))
    return std::nullopt;
  return Product{row,
                 column,
                 rows,
                 columns,
                 mayContract(multiply),
                 dyn_cast<kernel::DotOp>(multiply)};
}
