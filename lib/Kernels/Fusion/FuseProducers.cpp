//===- FuseProducers.cpp - Computes maps where they are read --------------===//

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Buffers/Storage.h"
#include "Kernels/Fusion/FusionPlan.h"
#include "Kernels/Passes.h"
#include "Kernels/Rebuilder.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::topt {
#define GEN_PASS_DEF_FUSEPRODUCERS
#include "Kernels/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using kernel::ProcedureOp;
using kernel::StageOp;

namespace {

class Fuser : public Rebuilder {
public:
  Fuser(Operation *root, const FusionPlan &plan)
      : Rebuilder(root), plan(plan) {}

  Scalar getElement(Value tensor, const Point &point) {
    Value &known = elements[{tensor.getAsOpaquePointer(),
                             linearize(point, getExtents(tensor))}];
    if (!isInScope(known))
      known = emitElement(tensor, point);
    return wrap(known);
  }

  /// Emits the body of `from` into that of `to`, which lacks its unit loops.
  void fill(Operation *to, Operation *from, ArrayRef<Size> loops) {
    Block &body = to->getRegion(0).front();
    setInsertionPointToStart(&body);
    ArrayRef<BlockArgument> arguments = body.getArguments();
    Point point;
    for (const Size &extent : loops)
      point.push_back(extent == 1 ? 0
                                  : algebra.declare(arguments.consume_front(),
                                                    Bounds::below(extent)));
    copyBounds(from->getRegion(0).front(), point);
    Scalars results =
        evaluate(from->getRegion(0).front(), point, wrapAll(arguments));
    if (isa<StageOp>(to))
      kernel::YieldOp::create(*this, toValues(results));
  }

private:
  bool emitAccess(Operation *op, Frame &frame) override {
    auto extract = dyn_cast<tensor::ExtractOp>(op);
    if (!extract)
      return false;
    Value element =
        getElement(extract.getTensor(), getPoint(extract.getIndices(), frame));
    frame.scalars[extract] = element;
    return true;
  }

  Scalar emitElement(Value tensor, const Point &point) {
    Operation *producer = tensor.getDefiningOp();
    if (plan.fused.contains(producer)) {
      Point inRange = point;
      for (auto [index, extent] : llvm::zip(inRange, getExtents(tensor)))
        if (extent == 1)
          index = 0;
      return evaluate(*cast<StageOp>(producer).getBody(), inRange)[0];
    }
    if (auto reshape = dyn_cast_if_present<kernel::ReshapeOp>(producer))
      return getElement(reshape.getSource(), getSourcePoint(reshape, point));

    IndexExpr position = linearize(point, getExtents(tensor));
    std::optional<int64_t> known = position.getConstant();
    // A read in a branch that is never taken may be out of range.
    if (known && *known >= 0 &&
        countElements(tensor.getType()).isAtLeast(*known + 1)) {
      if (auto scalars = dyn_cast_if_present<tensor::FromElementsOp>(producer))
        return wrap(scalars.getElements()[*known]);
      if (DenseElementsAttr values; matchPattern(tensor, m_Constant(&values)))
        return getConstantElement(*this, values, *known);
    }
    if (auto scalars = dyn_cast_if_present<tensor::FromElementsOp>(producer);
        scalars && scalars.getNumOperands() != 0 &&
        llvm::all_equal(scalars.getElements()))
      return wrap(scalars.getElements()[0]);
    return wrap(kernel::ReadOp::create(*this, getElementTypeOrSelf(tensor),
                                       tensor, materialize(position)));
  }

  Point getSourcePoint(kernel::ReshapeOp op, ArrayRef<IndexExpr> point) {
    Extents before = getExtents(op.getSource()),
            after = getExtents(op.getType());
    Point source;
    size_t done = 0;
    for (auto [from, to] : llvm::zip(op.getSourceRuns(), op.getResultRuns())) {
      IndexExpr position =
          linearize(point.slice(done, to), ArrayRef(after).slice(done, to));
      source.append(algebra.delinearize(
          position, ArrayRef(before).slice(source.size(), from)));
      done += to;
    }
    return source;
  }

  const FusionPlan &plan;
  std::map<std::pair<const void *, IndexExpr>, Value> elements;
};

} // namespace

template <typename Extent>
static SmallVector<Extent> dropUnits(ArrayRef<Extent> shape) {
  return llvm::filter_to_vector(shape,
                                [](const Extent &size) { return size != 1; });
}

/// A copy of the stage or procedure `op`, with its producers fused in.
static Operation *rebuild(Operation *op, const FusionPlan &plan) {
  Fuser fuser(op, plan);
  if (auto procedure = dyn_cast<ProcedureOp>(op)) {
    auto fused =
        ProcedureOp::create(fuser, dropUnits(procedure.getDomain()),
                            procedure.getInits(), procedure.getSizes());
    fuser.fill(fused, op, procedure.getLoops());
    return fused;
  }
  auto stage = cast<StageOp>(op);
  auto fused = StageOp::create(
      fuser, stage.getResultTypes(), dropUnits<Size>(stage.getShape()),
      dropUnits<Size>(stage.getReduced()), stage.getInits());
  fused->setDiscardableAttrs(stage->getDiscardableAttrDictionary());
  fuser.fill(fused, op, stage.getLoops());
  return fused;
}

namespace {
struct FuseProducers : topt::impl::FuseProducersBase<FuseProducers> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    eraseDeadCode(function.front());
    SmallVector<Operation *> ops;
    walkOutsideStages(function, [&](Operation *op) { ops.push_back(op); });
    FusionPlan none, plan = fuse ? planFusion(ops) : none;

    // The old bodies are still to be copied from, so they are replaced last.
    SmallVector<std::pair<Operation *, Operation *>> replacements;
    for (Operation *op : ops) {
      if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
        Fuser fuser(op, plan);
        Point point = llvm::map_to_vector<4>(
            extract.getIndices(), [&](Value i) { return fuser.algebra.of(i); });
        extract.replaceAllUsesWith(
            Value(fuser.getElement(extract.getTensor(), point)));
      } else if (isa<StageOp, ProcedureOp>(op) &&
                 (!fuse || plan.stored.contains(op))) {
        replacements.emplace_back(
            op, rebuild(op, plan.alone.contains(op) ? none : plan));
      }
    }
    for (auto [from, to] : replacements)
      from->replaceAllUsesWith(to);
    eraseDeadCode(function.front());
  }
};
} // namespace
