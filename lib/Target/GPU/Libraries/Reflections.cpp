//===- Reflections.cpp - Reflections for a whole batch at once ------------===//
//
// cuSOLVER has no batched form of ormqr or orgqr.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/LapackCall.h"
#include "Target/GPU/Libraries/Offload.h"

namespace mlir::topt {

Value Offloader::reflect(Value a, Value tau, Value c, int64_t flags) {
  bool isLeft = flags & LapackFlags::Left;
  bool isAdjoint = flags & LapackFlags::Transpose;
  int64_t batch = shapeOf(a)[0], length = shapeOf(a)[1],
          count = shapeOf(tau)[1];
  int64_t along = isLeft ? 1 : 2, across = 3 - along;
  Type index = b.getI32Type();
  auto constant = [&](int64_t value) {
    return splat(index, {}, double(value));
  };

  auto reflectOnce = [&](Value j, Value product) {
    Value zero = constant(0);
    Value column =
        reshapeTo(box(a, {zero, zero, j}, {batch, length, 1}), {batch, length});
    Value row = iota(index, sizesOf(column), 1);
    Value diagonal = broadcast(j, sizesOf(column));
    Value above =
        convert(compare(Comparison::EQ, row, diagonal), elementOf(column));
    Value v = select(compare(Comparison::GT, row, diagonal), column, above);
    Value factor = reshapeTo(box(tau, {zero, j, zero}, {batch, 1, 1}), {batch});

    GraphShape shape = sizesOf(product);
    auto spread = [&](Value vector) {
      return broadcast(vector, shape, {0, along});
    };
    Value sums =
        sum(apply<MulOp>(product, spread(isLeft ? conjugate(v) : v)), {along});
    sums = apply<MulOp>(sums, broadcast(isAdjoint ? conjugate(factor) : factor,
                                        sizesOf(sums), {0}));
    Value wide = broadcast(sums, shape, {0, across});
    return apply<SubOp>(product,
                        apply<MulOp>(wide, spread(isLeft ? v : conjugate(v))));
  };

  Values inits{constant(0), c};
  SmallVector<Type> types(ValueRange(inits).getTypes());
  auto loop = WhileOp::create(b, loc, types, inits);
  fill(loop.getCond(), types, [&](ValueRange carried) {
    return Values{compare(Comparison::LT, carried[0], constant(count))};
  });
  fill(loop.getBody(), types, [&](ValueRange carried) {
    Value step = carried[0];
    Value j =
        isLeft == isAdjoint ? step : apply<SubOp>(constant(count - 1), step);
    return Values{apply<AddOp>(step, constant(1)), reflectOnce(j, carried[1])};
  });
  return loop.getResult(1);
}

} // namespace mlir::topt
