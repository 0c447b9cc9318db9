//===- Measuring.cpp - The sizes of tensors, as topt scalars --------------===//

#include "Dialect/Topt/Measuring.h"

namespace mlir::topt {

OpFoldResult measureSize(OpBuilder &builder, Location loc, Value tensor,
                         int64_t dimension) {
  // Keeps the time linear.
  constexpr int kMostSteps = 32;
  for (int step = 0; ShapedType::isDynamic(shapeOf(tensor)[dimension]);
       ++step) {
    std::optional<Dimension> origin;
    if (auto result = dyn_cast<OpResult>(tensor); result && step < kMostSteps) {
      if (Value given = getGivenSize(result, dimension))
        return given;
      origin = findSameSize(result, dimension);
    }
    if (!origin)
      return DimensionSizeOp::create(builder, loc, tensor, dimension)
          .getResult();
    std::tie(tensor, dimension) = *origin;
  }
  return builder.getI64IntegerAttr(shapeOf(tensor)[dimension]);
}

SmallVector<Value> measureOpenSizes(OpBuilder &builder, Location loc,
                                    Value tensor, RankedTensorType type) {
  SmallVector<Value> sizes;
  for (int64_t d : llvm::seq(type.getRank())) {
    if (!type.isDynamicDim(d))
      continue;
    OpFoldResult size = measureSize(builder, loc, tensor, d);
    if (auto known = dyn_cast<Attribute>(size))
      size = ConstantOp::create(
                 builder, loc,
                 DenseElementsAttr::get(scalarOf(builder.getI64Type()), known))
                 .getResult();
    sizes.push_back(cast<Value>(size));
  }
  return sizes;
}

Value castSizes(OpBuilder &builder, Location loc, Value tensor,
                RankedTensorType type) {
  if (tensor.getType() == type)
    return tensor;
  if (type.hasStaticShape())
    return ReshapeOp::create(builder, loc, type, tensor);
  return DynamicReshapeOp::create(builder, loc, type, tensor,
                                  measureOpenSizes(builder, loc, tensor, type));
}

} // namespace mlir::topt
