//===- Reification.cpp - The sizes of results, as values ------------------===//

#include "TensorOpt/Dialect/Reification.h"

#include "Dialect/Shapes.h"
#include "TensorOpt/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {
namespace {

/// Computes one size of one result from the operands. Null if it cannot.
class SizeRules {
public:
  SizeRules(OpBuilder &builder, Operation *op, unsigned result, int64_t d)
      : b(op->getLoc(), builder), op(op), result(result), d(d) {}

  Value reify();

private:
  Value sizeOf(Value tensor, int64_t dimension) {
    return b.createOrFold<tensor::DimOp>(tensor, dimension);
  }
  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }
  template <typename Op>
  Value apply(Value lhs, int64_t rhs) {
    return b.createOrFold<Op>(lhs, index(rhs));
  }
  Value plus(Value lhs, Value rhs) {
    return b.createOrFold<arith::AddIOp>(lhs, rhs);
  }
  Value minusOrZero(Value size, int64_t amount) {
    return apply<arith::MaxSIOp>(apply<arith::SubIOp>(size, amount), 0);
  }
  Value padded(Value size, int64_t interior, int64_t edges) {
    Value between = apply<arith::MulIOp>(minusOrZero(size, 1), interior);
    return apply<arith::AddIOp>(plus(size, between), edges);
  }

  Value of(ConcatenateOp concatenate);
  Value of(DotGeneralOp dot);
  Value of(GatherOp gather);
  Value of(ReduceWindowOp reduce);

  ImplicitLocOpBuilder b;
  Operation *op;
  unsigned result;
  int64_t d;
};

Value SizeRules::of(ConcatenateOp concatenate) {
  Value size = sizeOf(concatenate.getInputs().front(), d);
  if (d == concatenate.getDimension())
    for (Value input : concatenate.getInputs().drop_front())
      size = plus(size, sizeOf(input, d));
  return size;
}

Value SizeRules::of(DotGeneralOp dot) {
  Sizes left(dot.getLhsBatchingDimensions());
  left.append(otherDimensions(rankOf(dot.getLhs()), left,
                              dot.getLhsContractingDimensions()));
  if (d < std::ssize(left))
    return sizeOf(dot.getLhs(), left[d]);
  Sizes right =
      otherDimensions(rankOf(dot.getRhs()), dot.getRhsBatchingDimensions(),
                      dot.getRhsContractingDimensions());
  return sizeOf(dot.getRhs(), right[d - left.size()]);
}

Value SizeRules::of(GatherOp gather) {
  ArrayRef<int64_t> offsets = gather.getOffsetDims();
  if (llvm::is_contained(offsets, d)) {
    Sizes kept = otherDimensions(rankOf(gather.getOperand()),
                                 gather.getCollapsedSliceDims(),
                                 gather.getOperandBatchingDims());
    return index(gather.getSliceSizes()[kept[positionIn(offsets, d)]]);
  }
  int64_t batch = positionIn(otherDimensions(rankOf(gather), offsets), d);
  return sizeOf(gather.getStartIndices(),
                batch + (batch >= gather.getIndexVectorDim()));
}

Value SizeRules::of(ReduceWindowOp reduce) {
  Value size =
      padded(sizeOf(op->getOperand(0), d), reduce.getBaseDilations()[d] - 1,
             reduce.getPaddingLow()[d] + reduce.getPaddingHigh()[d]);
  int64_t reach =
      (reduce.getWindowDimensions()[d] - 1) * reduce.getWindowDilations()[d];
  return apply<arith::CeilDivSIOp>(minusOrZero(size, reach),
                                   reduce.getWindowStrides()[d]);
}

