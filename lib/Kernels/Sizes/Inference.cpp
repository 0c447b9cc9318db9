//===- Inference.cpp - The sizes of every value of a function -------------===//

#include "Kernels/Sizes/Inference.h"
#include "Dialect/Kernel/Extents.h"
#include "Dialect/Kernel/IndexExpr.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::topt;

Extents InferredSizes::getExtentsOf(Value array) const {
  const auto *found = open.find(array);
  return found == open.end()
             ? toExtents(cast<ShapedType>(array.getType()).getShape())
             : found->second;
}

namespace {

/// Goes through the ops in order. After a refusal, what it finds means nothing.
class Inference {
public:
  void visit(Block &block);
  void set(Value array, ArrayRef<Size> extents);

  InferredSizes found;
  bool hasRefused = false;
  /// The op being visited.
  Operation *op = nullptr;

private:
  void visitOp();
  void visitRegions();
  void visit(linalg::LinalgOp nest);
  void visit(kernel::ProcedureOp procedure);
  void visitSlice(OffsetSizeAndStrideOpInterface slice, Value whole, Value part,
                  const llvm::SmallBitVector &dropped);
  void visitReshape(Value many, Value few,
                    ArrayRef<ReassociationIndices> groups);
  void visitLoop();
  void visitBranch();
  void visitRequirement(kernel::RequireOp requirement, Value condition);

  Extents of(Value array) const { return found.getExtentsOf(array); }
  /// For a value that is used as a size.
  Size take(OpFoldResult size);
  /// Gives `array` one of `sizes` for each `?`, and the rest of them back.
  ValueRange setFrom(Value array, ValueRange sizes);
  void setAll(ValueRange arrays, ValueRange sources);
  void refuse(const Twine &reason);

  void add(Condition condition);
  void requireEqual(const Size &lhs, const Size &rhs, const Twine &what);
  void requireEqual(ValueRange lhs, ValueRange rhs, const Twine &what);
  void require(const Size &slack, const Twine &problem, Extents values = {});
};

} // namespace

// Conditions

void Inference::refuse(const Twine &reason) {
  if (!std::exchange(hasRefused, true))
    emitError(op->getLoc(), "this cannot be compiled for all sizes at once: ")
        << reason;
}

void Inference::add(Condition condition) {
  if (condition.isEquation ? condition.slack != 0
                           : !condition.slack.isAtLeast(0))
    found.conditions.push_back(std::move(condition));
}

void Inference::require(const Size &slack, const Twine &problem,
                        Extents values) {
  add({slack, false, op->getLoc(), problem.str(), std::move(values)});
}

void Inference::requireEqual(const Size &lhs, const Size &rhs,
                             const Twine &what) {
  add({lhs - rhs,
       true,
       op->getLoc(),
       (what + " must agree, but {0} is not {1}").str(),
       {lhs, rhs}});
}

void Inference::requireEqual(ValueRange lhs, ValueRange rhs,
                             const Twine &what) {
  for (auto [left, right] : llvm::zip_equal(lhs, rhs))
    if (hasOpenSize(left.getType()) || hasOpenSize(right.getType()))
      for (auto [x, y] : llvm::zip_equal(of(left), of(right)))
        requireEqual(x, y, what);
}

/// Each comparison is a condition of its own, so that it can be solved.
void Inference::visitRequirement(kernel::RequireOp requirement,
                                 Value condition) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>()) {
    for (Value part : both->getOperands())
      visitRequirement(requirement, part);
    return;
  }
  Condition added{0, false, op->getLoc(), requirement.getMessage().str(),
                  llvm::map_to_vector<4>(requirement.getValues(),
                                         [&](Value v) { return take(v); })};
  added.slack = take(condition) - 1;
  using enum arith::CmpIPredicate;
  if (auto test = condition.getDefiningOp<arith::CmpIOp>();
      test && !hasRefused && test.getPredicate() != ne) {
    arith::CmpIPredicate order = test.getPredicate();
    Size excess = take(test.getLhs()) - take(test.getRhs());
    added.isEquation = order == eq;
    added.slack =
        (llvm::is_contained({slt, sle, ult, ule}, order) ? -excess : excess) -
        llvm::is_contained({slt, sgt, ult, ugt}, order);
  }
  add(std::move(added));
}

