//===- SplitReductions.cpp - Long reductions in two stages ----------------===//

#include "Kernels/Combiners.h"
#include "Kernels/Contraction.h"
#include "Kernels/Rebuilder.h"
#include "Target/GPU/Costs.h"
#include "Target/GPU/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::topt {
#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "Target/GPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using kernel::StageOp;

/// The terms of a piece. If they divide the whole, no term needs a guard.
static Size choosePieceLength(const Size &all, int64_t pieces) {
  constexpr int64_t kGranule = 32, kLeastOpen = 1024;
  if (all.isOpen())
    return Size::max(all.ceilDiv(pieces).alignTo(kGranule), kLeastOpen);
  int64_t terms = all.getKnown();
  for (int64_t count = pieces; 2 * count > pieces; --count)
    if (terms % (count * kGranule) == 0)
      return terms / count;
  return llvm::divideCeilSigned(terms, pieces * kGranule) * kGranule;
}

/// What the term at `point` contributes, or nothing unless it `exists`.
static Scalars getTerm(Rebuilder &r, const StageInfo &stage, const Point &point,
                       Scalar exists) {
  auto evaluate = [&](ValueRange values) {
    return r.evaluateOnly(values, stage.getBody(), point);
  };
  const std::optional<Product> &product = stage.getProduct();
  if (!product)
    return r.chooseAll(
        exists, [&] { return evaluate(getContributions(stage)); },
        [&] { return getIdentities(r, stage); });

  // It stays a product, and one of narrow floats, if the guards are inside.
  auto getFactor = [&](Value factor) {
    auto extension = factor.getDefiningOp<arith::ExtFOp>();
    Value source = extension ? extension.getIn() : factor;
    Scalar element = r.choose(
        exists, [&] { return evaluate(source)[0]; },
        [&] { return r.constant(source.getType(), 0); });
    return extension ? r.emit<arith::ExtFOp>(factor.getType(), element)
                     : element;
  };
  Scalar row = getFactor(product->rowOperand);
  Scalar term = row * getFactor(product->columnOperand);
  if (auto multiply = term.getDefiningOp<arith::MulFOp>())
    setMayContract(multiply, product->contracts);
  return {term};
}

/// A stage whose first loop counts the pieces.
static StageOp reducePieces(const StageInfo &stage, int64_t pieces) {
  Rebuilder r(stage.getOp());
  Size terms = multiplyAll(stage.getReducedExtents());
  Size length = choosePieceLength(terms, pieces);
  Extents loops{terms.ceilDiv(length)};
  llvm::append_range(loops, stage.getParallelExtents());
  SmallVector<Type> types;
  for (Type type : stage.getOp()->getResultTypes())
    types.push_back(getTensorType(loops, getElementTypeOrSelf(type)));
  auto partial = StageOp::create(r, types, loops, length,
                                 toValues(getIdentities(r, stage)));
  loops.push_back(length);

  r.setInsertionPointToStart(partial.getBody());
  Point point = r.declareLoops(partial.getIndices(), loops);
  IndexExpr term = point.front() * length + point.back();
  point.pop_back();
  point.erase(point.begin());
  point.append(r.algebra.delinearize(term, stage.getReducedExtents()));
  Scalar exists = terms.divideExactly(length)
                      ? r.constant(r.getI1Type(), 1)
                      : r.materialize(term) < r.materialize(terms);
  Scalars sums = combine(stage, r.wrapAll(partial.getAccumulators()),
                         getTerm(r, stage, point, exists));
  kernel::YieldOp::create(r, toValues(sums));
  eraseDeadCode(*partial.getBody());
  return partial;
}

static StageOp combinePieces(const StageInfo &stage, StageOp partial) {
  auto whole = cast<StageOp>(stage.getOp());
  Rebuilder r(whole);
  Size pieces = partial.getShape().front();
  auto total = StageOp::create(r, whole.getResultTypes(), whole.getShape(),
                               pieces, whole.getInits());
  r.setInsertionPointToStart(total.getBody());
  SmallVector<Value> indices(total.getIndices());
  std::rotate(indices.begin(), indices.end() - 1, indices.end());
  Scalar position = r.materialize(linearize(
      r.declareLoops(indices, partial.getShape()), partial.getShape()));
  Scalars parts;
  for (Value part : partial.getResults())
    parts.push_back(r.wrap(
        kernel::ReadOp::create(r, getElementTypeOrSelf(part), part, position)));
  kernel::YieldOp::create(
      r, toValues(combine(stage, r.wrapAll(total.getAccumulators()), parts)));
  return total;
}

namespace {
struct SplitReductions : topt::impl::SplitReductionsBase<SplitReductions> {
  void runOnOperation() override {
    getOperation().walk([](StageOp op) {
      if (!op.isReduction())
        return;
      StageInfo stage(op);
      if (int64_t pieces = countGpuPieces(stage); pieces > 1) {
        op.replaceAllUsesWith(
            combinePieces(stage, reducePieces(stage, pieces)));
        op.erase();
      }
    });
  }
};
} // namespace
