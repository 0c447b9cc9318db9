//===- ComparedSums.cpp - Sums that must agree on equal terms -------------===//
//
// A solver stops once `f(new) - f(old)` is 0. The order of a sum follows from
// what is fused into it, so two sums of the same terms might never be equal.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Marks.h"
#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/Queries.h"
#include "Transforms/Passes.h"

namespace mlir::topt {
#define GEN_PASS_DEF_MARKCOMPAREDSUMSPASS
#include "Transforms/Passes.h.inc"

/// The sums that a value follows from, element by element.
using Sums = SmallVector<Operation *, 2>;

/// The elements of `value`, or `?`. Two open counts may be equal, so they are
/// taken to be.
static int64_t countOrOpen(Value value) {
  return typeOf(value).hasStaticShape() ? countOf(value) : ShapedType::kDynamic;
}

/// A product counts only if it is one of vectors.
static bool isRoundedSum(Operation *op) {
  if (!isInexact(elementOf(op->getResult(0))))
    return false;
  if (auto product = dyn_cast<DotGeneralOp>(op))
    return rankOf(product) == std::ssize(product.getLhsBatchingDimensions());
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce && isa<AddOp>(reduce.getCombiner().front().front());
}

static SmallVector<Value, 2> getFactors(Operation *sum) {
  Operation *product = sum->getOperand(0).getDefiningOp<MulOp>();
  if (isa<DotGeneralOp>(sum) || product)
    return (isa<DotGeneralOp>(sum) ? sum : product)->getOperands();
  return {sum->getOperand(0)};
}

/// Whether the terms of `sum`, and so those of a like one, can be stored at no
/// great cost. Other large sums are fused alike if they are written alike.
static bool fitsInMemory(Operation *sum) {
  constexpr int64_t kFewTerms = 1 << 18;
  return !typeOf(sum->getOperand(0)).hasStaticShape() ||
         countOf(sum->getOperand(0)) <= kFewTerms ||
         llvm::any_of(getFactors(sum), [](Value x) {
           while (isa_and_present<AbsOp, ConvertOp, ReshapeOp, SelectOp>(
               x.getDefiningOp()))
             x = x.getDefiningOp()->getOperands().back();
           return isa<BlockArgument>(x) ||
                  isa<CaseOp, WhileOp>(x.getDefiningOp());
         });
}

static bool areAlike(Operation *first, Operation *second) {
  return first != second &&
         countOrOpen(first->getResult(0)) ==
             countOrOpen(second->getResult(0)) &&
         countOrOpen(first->getOperand(0)) ==
             countOrOpen(second->getOperand(0)) &&
         elementOf(first->getResult(0)) == elementOf(second->getResult(0)) &&
         getFactors(first).size() == getFactors(second).size() &&
         (fitsInMemory(first) || fitsInMemory(second));
}

/// Whether `op` does the same to each sum, as the rest of a norm does. The
/// square of a mean is left out, since a variance must stay fused.
static bool passesOn(Operation *op) {
  if (isa<MulOp>(op))
    return op->getOperand(0) != op->getOperand(1);
  if (isa<BroadcastOp, DynamicBroadcastOp>(op)) {
    Value from = op->getOperand(0), to = op->getResult(0);
    return countOrOpen(from) == countOrOpen(to) &&
           getLongDimensions(from).size() == getLongDimensions(to).size();
  }
  return isElementwise(op) ||
         isa<ConcatenateOp, DynamicReshapeOp, ReduceOp, ReshapeOp, SizedSliceOp,
             SliceOp, TransposeOp>(op);
}

static bool holdsElements(Operation *op) {
  auto isFilled = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && !llvm::is_contained(tensor.getShape(), 0);
  };
  return llvm::all_of(op->getOperandTypes(), isFilled) &&
         isFilled(op->getResult(0).getType());
}

namespace {
struct MarkComparedSums : impl::MarkComparedSumsPassBase<MarkComparedSums> {
  void runOnOperation() override {
    // Keeps the time linear.
    constexpr size_t kMostSums = 64;
    DenseMap<Value, Sums> sources;
    getOperation().walk([&](Operation *op) {
      if (op->getNumResults() != 1 || !holdsElements(op))
        return;
      if (isa<CompareOp, SubOp>(op))
        for (Operation *first : sources.lookup(op->getOperand(0)))
          for (Operation *second : sources.lookup(op->getOperand(1)))
            if (areAlike(first, second))
              for (Operation *sum : {first, second})
                marks::compared.set(sum);
      Sums sums;
      if (isRoundedSum(op))
        sums.push_back(op);
      if (passesOn(op))
        for (Value operand : op->getOperands())
          for (Operation *sum : sources.lookup(operand))
            if (sums.size() < kMostSums && !llvm::is_contained(sums, sum))
              sums.push_back(sum);
      if (!sums.empty())
        sources[op->getResult(0)] = std::move(sums);
    });
  }
};
} // namespace

} // namespace mlir::topt
