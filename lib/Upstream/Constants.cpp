//===- Constants.cpp - Upstream's kinds of constant -----------------------===//

#include "Dialect/Topt/Checker.h"
#include "Support/Types.h"
#include "Upstream/Steps.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::topt;

/// Null, after an error, if the elements cannot be had.
static DenseElementsAttr toDense(arith::ConstantOp op, ElementsAttr elements) {
  ShapedType type = elements.getShapedType();
  if (auto sparse = dyn_cast<SparseElementsAttr>(elements)) {
    constexpr int64_t kMostElements = 1 << 24;
    if (type.getNumElements() <= kMostElements)
      return DenseElementsAttr::get(
          type, llvm::to_vector(sparse.getValues<Attribute>()));
    op.emitOpError("may have at most ")
        << kMostElements << " elements if it is sparse, but is " << type;
    return {};
  }
  auto resource = dyn_cast<DenseResourceElementsAttr>(elements);
  if (!resource) {
    op.emitOpError("must be dense, sparse or a dense_resource");
    return {};
  }
  ArrayRef<char> bytes = resource.getData();
  int64_t needed = type.getNumElements() * getElementBytes(type);
  if (std::ssize(bytes) != needed) {
    op.emitOpError("needs ")
        << needed << " bytes, but the resource '"
        << resource.getRawHandle().getKey() << "' has " << bytes.size();
    return {};
  }
  return type.getElementType().isInteger(1)
             ? DenseElementsAttr::get(type, ArrayRef(SmallVector<bool>(bytes)))
             : DenseElementsAttr::getFromRawBuffer(type, bytes);
}

LogicalResult upstream::makeConstantsDense(func::FuncOp function) {
  WalkResult result = function.walk([](arith::ConstantOp op) -> WalkResult {
    auto type = dyn_cast<RankedTensorType>(op.getType());
    // Any other type is refused later.
    if (!type || isa<DenseElementsAttr>(op.getValue()) ||
        !isBounded(type.getShape()) ||
        !(type.getElementType().isIndex() || isTensorOf(type, AnyKind)))
      return success();
    DenseElementsAttr dense = toDense(op, cast<ElementsAttr>(op.getValue()));
    if (dense)
      op.setValueAttr(dense);
    return success(bool(dense));
  });
  return failure(result.wasInterrupted());
}

TypedAttr upstream::getUniformConstant(Value tensor) {
  while (isa_and_present<BroadcastOp, ReshapeOp>(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat)))
    return dyn_cast<TypedAttr>(splat.getSplatValue<Attribute>());
  TypedAttr element;
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>();
      fill && fill.value().getType() == getElementTypeOrSelf(tensor))
    matchPattern(fill.value(), m_Constant(&element));
  return isa_and_present<IntegerAttr, FloatAttr>(element) ? element : nullptr;
}