// Sizes

Size Inference::take(OpFoldResult size) {
  if (std::optional<int64_t> constant = getConstantIntValue(size);
      constant && isa<Attribute>(size))
    return *constant;
  std::optional<KnownInteger> known = found.integers.lookup(cast<Value>(size));
  if (!known) {
    refuse("a size here depends on data or on the step of a loop, and not only "
           "on the sizes of the arguments");
    return 1;
  }
  require(known->margin, "the arithmetic on sizes wraps, or divides by 0");
  return known->value;
}

void Inference::set(Value array, ArrayRef<Size> extents) {
  Extents kept;
  for (auto [declared, extent] :
       llvm::zip_equal(cast<ShapedType>(array.getType()).getShape(), extents)) {
    kept.push_back(ShapedType::isStatic(declared) ? declared : extent);
    requireEqual(kept.back(), extent, "a size and the one in its type");
    require(extent, "the size {0} must not be negative", {extent});
  }
  if (!hasOpenSize(array.getType()))
    return;
  // So no position overflows, even in a tensor that is never stored.
  constexpr int64_t kMostElements = int64_t{1} << 48;
  require(-multiplyAll(kept) + kMostElements,
          "a tensor would have more than 2^48 elements");
  found.open[array] = kept;
}

ValueRange Inference::setFrom(Value array, ValueRange sizes) {
  Extents extents;
  for (int64_t size : cast<ShapedType>(array.getType()).getShape()) {
    if (ShapedType::isDynamic(size) && sizes.empty()) {
      refuse("nothing gives the sizes of its result");
      break;
    }
    extents.push_back(ShapedType::isStatic(size) ? size : take(sizes.front()));
    sizes = sizes.drop_front(ShapedType::isDynamic(size));
  }
  if (!hasRefused)
    set(array, extents);
  return sizes;
}

void Inference::setAll(ValueRange arrays, ValueRange sources) {
  for (auto [array, source] : llvm::zip_equal(arrays, sources))
    if (!hasRefused && hasOpenSize(array.getType()))
      set(array, of(source));
}

// Ops

/// None unless it multiplies only by constants, and divides by positive ones.
static std::optional<Bounds> getBounds(AffineExpr index, ArrayRef<Size> loops) {
  if (auto constant = dyn_cast<AffineConstantExpr>(index))
    return Bounds(constant.getValue(), constant.getValue());
  if (auto loop = dyn_cast<AffineDimExpr>(index))
    return Bounds::below(loops[loop.getPosition()]);
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  if (!binary)
    return std::nullopt;
  std::optional<Bounds> x = getBounds(binary.getLHS(), loops),
                        y = getBounds(binary.getRHS(), loops);
  if (x && y && index.getKind() == AffineExprKind::Add)
    return Bounds(x->low + y->low, x->high + y->high);
  auto constant = dyn_cast<AffineConstantExpr>(binary.getRHS());
  int64_t n = constant ? constant.getValue() : 0;
  if (!x || !constant || !llvm::isInt<28>(n) ||
      (index.getKind() != AffineExprKind::Mul && n <= 0))
    return std::nullopt;
  switch (index.getKind()) {
  case AffineExprKind::Mul:
    return n < 0 ? Bounds(x->high * n, x->low * n)
                 : Bounds(x->low * n, x->high * n);
  case AffineExprKind::FloorDiv:
    return Bounds(x->low.floorDiv(n), x->high.floorDiv(n));
  case AffineExprKind::CeilDiv:
    return Bounds(x->low.ceilDiv(n), x->high.ceilDiv(n));
  default:
    return Bounds(0, x->low.isAtLeast(0) ? Size::min(x->high, n - 1) : n - 1);
  }
}

