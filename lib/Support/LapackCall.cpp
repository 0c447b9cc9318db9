//===- LapackCall.cpp - Describes a call of topt_lapack -------------------===//

#include "Support/LapackCall.h"

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::topt {

std::optional<Element> getLapackElement(Type element) {
  if (element.isSignlessInteger(32))
    return Element::I32;
  auto complex = dyn_cast<ComplexType>(element);
  Type real = complex ? complex.getElementType() : element;
  if (real.isF32())
    return complex ? Element::C64 : Element::F32;
  if (real.isF64())
    return complex ? Element::C128 : Element::F64;
  return std::nullopt;
}

SmallVector<int64_t> getLapackParameters(LapackRoutine routine, int64_t flags,
                                         size_t batchRank, TypeRange operands,
                                         TypeRange results) {
  ArrayRef<int64_t> batch =
      cast<ShapedType>(operands.front()).getShape().take_front(batchRank);
  SmallVector<int64_t> parameters{static_cast<int64_t>(routine), flags,
                                  ShapedType::getNumElements(batch)};
  for (TypeRange types : {operands, results}) {
    for (Type type : types) {
      auto tensor = cast<ShapedType>(type);
      ArrayRef<int64_t> sizes = tensor.getShape().drop_front(batchRank);
      parameters.push_back(static_cast<int64_t>(
          getLapackElement(tensor.getElementType()).value()));
      llvm::append_range(parameters, sizes);
      parameters.append(2 - sizes.size(), 1);
    }
  }
  return parameters;
}

} // namespace mlir::topt
