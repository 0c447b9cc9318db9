//===- BatchProducts.cpp - One product for all the steps of a loop --------===//

#include "Dialect/Canonical/Rules.h"
#include "Transforms/Passes.h"
#include "Transforms/Ranges.h"

namespace mlir::topt {
#define GEN_PASS_DEF_BATCHPRODUCTSPASS
#include "Transforms/Passes.h.inc"

static bool isInvariant(Value value, WhileOp loop) {
  return !loop->isAncestor(value.getParentBlock()->getParentOp());
}

static bool isFilled(Value value) {
  return typeOf(value).hasStaticShape() && countOf(value) > 0;
}

/// The slice by which `factor` is one entry of a sequence from outside `loop`,
/// if the loop takes as many steps as there are entries.
static DynamicSliceOp findEntry(Value factor, WhileOp loop) {
  if (auto reshape = factor.getDefiningOp<ReshapeOp>())
    factor = reshape.getOperand();
  auto slice = factor.getDefiningOp<DynamicSliceOp>();
  if (!slice || !isFilled(slice.getOperand()) || rankOf(slice) == 0 ||
      !isInvariant(slice.getOperand(), loop))
    return nullptr;
  ArrayRef<int64_t> sequence = shapeOf(slice.getOperand());
  bool takesOneEntry =
      slice.getSliceSizes()[0] == 1 &&
      slice.getSliceSizes().drop_front() == sequence.drop_front();
  return takesOneEntry && getTripCount(loop) == sequence[0] ? slice : nullptr;
}

/// The dimensions of operand `side` that `op` sums over.
static ArrayRef<int64_t> getContracted(DotGeneralOp op, int side) {
  return side == 0 ? op.getLhsContractingDimensions()
                   : op.getRhsContractingDimensions();
}

/// Multiplies the whole sequence in front of `loop`, and gives what `op` would.
static Value batch(DotGeneralOp op, int side, DynamicSliceOp entry,
                   WhileOp loop) {
  IRRewriter rewriter(loop);
  GraphBuilder b(rewriter, op.getLoc());
  Value factor = op.getOperand(side), weights = op.getOperand(1 - side);
  Sizes stacked{shapeOf(entry.getOperand())[0]};
  llvm::append_range(stacked, shapeOf(factor));
  Sizes contracted = llvm::map_to_vector(getContracted(op, side),
                                         [](int64_t d) { return d + 1; });
  Value products = b.make<DotGeneralOp>(b.reshape(entry.getOperand(), stacked),
                                        weights, Sizes(), Sizes(), contracted,
                                        getContracted(op, 1 - side));
  products.setType(typeOf(products).clone(elementOf(op)));

  rewriter.setInsertionPoint(op);
  Sizes sizes(shapeOf(products));
  sizes[0] = 1;
  Value step = entry.getStartIndices()[0];
  SmallVector<Value> corner(sizes.size(), b.splat(step, 0));
  corner[0] = step;
  Value product = b.reshape(b.make<DynamicSliceOp>(products, corner, sizes),
                            ArrayRef(sizes).drop_front());
  Sizes order = llvm::to_vector(llvm::seq(rankOf(op)));
  if (side == 1)
    std::rotate(order.begin(),
                order.begin() + rankOf(factor) - contracted.size(),
                order.end());
  return b.transpose(product, order);
}

namespace {
struct BatchProducts : impl::BatchProductsPassBase<BatchProducts> {
  using Base::Base;

  /// A product with few rows is bound by loading the weights, which a batch
  /// does once for many steps.
  bool pays(DotGeneralOp op, int side, int64_t steps) const {
    int64_t rows = countOf(op.getOperand(side));
    for (int64_t d : getContracted(op, side))
      rows /= shapeOf(op.getOperand(side))[d];
    return rows <= maxRows && countOf(op.getOperand(1 - side)) >= minWeights &&
           countOf(op) <= maxElements / steps;
  }

  void runOnOperation() override {
    getOperation().walk([&](DotGeneralOp op) {
      auto loop = dyn_cast<WhileOp>(op->getParentOp());
      if (!loop || !op.getLhsBatchingDimensions().empty() || !isFilled(op) ||
          !llvm::all_of(op.getOperands(), isFilled))
        return;
      for (int side : {0, 1}) {
        DynamicSliceOp entry = findEntry(op.getOperand(side), loop);
        if (entry && isInvariant(op.getOperand(1 - side), loop) &&
            pays(op, side, shapeOf(entry.getOperand())[0])) {
          op.replaceAllUsesWith(batch(op, side, entry, loop));
          return op.erase();
        }
      }
    });
  }
};
} // namespace

} // namespace mlir::topt