void Inference::visit(linalg::LinalgOp nest) {
  if (!nest.hasPureTensorSemantics() ||
      llvm::none_of(op->getOperandTypes(), hasOpenSize))
    return;
  auto forEachIndex = [&](function_ref<void(AffineExpr, const Size &)> look) {
    for (OpOperand &operand : op->getOpOperands())
      if (!nest.isScalar(&operand))
        for (auto [index, size] :
             llvm::zip(nest.getMatchingIndexingMap(&operand).getResults(),
                       of(operand.get())))
          look(index, size);
  };
  Extents loops(nest.getNumLoops());
  llvm::SmallBitVector isSeen(loops.size());
  forEachIndex([&](AffineExpr index, const Size &size) {
    if (auto loop = dyn_cast<AffineDimExpr>(index)) {
      if (!isSeen[loop.getPosition()])
        loops[loop.getPosition()] = size;
      isSeen.set(loop.getPosition());
      requireEqual(loops[loop.getPosition()], size,
                   "the sizes of the operands");
    }
  });
  Size runs = 1;
  for (const Size &extent : loops)
    runs = Size::min(runs, extent);
  forEachIndex([&](AffineExpr index, const Size &size) {
    if (isa<AffineDimExpr>(index))
      return;
    std::optional<Bounds> reached = getBounds(index, loops);
    if (!reached)
      return refuse("an index may be multiplied only by a constant, and "
                    "divided by a positive one");
    for (const Size &slack : {reached->low, size - 1 - reached->high})
      require(slack * runs, "it would leave a dimension of the size {0}",
              {size});
  });
  setAll(op->getResults(), nest.getDpsInits());
}

void Inference::visit(kernel::ProcedureOp procedure) {
  for (Value size : procedure.getSizes())
    require(take(size), "the size {0} must not be negative", {take(size)});
  setAll(procedure.getOutputs(), procedure.getInits());
  setAll(procedure.getResults(), procedure.getInits());
}

void Inference::visitSlice(OffsetSizeAndStrideOpInterface slice, Value whole,
                           Value part, const llvm::SmallBitVector &dropped) {
  if (!hasOpenSize(whole.getType()) && !hasOpenSize(part.getType()))
    return;
  Extents kept;
  for (auto [dimension, offset, count, step, size] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                       slice.getMixedStrides(), of(whole))) {
    Size length = take(count), span = (length - 1) * take(step);
    if (!dropped[dimension])
      kept.push_back(length);
    // An offset that depends on data has been clamped.
    auto start = dyn_cast<Value>(offset);
    Size first = !start || found.integers.lookup(start) ? take(offset)
                                                        : Size::max(-span, 0);
    for (const Size &end : {first, first + span})
      for (const Size &slack : {end, size - 1 - end})
        require(slack * Size::min(length, 1),
                "a slice of {0} would leave a dimension of the size {1}",
                {length, size});
  }
  if (part.getDefiningOp() == op)
    return set(part, kept);
  for (auto [given, wanted] : llvm::zip_equal(of(part), kept))
    requireEqual(given, wanted,
                 "the sizes of a slice and of what is put there");
  setAll(op->getResults(), whole);
}

/// Each of `groups` has dimensions of `many`, and is one dimension of `few`.
void Inference::visitReshape(Value many, Value few,
                             ArrayRef<ReassociationIndices> groups) {
  Extents parts = of(many), products;
  for (const ReassociationIndices &group : groups)
    products.push_back(
        multiplyAll(ArrayRef(parts).slice(group[0], group.size())));
  if (groups.empty())
    requireEqual(multiplyAll(parts), 1, "the sizes before and after a reshape");
  if (few.getDefiningOp() == op)
    return set(few, products);
  for (auto [size, product] : llvm::zip_equal(of(few), products))
    requireEqual(size, product, "the sizes before and after a reshape");
}

void Inference::visitLoop() {
  Block &first = op->getRegion(0).front();
  ValueRange inits = op->getOperands().drop_front(isa<scf::ForOp>(op) ? 3 : 0);
  ValueRange carries = first.getArguments().take_back(inits.size());
  setAll(carries, inits);
  visit(first);
  ValueRange results = carries;
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    results = loop.getConditionOp().getArgs();
    setAll(loop.getAfterArguments(), results);
    visit(*loop.getAfterBody());
  }
  if (hasRefused)
    return;
  requireEqual(carries, op->getRegions().back().front().back().getOperands(),
               "the sizes of a carry before and after a step");
  setAll(op->getResults(), results);
}

