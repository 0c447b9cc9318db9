//===- Bounds.cpp - The most that a ? can be ------------------------------===//

#include "Import/Open/Bounds.h"

#include "Import/Handlers/ForeignOp.h"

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
