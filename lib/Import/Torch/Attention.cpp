//===- Attention.cpp - tm_tensor.attention, spelt out ---------------------===//
//
// In linalg, whose maps broadcast along a `?` too. It becomes topt, and is
// recognised as attention, once the sizes are known.
//
//===----------------------------------------------------------------------===//

#include "Import/Torch/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt::tm_tensor {

static Value emptyLike(ImplicitLocOpBuilder &b, Value like, Type element,
                       size_t droppedDimensions = 0) {
  auto sizes = tensor::getMixedSizes(b, b.getLoc(), like);
  sizes.pop_back_n(droppedDimensions);
  return tensor::EmptyOp::create(b, sizes, element);
}

/// A generic with a loop for each dimension of its first operand. One of a
/// lower rank lacks the last, which is a reduction if that is `init`.
static Value
overRows(ImplicitLocOpBuilder &b, ValueRange inputs, Value init,
         function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> compute) {
  int64_t rank = rankOf(inputs.front());
  SmallVector<AffineMap> maps;
  for (Value operand : llvm::concat<Value>(inputs, ValueRange(init)))
    maps.push_back(
        b.getMultiDimIdentityMap(rank).getSliceMap(0, rankOf(operand)));
  SmallVector iterators(rankOf(init), utils::IteratorType::parallel);
  iterators.resize(rank, utils::IteratorType::reduction);
  auto body = [&](OpBuilder &builder, Location loc, ValueRange elements) {
    ImplicitLocOpBuilder inner(loc, builder);
    linalg::YieldOp::create(inner, compute(inner, elements));
  };
  return linalg::GenericOp::create(b, init.getType(), inputs, init, maps,
                                   iterators, body)
      .getResult(0);
}

static Value getNumber(ImplicitLocOpBuilder &b, Type type, double value) {
  return arith::ConstantOp::create(b, b.getFloatAttr(type, value));
}

/// As in PyTorch, a query that may see no key gives zeros, not NaN.
static Value zeroBlindRows(ImplicitLocOpBuilder &b, Value result, Value mask) {
  Value never = arith::ConstantOp::create(b, b.getBoolAttr(false));
  Value sees =
      linalg::FillOp::create(b, never, emptyLike(b, mask, b.getI1Type(), 1))
          .getResult(0);
  sees = overRows(b, mask, sees, [](ImplicitLocOpBuilder &b, ValueRange read) {
    Value isSeen = read[0];
    if (Type type = isSeen.getType(); !type.isInteger(1))
      isSeen = arith::CmpFOp::create(b, arith::CmpFPredicate::UNE, isSeen,
                                     getNumber(b, type, -INFINITY));
    return arith::OrIOp::create(b, read[1], isSeen);
  });
  return overRows(b, {result, sees}, emptyLike(b, result, elementOf(result)),
                  [](ImplicitLocOpBuilder &b, ValueRange read) {
                    return arith::SelectOp::create(
                        b, read[1], read[0],
                        getNumber(b, read[0].getType(), 0));
                  });
}

SmallVector<Value> importAttention(TensorBuilder &t, const Source &source) {
  ValueRange ins = source.ins;
  Value out = source.outs.front(), mask = ins.size() == 4 ? ins[3] : nullptr;
  Type element = elementOf(out);
  int64_t rank = rankOf(out);
  auto fits = [&](Value operand) {
    return rankOf(operand) == rank &&
           (elementOf(operand) == element ||
            (operand == mask && elementOf(mask).isInteger(1)));
  };
  if (rank < 2 || !isa<FloatType>(element) || !llvm::all_of(ins, fits) ||
      ShapedType::isDynamic(shapeOf(ins[0]).back())) {
    source.refuse() << "needs matrices of one rank and one float type, with a "
                       "known number of features";
    return {};
  }

  ImplicitLocOpBuilder b(t.loc, t.b);
  Integers batch = sequence(0, rank - 2), last{rank - 1}, rows{rank - 2};
  Integers shape(shapeOf(ins[0]));
  double scale = 1 / std::sqrt(double(shape.back()));
  shape.back() = shapeOf(ins[1])[rank - 2];
  Value scores = DotGeneralOp::create(b, typeOf(out).clone(shape), ins[0],
                                      ins[1], batch, batch, last, last);
  SmallVector<Value> inputs{scores};
  llvm::append_range(inputs, ins.drop_front(3));
  Value empty = emptyLike(b, scores, element);
  auto adjust = [&](ImplicitLocOpBuilder &b, ValueRange read) -> Value {
    Value score =
        arith::MulFOp::create(b, read[0], getNumber(b, element, scale));
    if (!mask)
      return score;
    if (elementOf(mask) == element)
      return arith::AddFOp::create(b, score, read[1]);
    return arith::SelectOp::create(b, read[1], score,
                                   getNumber(b, element, -INFINITY));
  };
  scores = overRows(b, inputs, empty, adjust);
  Value weights =
      linalg::SoftmaxOp::create(b, scores.getType(), scores, empty, rank - 1)
          ->getResult(0);
  Value result = DotGeneralOp::create(b, out.getType(), weights, ins[2], batch,
                                      batch, last, rows);
  return {mask ? zeroBlindRows(b, result, mask) : result};
}

} // namespace mlir::topt::tm_tensor
