//===- OpenShapes.cpp - Fewer moves of tensors with open sizes ------------===//

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/Measuring.h"
#include "Dialect/Topt/SizeForms.h"
#include "Import/Handlers/TensorBuilder.h"
#include "Import/Open/SizeTracer.h"
#include "Support/DeadCode.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {
#define GEN_PASS_DEF_SIMPLIFYOPENSHAPESPASS
#include "Transforms/Passes.h.inc"

/// Where a broadcast or a transpose puts each dimension of its operand.
static std::optional<Sizes> findPlaces(Operation *op) {
  if (!op)
    return std::nullopt;
  return TypeSwitch<Operation *, std::optional<Sizes>>(op)
      .Case<BroadcastOp, DynamicBroadcastOp>(
          [](auto broadcast) { return Sizes(broadcast.getDimensions()); })
      .Case([](TransposeOp transpose) {
        return invertPermutationVector(transpose.getPermutation());
      })
      .Default(std::nullopt);
}

namespace {

/// The elements `first + step * i` of a tensor whose only long dimension is
/// that of `i`.
struct Progression {
  AffineExpr first;
  int64_t step;
};

/// Each rule gives the value that replaces its op, or null. What is replaced
/// stays until the end, since the analyses remember it.
class OpenShapeRules {
public:
  explicit OpenShapeRules(MLIRContext *context)
      : builder(context), forms(context) {}

  void visit(Operation *op) {
    forms.learn(op);
    if (!isa_and_present<ToptDialect>(op->getDialect()) ||
        op->getNumResults() != 1 || op->getNumOperands() == 0 ||
        countUnknownSizes(
            {op->getResultTypes()[0], op->getOperandTypes()[0]}) == 0)
      return;
    builder.setInsertionPoint(op);
    TensorBuilder t(builder, op->getLoc());
    Value result = op->getResult(0);
    Value better = TypeSwitch<Operation *, Value>(op)
                       .Case<BroadcastOp, DynamicBroadcastOp, TransposeOp>(
                           [&](Operation *) { return joinPlacements(t, op); })
                       .Case<DynamicReshapeOp, ReshapeOp>(
                           [&](Operation *) { return joinReshapes(t, op); })
                       .Case([&](SizedSliceOp slice) {
                         return isAll(slice.getStrides(), 1)
                                    ? keepIfWhole(slice.getOperand(), slice)
                                    : Value();
                       })
                       .Case<DynamicGatherOp, GatherOp>([&](auto gather) {
                         return gatherBySlice(t, gather);
                       })
                       .Default(Value());
    // A size that only the op itself can tell has been asked of it too early.
    auto isEarlier = [&](Operation *user) {
      return user->getBlock() == op->getBlock() && user->isBeforeInBlock(op);
    };
    if (better && llvm::none_of(result.getUsers(), isEarlier))
      result.replaceAllUsesWith(
          castSizes(builder, op->getLoc(), better, typeOf(result)));
  }

private:
  Value keepIfWhole(Value source, Value result) {
    bool isSame = source.getType() == result.getType() &&
                  forms.sizesOf(source) == forms.sizesOf(result);
    return isSame ? source : Value();
  }

  /// Whether `op`, which has `places`, is sure to fit its operand.
  bool isSureToFit(Operation *op, ArrayRef<int64_t> places) {
    return llvm::equal(forms.sizesOf(op->getOperand(0)), places,
                       [&](AffineExpr size, int64_t place) {
                         return size == 1 ||
                                size == forms.sizeOf(op->getResult(0), place);
                       });
  }

  Value joinPlacements(TensorBuilder &t, Operation *op) {
    Value source = op->getOperand(0), result = op->getResult(0);
    Sizes places = *findPlaces(op);
    Operation *inner = source.getDefiningOp();
    std::optional<Sizes> earlier = findPlaces(inner);
    bool joins =
        earlier && isSureToFit(op, places) && isSureToFit(inner, *earlier);
    if (joins) {
      places = entriesAt(places, *earlier);
      source = inner->getOperand(0);
    }
    if (countsFromZero(places) && keepIfWhole(source, result))
      return source;
    if (!joins)
      return {};
    if (isa<TransposeOp>(op) && isa<TransposeOp>(inner))
      return t.transpose(source, invertPermutationVector(places));
    return t.broadcast(source, t.sizesOf(result), places);
  }

  Value joinReshapes(TensorBuilder &t, Operation *op) {
    Value source = op->getOperand(0), result = op->getResult(0);
    bool joins =
        isa_and_present<DynamicReshapeOp, ReshapeOp>(source.getDefiningOp());
    if (joins)
      source = source.getDefiningOp()->getOperand(0);
    if (keepIfWhole(source, result))
      return source;
    // Of two static shapes, the verifier would ask what only the run can tell.
    GraphShape shape = joins ? t.sizesOf(result) : GraphShape();
    return joins && !(shape.isKnown() && typeOf(source).hasStaticShape())
               ? t.reshape(source, shape)
               : Value();
  }

