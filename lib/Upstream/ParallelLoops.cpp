//===- ParallelLoops.cpp - Parallel loops become counted ones -------------===//
//
// The kernels inside such a loop still share their work among the threads.
//
//===----------------------------------------------------------------------===//

#include "Upstream/Steps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::topt;

/// Gives what one step yields, from its indices and what it was given.
using StepFn = function_ref<scf::ValueVector(IRRewriter &, ValueRange indices,
                                             ValueRange carried)>;

static void replaceByNest(LoopLikeOpInterface loop, ValueRange inits,
                          StepFn step) {
  IRRewriter rewriter(loop);
  auto materialize = [&](std::optional<SmallVector<OpFoldResult>> bounds) {
    return getValueOrCreateConstantIndexOp(rewriter, loop.getLoc(), *bounds);
  };
  SmallVector<Value> begins = materialize(loop.getLoopLowerBounds()),
                     ends = materialize(loop.getLoopUpperBounds()),
                     steps = materialize(loop.getLoopSteps());
  scf::LoopNest nest = scf::buildLoopNest(
      rewriter, loop.getLoc(), begins, ends, steps, inits,
      [&](OpBuilder &builder, Location, ValueRange indices, ValueRange sofar) {
        IRRewriter inner(builder);
        return step(inner, indices, sofar);
      });
  rewriter.replaceOp(loop, nest.results);
}

/// Copies all but the terminator of `block` to where `rewriter` is.
static IRMapping copyBody(IRRewriter &rewriter, Block &block, ValueRange first,
                          ValueRange second) {
  IRMapping mapping;
  mapping.map(block.getArguments(), first);
  mapping.map(block.getArguments().drop_front(first.size()), second);
  for (Operation &op : block.without_terminator())
    rewriter.clone(op, mapping);
  return mapping;
}

static void serialize(scf::ForallOp loop) {
  auto step = [&](IRRewriter &rewriter, ValueRange indices, ValueRange sofar) {
    IRMapping mapping = copyBody(rewriter, *loop.getBody(), indices, sofar);
    scf::ValueVector next(sofar.begin(), sofar.end());
    for (Operation &op : loop.getTerminator().getYieldingOps()) {
      auto given = cast<tensor::ParallelInsertSliceOp>(op);
      Value &whole = next[cast<BlockArgument>(given.getDest()).getArgNumber() -
                          indices.size()];
      auto insert = tensor::InsertSliceOp::create(
          rewriter, op.getLoc(), given.getSource(), whole,
          given.getMixedOffsets(), given.getMixedSizes(),
          given.getMixedStrides());
      for (OpOperand &use : insert->getOpOperands())
        use.set(mapping.lookupOrDefault(use.get()));
      whole = insert;
    }
    return next;
  };
  replaceByNest(loop, loop.getOutputs(), step);
}

static void serialize(scf::ParallelOp loop) {
  auto step = [&](IRRewriter &rewriter, ValueRange indices, ValueRange sofar) {
    IRMapping mapping = copyBody(rewriter, *loop.getBody(), indices, {});
    Operation *reduce = loop.getBody()->getTerminator();
    scf::ValueVector next;
    for (auto [combiner, total, term] :
         llvm::zip(reduce->getRegions(), sofar, reduce->getOperands())) {
      Block &block = combiner.front();
      IRMapping inner = mapping;
      inner.map(block.getArguments(),
                ArrayRef<Value>{total, mapping.lookupOrDefault(term)});
      for (Operation &op : block.without_terminator())
        rewriter.clone(op, inner);
      next.push_back(inner.lookupOrDefault(block.back().getOperand(0)));
    }
    return next;
  };
  replaceByNest(loop, loop.getInitVals(), step);
}

void upstream::serializeParallelLoops(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (auto loop = dyn_cast<scf::ParallelOp>(op))
      serialize(loop);
    else if (auto forall = dyn_cast<scf::ForallOp>(op);
             forall &&
             llvm::all_of(forall.getTerminator().getYieldingOps(),
                          llvm::IsaPred<tensor::ParallelInsertSliceOp>))
      serialize(forall);
  });
}
