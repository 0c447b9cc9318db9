//===- Contractions.cpp - Which products a sum may take unrounded ---------===//

#include "Dialect/Marks.h"
#include "Dialect/Topt/Shapes.h"
#include "Transforms/Passes.h"

namespace mlir::topt {
#define GEN_PASS_DEF_MARKCONTRACTIONSPASS
#define GEN_PASS_DEF_UNMARKCOPIESPASS
#include "Transforms/Passes.h.inc"

/// Narrower floats round after each op.
static MulOp getOwnProduct(Operation *sum, Value term) {
  auto product = term.getDefiningOp<MulOp>();
  return product && term.hasOneUse() &&
                 product->getBlock() == sum->getBlock() &&
                 (elementOf(term).isF32() || elementOf(term).isF64())
             ? product
             : nullptr;
}

static bool isProduct(Value x) {
  while (isa_and_present<BroadcastOp, DynamicBroadcastOp, DynamicReshapeOp,
                         ReshapeOp>(x.getDefiningOp()))
    x = x.getDefiningOp()->getOperand(0);
  return x.getDefiningOp<MulOp>();
}

/// Null if `op` takes in none. `a * b - c` and `a * b - c * d` do not, since
/// they are written to cancel, as in `x * t - max(x) * t` or a discriminant.
/// Nor does a lone `a * b + c * d`, which must not depend on the order of its
/// terms.
static MulOp chooseProduct(Operation *op) {
  if (isa<AddOp>(op) && llvm::all_of(op->getOperands(), isProduct) &&
      llvm::none_of(op->getUsers(), llvm::IsaPred<AddOp, SubOp>))
    return nullptr;
  if (auto difference = dyn_cast<SubOp>(op))
    return isProduct(difference.getLhs())
               ? nullptr
               : getOwnProduct(op, difference.getRhs());
  if (isa<AddOp, ReduceOp>(op))
    for (Value term : op->getOperands())
      if (MulOp product = getOwnProduct(op, term))
        return product;
  return nullptr;
}

namespace {
struct MarkContractions : impl::MarkContractionsPassBase<MarkContractions> {
  void runOnOperation() override {
    Builder builder(&getContext());
    int64_t count = 0;
    getOperation().walk([&](Operation *op) {
      marks::contractible.take(op);
      if (MulOp product = chooseProduct(op))
        marks::contractible.set(product, builder.getI64IntegerAttr(count++));
    });
  }
};

struct UnmarkCopies : impl::UnmarkCopiesPassBase<UnmarkCopies> {
  void runOnOperation() override {
    DenseMap<Attribute, MulOp> originals;
    getOperation().walk([&](MulOp product) {
      Attribute mark = marks::contractible.get(product);
      if (!mark)
        return;
      auto [original, isFirst] = originals.try_emplace(mark, product);
      if (!isFirst)
        for (MulOp each : {original->second, product})
          marks::contractible.take(each);
    });
  }
};
} // namespace

} // namespace mlir::topt