  /// For a tensor of signed integers.
  std::optional<Progression> findProgression(Value indices, int depth = 0) {
    constexpr int kMostDepth = 8;
    Operation *op = indices.getDefiningOp();
    if (rankOf(indices) == 0) {
      Value scalar = tracer.trace(indices);
      return scalar ? std::optional(Progression{forms.valueOf(scalar), 0})
                    : std::nullopt;
    }
    if (!op || depth > kMostDepth || getLongDimensions(indices).size() != 1)
      return std::nullopt;
    int64_t along = getLongDimensions(indices)[0];
    if (auto iota = dyn_cast<DynamicIotaOp>(op))
      return Progression{builder.getAffineConstantExpr(0),
                         iota.getDimension() == along};
    if (!isa<AddOp, DynamicBroadcastOp, MulOp, ReverseOp, SubOp>(op))
      return std::nullopt;
    std::optional<Progression> x =
        findProgression(op->getOperand(0), depth + 1);
    if (!x || isa<DynamicBroadcastOp>(op))
      return x && isSureToFit(op, *findPlaces(op)) ? x : std::nullopt;
    if (auto reverse = dyn_cast<ReverseOp>(op)) {
      if (!llvm::is_contained(reverse.getDimensions(), along))
        return x;
      return Progression{
          x->first + (forms.sizeOf(indices, along) - 1) * x->step, -x->step};
    }
    std::optional<Progression> y =
        findProgression(op->getOperand(1), depth + 1);
    if (!y)
      return std::nullopt;
    if (int64_t sign = isa<AddOp>(op) ? 1 : -1; !isa<MulOp>(op))
      return Progression{x->first + y->first * sign, x->step + y->step * sign};
    if (x->step != 0)
      std::swap(x, y);
    auto factor = dyn_cast<AffineConstantExpr>(x->first);
    if (x->step != 0 || !factor || !llvm::isInt<16>(factor.getValue()) ||
        !llvm::isInt<16>(y->step))
      return std::nullopt;
    return Progression{y->first * factor, y->step * factor.getValue()};
  }

  template <typename Gather>
  Value gatherBySlice(TensorBuilder &t, Gather op) {
    Value x = op.getOperand(), indices = op.getStartIndices();
    ArrayRef<int64_t> indexed = op.getStartIndexMap();
    Type type = elementOf(indices);
    if (!op.getOperandBatchingDims().empty() ||
        !(type.isSignlessInteger(32) || type.isSignlessInteger(64)))
      return {};
    Sizes kept = otherDimensions(rankOf(x), op.getCollapsedSliceDims());
    GraphShape shape = t.sizesOf(op), box(Sizes(rankOf(x), 1)),
               start(Sizes(rankOf(x), 0));
    Sizes strides(rankOf(x), 1);
    for (auto [d, offset] : llvm::zip_equal(kept, op.getOffsetDims()))
      box[d] = shape[offset];

    if (typeOf(indices).hasStaticShape() &&
        countOf(indices) == std::ssize(indexed)) {
      for (auto [d, first] : llvm::zip_equal(indexed, tracer.read(t, indices)))
        start[d] = first;
    } else {
      // The one dimension of positions must take the place of the one indexed.
      if (indexed.size() != 1 || op.getCollapsedSliceDims() != indexed ||
          op.getOffsetDims() != ArrayRef(kept) || rankOf(op) != rankOf(x) ||
          (op.getIndexVectorDim() < rankOf(indices) &&
           shapeOf(indices)[op.getIndexVectorDim()] != 1))
        return {};
      int64_t d = indexed[0];
      std::optional<Progression> found = findProgression(indices);
      if (!found || found->step <= 0)
        return {};
      auto first = dyn_cast<AffineConstantExpr>(forms.simplify(found->first));
      AffineExpr last = found->first + (forms.sizeOf(op, d) - 1) * found->step;
      auto slack = dyn_cast<AffineConstantExpr>(
          forms.simplify(forms.sizeOf(x, d) - 1 - last));
      if (!first || first.getValue() < 0 || !slack || slack.getValue() < 0)
        return {};
      if (first.getValue() == 0 && found->step == 1 && keepIfWhole(x, op))
        return x;
      start[d] = first.getValue();
      box[d] = shape[d];
      strides[d] = found->step;
    }
    Value slice =
        t.box(x,
              llvm::map_to_vector(
                  start, [&](GraphSize first) { return t.toScalar(first); }),
              box, strides);
    return box == shape ? slice : t.reshape(slice, shape);
  }

  OpBuilder builder;
  SizeForms forms;
  SizeTracer tracer;
};

struct SimplifyOpenShapes
    : impl::SimplifyOpenShapesPassBase<SimplifyOpenShapes> {
  void runOnOperation() override {
    OpenShapeRules rules(&getContext());
    getOperation().walk([&](Operation *op) { rules.visit(op); });
    for (Block &block : getOperation())
      eraseDeadCode(block);
  }
};

} // namespace
} // namespace mlir::topt