Value SizeRules::reify() {
  if (op->getNumOperands() == 0)
    return nullptr;
  Value first = op->getOperand(0);
  if (op->hasTrait<Elementwise>())
    return sizeOf(first, d);
  int64_t last = rankOf(op->getResult(result)) - 1;

  return TypeSwitch<Operation *, Value>(op)
      .Case<ConcatenateOp, DotGeneralOp, GatherOp, ReduceWindowOp>(
          [&](auto typed) { return of(typed); })
      .Case<BandPartOp, CholeskyOp, DynamicUpdateSliceOp, ReverseOp,
            RngBitGeneratorOp, ScanOp, ScatterOp, SelectAndScatterOp, SortOp>(
          [&](Operation *) { return sizeOf(first, d); })
      .Case([&](OptimizationBarrierOp) {
        return sizeOf(op->getOperand(result), d);
      })
      .Case<TriangularSolveOp, TridiagonalSolveOp>(
          [&](Operation *) { return sizeOf(op->getOperands().back(), d); })
      .Case([&](BitcastOp) {
        return d < rankOf(first) ? sizeOf(first, d) : nullptr;
      })
      .Case([&](FftOp fft) {
        int64_t batch = last + 1 - std::ssize(fft.getLengths());
        return d < batch ? sizeOf(first, d) : nullptr;
      })
      .Case([&](TopKOp top) {
        return d == last ? index(top.getK()) : sizeOf(first, d);
      })
      .Case([&](LuOp) {
        Value size = sizeOf(first, d);
        if (result == 1 && d == last)
          return b.createOrFold<arith::MinSIOp>(size, sizeOf(first, d + 1));
        return size;
      })
      .Case([&](TransposeOp transpose) {
        return sizeOf(first, transpose.getPermutation()[d]);
      })
      .Case([&](SliceOp slice) {
        return index(llvm::divideCeilSigned(
            slice.getLimit()[d] - slice.getStart()[d], slice.getStride()[d]));
      })
      .Case(
          [&](DynamicSliceOp slice) { return index(slice.getSliceSizes()[d]); })
      .Case([&](PadOp pad) {
        return padded(sizeOf(first, d), pad.getInterior()[d],
                      pad.getLow()[d] + pad.getHigh()[d]);
      })
      .Case([&](ReduceOp reduce) {
        return sizeOf(
            first, otherDimensions(rankOf(first), reduce.getDimensions())[d]);
      })
      .Case([&](DiagOp diag) {
        int64_t batch = diag.getBatchDims();
        if (d < batch)
          return sizeOf(first, d);
        return apply<arith::AddIOp>(
            sizeOf(first, batch + (d - batch) % (rankOf(first) - batch)),
            std::abs(diag.getOffset()));
      })
      .Case([&](DiagPartOp part) {
        return minusOrZero(sizeOf(first, d), d < part.getBatchDims()
                                                 ? 0
                                                 : std::abs(part.getOffset()));
      })
      .Default(Value());
}

/// One model serves every op, so that none needs a template of its own.
struct Reification
    : ReifyRankedShapedTypeOpInterface::FallbackModel<Reification> {
  FailureOr<OpFoldResult> reifyDimOfResult(Operation *op, OpBuilder &builder,
                                           int result, int d) const {
    int64_t size = shapeOf(op->getResult(result))[d];
    if (ShapedType::isStatic(size))
      return OpFoldResult(builder.getIndexAttr(size));
    if (Value computed = SizeRules(builder, op, result, d).reify())
      return OpFoldResult(computed);
    return failure();
  }

  FailureOr<SmallVector<OpFoldResult>>
  reifyShapeOfResult(Operation *op, OpBuilder &builder, int result) const {
    SmallVector<OpFoldResult> sizes;
    for (int d : llvm::seq<int>(rankOf(op->getResult(result)))) {
      FailureOr<OpFoldResult> size = reifyDimOfResult(op, builder, result, d);
      if (failed(size))
        return failure();
      sizes.push_back(*size);
    }
    return sizes;
  }

  LogicalResult reifyResultShapes(Operation *op, OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) const {
    for (int result : llvm::seq<int>(op->getNumResults())) {
      auto sizes = reifyShapeOfResult(op, builder, result);
      if (failed(sizes))
        return failure();
      shapes.push_back(std::move(*sizes));
    }
    return success();
  }
};

} // namespace

void registerShapeReification(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, ToptDialect *dialect) {
    context->loadDialect<arith::ArithDialect, tensor::TensorDialect>();
    for (RegisteredOperationName name : context->getRegisteredOperations())
      if (&name.getDialect() == dialect)
        name.attachInterface<Reification>();
  });
}

} // namespace mlir::topt
