//===- Regions.cpp - Emits the regions of topt ops ------------------------===//

#include "Conversion/Sizes.h"

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::topt {

/// A larger tensor inside a scalar region is computed where it is read.
constexpr int64_t maxUnrolledElements = 16;

/// Turns a region of small tensors into scalar code. A list of tensors is
/// passed as all their elements, one tensor after the other.
class RegionEmitter {
public:
  explicit RegionEmitter(Lowering &l) : l(l) {}

  Scalars emit(Region &region, ArrayRef<Scalar> arguments,
               ValueRange wanted = {}) {
    bind(region.getArguments(), arguments);
    for (Operation &op : region.front().without_terminator())
      if (!l.hasFailed() && !emit(&op))
        l.fail(&op) << "is not supported inside a combiner or a comparator";
    return flatten(wanted.empty() ? region.front().back().getOperands()
                                  : wanted);
  }

private:
  static bool isSmall(Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() &&
           tensor.getNumElements() <= maxUnrolledElements;
  }

  void bind(ValueRange tensors, ArrayRef<Scalar> elements) {
    for (Value tensor : tensors) {
      size_t count = countOf(tensor);
      l.unrolled[tensor] = Scalars(elements.take_front(count));
      elements = elements.drop_front(count);
    }
  }

  Scalars flatten(ValueRange tensors) {
    Scalars elements;
    for (Value tensor : tensors) {
      RankedTensorType type = typeOf(tensor);
      for (int64_t position : llvm::seq(type.getNumElements()))
        elements.push_back(l.hasFailed()
                               ? l.zeroOf(tensor)
                               : l.at(tensor, l.delinearize(l.index(position),
                                                            type.getShape())));
    }
    return elements;
  }

  bool emit(Operation *op) {
    bool small = llvm::all_of(op->getResultTypes(), isSmall);
    if (auto loop = dyn_cast<WhileOp>(op); loop && small) {
      bind(op->getResults(), emitWhile(loop));
      return true;
    }
    if (auto choice = dyn_cast<CaseOp>(op); choice && small) {
      bind(op->getResults(), emitBranches(choice, 0));
      return true;
    }
    const LoweringTable::Entry *entry = l.table.lookup(op);
    if (!entry || !entry->element || op->getNumResults() != 1 ||
        (hasOpenShapes(op) && !isa<DimensionSizeOp>(op)) ||
        isa<DynamicPadOp>(op))
      return false;
    l.unrolled[op->getResult(0)].clear();
    if (small)
      bind(op->getResults(), flatten(op->getResults()));
    return true;
  }

  Scalars emitWhile(WhileOp op) {
    return l.loopWhile(
        flatten(op.getInits()),
        [&](const Scalars &carries) { return emit(op.getCond(), carries)[0]; },
        [&](const Scalars &carries) { return emit(op.getBody(), carries); });
  }

  Scalars emitBranches(CaseOp op, size_t first) {
    auto emitFirst = [&] { return emit(op.getBranches()[first], {}); };
    if (first + 1 == op.getBranches().size())
      return emitFirst();
    return l.chooseAll(eq(l.at(op.getIndex()), first), emitFirst,
                       [&] { return emitBranches(op, first + 1); });
  }

  Lowering &l;
};

Scalars Lowering::call(Region &region, ArrayRef<Scalar> arguments,
                       ValueRange wanted) {
  return RegionEmitter(*this).emit(region, arguments, wanted);
}

Values Lowering::inlineRegion(Region &region, ValueRange arguments,
                              TypeRange resultTypes) {
  Values typed = castAll(region.getArgumentTypes(), arguments);
  Operation *yield = region.front().getTerminator();
  rewriter.inlineBlockBefore(&region.front(), getInsertionBlock(),
                             getInsertionPoint(), typed);
  Values results = castAll(resultTypes, yield->getOperands());
  rewriter.eraseOp(yield);
  return results;
}

} // namespace mlir::topt
