//===- Reification.cpp - The sizes of results, as values ------------------===//

#include "TensorOpt/Dialect/Reification.h"

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/Queries.h"
#include "Support/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::topt {
namespace {

/// Computes the sizes of the results of `root`, from values that precede it.
/// What it gives after it has given up means nothing.
class SizeRules {
public:
  SizeRules(OpBuilder &builder, Operation *root, OperandSizes operands = {})
      : b(root->getLoc(), builder), root(root), operands(operands) {}

  Scalar sizeOf(Value tensor, int64_t d);
  /// An attribute where the type has the size, as the interface asks.
  OpFoldResult mixedSizeOf(Value tensor, int64_t d) {
    if (int64_t size = shapeOf(tensor)[d]; ShapedType::isStatic(size))
      return b.getIndexAttr(size);
    return sizeOf(tensor, d);
  }
  SmallVector<OpFoldResult> sizesOf(Value tensor) {
    return llvm::map_to_vector(llvm::seq(rankOf(tensor)), [&](int64_t d) {
      return mixedSizeOf(tensor, d);
    });
  }
  bool hasGivenUp() const { return givenUp; }

private:
  /// Bounds the recursion through the ops of a branch.
  static constexpr unsigned MaxDepth = 1000;

  Scalar giveUp() {
    givenUp = true;
    return b.index(0);
  }
  bool isInside(Value value) const {
    Operation *source = value.getDefiningOp();
    return source && root->isAncestor(source);
  }

  static Scalar padded(Scalar size, Term interior, Term edges = 0) {
    return size + maximum(size - 1, 0) * interior + edges;
  }
  /// As `Checker::slide`, for sizes that are dilated and padded already.
  Scalar slide(Scalar size, Scalar window, int64_t stride) {
    Scalar room = maximum(size - window + 1, 0);
    Scalar positions = b.emit<arith::CeilDivSIOp>(room, b.index(stride));
    return select(size > 0, positions, 0);
  }

  Scalar valueOf(Value scalar);
  Scalar derive(OpResult result, int64_t d);
  Scalar follow(OpResult result, int64_t d);
  Scalar of(CaseOp branching, unsigned result, int64_t d);
  Scalar of(ConcatenateOp concatenate, int64_t d);
  Scalar of(ConvolutionOp convolution, int64_t d);
  Scalar of(ReduceWindowOp reduce, int64_t d);