void Inference::visitBranch() {
  visitRegions();
  if (hasRefused || op->getNumResults() == 0)
    return;
  setAll(op->getResults(), op->getRegion(0).front().back().getOperands());
  for (Region &region : op->getRegions().drop_front())
    requireEqual(op->getResults(), region.front().back().getOperands(),
                 "the sizes that the branches give");
}

void Inference::visitRegions() {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      visit(block);
}

void Inference::visitOp() {
  if (isa<scf::ForOp, scf::WhileOp>(op))
    return visitLoop();
  if (isa<scf::IfOp, scf::IndexSwitchOp>(op))
    return visitBranch();
  TypeSwitch<Operation *>(op)
      .Case<linalg::LinalgOp, kernel::ProcedureOp>(
          [&](auto typed) { this->visit(typed); })
      .Case([&](kernel::RequireOp requirement) {
        visitRequirement(requirement, requirement.getCondition());
      })
      .Case([&](kernel::LibraryCallOp call) {
        ValueRange sizes = call.getInputs().take_back(llvm::count(
            call.getOperandTypes(), IndexType::get(op->getContext())));
        for (Value result : call.getResults())
          sizes = setFrom(result, sizes);
      })
      .Case<tensor::EmptyOp, memref::AllocaOp>(
          [&](auto made) { setFrom(made.getResult(), made.getDynamicSizes()); })
      .Case<tensor::DimOp, memref::DimOp>([&](auto size) {
        Extents extents = of(size.getSource());
        if (std::optional<int64_t> dimension = size.getConstantIndex();
            dimension && uint64_t(*dimension) < extents.size())
          return found.integers.set(size, extents[*dimension]);
        refuse("it asks for the size of a dimension that is not a constant "
               "within the rank");
      })
      .Case([&](tensor::CastOp cast) { set(cast, of(cast.getSource())); })
      .Case([&](tensor::CollapseShapeOp collapse) {
        visitReshape(collapse.getSrc(), collapse,
                     collapse.getReassociationIndices());
      })
      .Case([&](tensor::ExpandShapeOp expand) {
        set(expand,
            llvm::map_to_vector(expand.getMixedOutputShape(),
                                [&](OpFoldResult size) { return take(size); }));
        visitReshape(expand, expand.getSrc(), expand.getReassociationIndices());
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        visitSlice(slice, slice.getSource(), slice, slice.getDroppedDims());
      })
      .Case([&](tensor::InsertSliceOp slice) {
        visitSlice(slice, slice.getDest(), slice.getSource(),
                   slice.getDroppedDims());
      })
      .Default([&](Operation *) { found.integers.follow(op); });
  visitRegions();
}

void Inference::visit(Block &block) {
  llvm::SaveAndRestore outer(op);
  for (Operation &next : block) {
    op = &next;
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<UnrankedTensorType>))
      refuse("the rank of a tensor is not known");
    if (hasRefused)
      return;
    visitOp();
    for (Value result : op->getResults())
      if (hasOpenSize(result.getType()) && !found.open.contains(result))
        refuse("the sizes of the results of '" + op->getName().getStringRef() +
               "' are not known");
  }
}

FailureOr<InferredSizes> InferredSizes::compute(func::FuncOp function,
                                                ArrayRef<Size> given) {
  Inference inference;
  inference.op = function;
  for (Value argument : function.getArguments()) {
    if (!hasOpenSize(argument.getType()))
      continue;
    Extents extents;
    for (int64_t size : cast<ShapedType>(argument.getType()).getShape())
      extents.push_back(ShapedType::isStatic(size) ? size
                                                   : given.consume_front());
    inference.set(argument, extents);
  }
  inference.visit(function.front());
  if (inference.hasRefused)
    return failure();
  return std::move(inference.found);
}
