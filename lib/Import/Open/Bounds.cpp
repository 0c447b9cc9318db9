//===- Bounds.cpp - The most that a ? can be ------------------------------===//

#include "Import/Open/Bounds.h"

#include "Import/Handlers/ForeignOp.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

SmallVector<int64_t> topt::getSizeBounds(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.getEncoding())
    return {};
  std::string text = getText(tensor.getEncoding());
  if (!StringRef(text).contains("bounds"))
    return {};
  SmallVector<int64_t> bounds;
  for (StringRef entry :
       llvm::split(StringRef(text).split("bounds").second, ','))
    if (entry.trim(" <>[]=").getAsInteger(10, bounds.emplace_back()))
      bounds.back() = ShapedType::kDynamic;
  bounds.resize(tensor.getRank(), ShapedType::kDynamic);
  return bounds;
}

Type topt::withoutSizeBounds(Type type) {
  if (getSizeBounds(type).empty())
    return type;
  return RankedTensorType::get(cast<ShapedType>(type).getShape(),
                               getElementTypeOrSelf(type));
}

void topt::dropSizeBounds(Operation *root) {
  auto drop = [](ValueRange values) {
    for (Value value : values)
      value.setType(withoutSizeBounds(value.getType()));
  };
  root->walk([&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op))
      function.setFunctionType(function.getFunctionType().clone(
          llvm::map_to_vector(function.getArgumentTypes(), withoutSizeBounds),
          llvm::map_to_vector(function.getResultTypes(), withoutSizeBounds)));
    drop(op->getResults());
    for (Region &region : op->getRegions())
      drop(region.getArguments());
  });
}