  Emitter b;
  Operation *root;
  OperandSizes operands;
  DenseMap<std::pair<Value, int64_t>, Scalar> computed;
  unsigned depth = 0;
  bool givenUp = false;
};

Scalar SizeRules::sizeOf(Value tensor, int64_t d) {
  if (Scalar size = computed.lookup({tensor, d}))
    return size;
  Scalar size = isInside(tensor)  ? derive(cast<OpResult>(tensor), d)
                : operands.sizeOf ? b.wrap(operands.sizeOf(tensor, d))
                                  : b.emit<tensor::DimOp>(tensor, d);
  return computed[{tensor, d}] = size;
}

Scalar SizeRules::derive(OpResult result, int64_t d) {
  if (int64_t size = shapeOf(result)[d]; ShapedType::isStatic(size))
    return b.index(size);
  Operation *op = result.getOwner();
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (givenUp || depth > MaxDepth || op->getDialect() != root->getDialect())
    return giveUp();
  // A type may leave open what the op's attributes say. Not so for a case: one
  // branch says nothing of the others.
  int64_t size = ShapedType::kDynamic;
  if (!isa<CaseOp>(op))
    if (auto types = refineResultTypes(op); succeeded(types))
      size = cast<ShapedType>((*types)[result.getResultNumber()]).getDimSize(d);
  return ShapedType::isStatic(size) ? b.index(size) : follow(result, d);
}

/// An integer scalar, as an index.
Scalar SizeRules::valueOf(Value scalar) {
  if (std::optional<int64_t> constant = getSplatInteger(scalar))
    return b.index(*constant);
  if (operands.valueOf && !isInside(scalar))
    return b.wrap(operands.valueOf(scalar));
  if (auto size = scalar.getDefiningOp<DimensionSizeOp>())
    return sizeOf(size.getOperand(), size.getDimension());
  if (!isInside(scalar))
    return b.emit<arith::IndexCastOp>(b.getIndexType(), b.read(scalar, {}));
  return giveUp();
}

Scalar SizeRules::of(CaseOp branching, unsigned result, int64_t d) {
  auto yielded = [&](Region &branch) {
    return sizeOf(branch.front().getTerminator()->getOperand(result), d);
  };
  Scalar size = yielded(branching.getBranches().back());
  for (Region &branch : branching.getBranches().drop_back())
    if (Scalar own = yielded(branch); own != size)
      size = select(eq(valueOf(branching.getIndex()), branch.getRegionNumber()),
                    own, size);
  return size;
}

Scalar SizeRules::of(ConcatenateOp concatenate, int64_t d) {
  Scalar size = sizeOf(concatenate.getInputs().front(), d);
  for (Value input : concatenate.getInputs().drop_front())
    size = size + sizeOf(input, d);
  return size;
}

Scalar SizeRules::of(ConvolutionOp convolution, int64_t d) {
  int64_t role = positionIn(convolution.getOutputDimensions(), d);
  auto input = [&](int64_t i) {
    return sizeOf(convolution.getLhs(), convolution.getInputDimensions()[i]);
  };
  auto kernel = [&](int64_t i) {
    return sizeOf(convolution.getRhs(), convolution.getKernelDimensions()[i]);
  };
  if (role == 0)
    return input(0) / convolution.getBatchGroupCount();
  int64_t i = role - 2;
  Scalar size =
      padded(input(role), convolution.getLhsDilation()[i] - 1,
             convolution.getPaddingLow()[i] + convolution.getPaddingHigh()[i]);
  Scalar window = padded(kernel(role), convolution.getRhsDilation()[i] - 1);
  return slide(size, window, convolution.getWindowStrides()[i]);
}

Scalar SizeRules::of(ReduceWindowOp reduce, int64_t d) {
  Scalar size = padded(sizeOf(reduce.getInputs().front(), d),
                       reduce.getBaseDilations()[d] - 1,
                       reduce.getPaddingLow()[d] + reduce.getPaddingHigh()[d]);
  Scalar window = padded(b.index(reduce.getWindowDimensions()[d]),
                         reduce.getWindowDilations()[d] - 1);
  return slide(size, window, reduce.getWindowStrides()[d]);
}

/// For a size that depends on the operands.
Scalar SizeRules::follow(OpResult result, int64_t d) {
  if (Value size = getGivenSize(result, d))
    return valueOf(size);
  if (std::optional<Dimension> same = findSameSize(result, d))
    return sizeOf(same->first, same->second);
  Operation *op = result.getOwner();
  Value first = op->getOperand(0);
  return TypeSwitch<Operation *, Scalar>(op)
      .Case<ConcatenateOp, ConvolutionOp, ReduceWindowOp>(
          [&](auto typed) { return of(typed, d); })
      .Case([&](CaseOp branching) {
        return of(branching, result.getResultNumber(), d);
      })
      .Case([&](LuOp) {
        Scalar rows = sizeOf(first, d);
        return minimum(rows, sizeOf(first, d + 1));
      })
      .Case([&](DynamicPadOp pad) {
        Scalar size = padded(sizeOf(first, d), valueOf(pad.getInterior()[d]));
        for (Value edge : {pad.getLow()[d], pad.getHigh()[d]})
          size = size + valueOf(edge);
        return size;
      })
      .Case([&](PadOp pad) {
        return padded(sizeOf(first, d), pad.getInterior()[d],
                      pad.getLow()[d] + pad.getHigh()[d]);
      })
      .Case([&](DiagOp diag) {
        int64_t batch = diag.getBatchDims();
        if (d < batch)
          return sizeOf(first, d);
        return sizeOf(first, batch + (d - batch) % (rankOf(first) - batch)) +
               std::abs(diag.getOffset());
      })
      .Case([&](DiagPartOp part) {
        int64_t lost = d < part.getBatchDims() ? 0 : std::abs(part.getOffset());
        return maximum(sizeOf(first, d) - lost, 0);
      })
      .Default([&](Operation *) { return giveUp(); });
}

/// By a trial in a block of its own, since a failure must leave no op behind.
bool isComputable(OpResult result) {
  Block scratch;
  OpBuilder builder(result.getContext());
  builder.setInsertionPointToEnd(&scratch);
  SizeRules trial(builder, result.getOwner());
  trial.sizesOf(result);
  return !trial.hasGivenUp();
}

/// One model serves every op, so that none needs a template of its own.
struct Reification
    : ReifyRankedShapedTypeOpInterface::FallbackModel<Reification> {
  FailureOr<OpFoldResult> reifyDimOfResult(Operation *op, OpBuilder &builder,
                                           int result, int d) const {
    if (!isComputable(op->getResult(result)))
      return failure();
    return SizeRules(builder, op).mixedSizeOf(op->getResult(result), d);
  }

  FailureOr<SmallVector<OpFoldResult>>
  reifyShapeOfResult(Operation *op, OpBuilder &builder, int result) const {
    if (!isComputable(op->getResult(result)))
      return failure();
    return SizeRules(builder, op).sizesOf(op->getResult(result));
  }

  LogicalResult reifyResultShapes(Operation *op, OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) const {
    if (!llvm::all_of(op->getResults(), isComputable))
      return failure();
    SizeRules rules(builder, op);
    for (Value result : op->getResults())
      shapes.push_back(rules.sizesOf(result));
    return success();
  }
};

} // namespace

Value emitResultSize(OpBuilder &builder, OpResult result, int64_t dimension,
                     OperandSizes operands) {
  return SizeRules(builder, result.getOwner(), operands)
      .sizeOf(result, dimension);
}

void registerShapeReification(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, ToptDialect *dialect) {
    context->loadDialect<arith::ArithDialect, tensor::TensorDialect>();
    for (RegisteredOperationName name : context->getRegisteredOperations())
      if (&name.getDialect() == dialect)
        name.attachInterface<Reification>();
  });
}

} // namespace mlir::topt
