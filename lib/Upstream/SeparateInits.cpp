//===- SeparateInits.cpp - Reductions that start from a tensor ------------===//
//
// The fast schedules start every element of a reduction from one value, but
// linalg adds a product to its bias.
//
//===----------------------------------------------------------------------===//

#include "Upstream/Steps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::topt;

Operation *upstream::getCombiner(linalg::LinalgOp op, unsigned position) {
  Value sofar = op.getMatchingBlockArgument(op.getDpsInitOperand(position));
  Operation *combiner =
      op.getBlock()->back().getOperand(position).getDefiningOp();
  bool takesAnyOrder =
      isa_and_present<arith::AddFOp, arith::AddIOp, arith::AndIOp,
                      arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp,
                      arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp,
                      arith::MulFOp, arith::MulIOp, arith::OrIOp>(combiner);
  return takesAnyOrder && llvm::count(combiner->getOperands(), sofar) == 1
             ? combiner
             : nullptr;
}

static void separateInit(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op->getNumResults() != 1 ||
      op.hasDynamicShape())
    return;
  OpOperand *init = op.getDpsInitOperand(0);
  Value first = init->get(), result = op->getResult(0);
  RankedTensorType type = typeOf(result);
  std::optional<Integers> kept = upstream::getLoops(op, init);
  Operation *combiner = upstream::getCombiner(op, 0);
  // Each step on 16-bit floats rounds so much that the order would show.
  Type element = type.getElementType();
  if (!kept || kept->size() == op.getNumLoops() || !combiner ||
      !(element.isSignlessInteger() || element.isF32() || element.isF64()) ||
      !op.getMatchingBlockArgument(init).hasOneUse() ||
      !combiner->hasOneUse() || upstream::getUniformConstant(first) ||
      first.getDefiningOp<tensor::EmptyOp>() ||
      llvm::is_contained(op.getStaticLoopRanges(), 0))
    return;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  init->set(arith::ConstantOp::create(
      b, DenseElementsAttr::get(type, *arith::getNeutralElement(combiner))));
  b.setInsertionPointAfter(op);
  auto join = [&](OpBuilder &inner, Location loc, ValueRange elements) {
    Operation *copy = inner.clone(*combiner);
    copy->setOperands(elements.take_front(2));
    linalg::YieldOp::create(inner, loc, copy->getResults());
  };
  Value empty = tensor::EmptyOp::create(b, type, ValueRange());
  auto joined = linalg::GenericOp::create(
      b, type, ValueRange{first, result}, empty,
      SmallVector<AffineMap>(3, b.getMultiDimIdentityMap(type.getRank())),
      SmallVector(type.getRank(), utils::IteratorType::parallel), join);
  result.replaceAllUsesExcept(joined.getResult(0), joined);
}

void upstream::separateInits(func::FuncOp function) {
  function.walk(separateInit);
}
