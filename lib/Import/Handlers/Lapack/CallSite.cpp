//===- CallSite.cpp - The sizes and options of one call -------------------===//

#include "Import/Handlers/Lapack/CallSite.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::topt;

LapackCallSite::LapackCallSite(const ForeignOp &call, size_t rank)
    : ForeignOp(call), batch(shapeOf(operands[0]).drop_back(rank)),
      rows(shapeOf(operands[0])[batch.size()]),
      columns(shapeOf(operands[0]).back()), element(elementOf(operands[0])) {
  for (StringRef holder : {"backend_config", "mhlo.backend_config"})
    if (isa_and_present<DictionaryAttr>(find(holder)))
      unpack(holder, kOptions);
}

RankedTensorType LapackCallSite::tensor(ArrayRef<int64_t> sizes,
                                        Type elementType) const {
  SmallVector<int64_t> shape(batch);
  llvm::append_range(shape, sizes);
  return RankedTensorType::get(shape, elementType);
}

static int64_t getSize(TypeRange types, unsigned position, size_t dimension) {
  if (position >= types.size())
    return 0;
  ArrayRef<int64_t> shape = cast<ShapedType>(types[position]).getShape();
  return dimension < shape.size() ? shape[dimension] : 0;
}

int64_t LapackCallSite::operandSize(unsigned position, size_t dimension) const {
  return getSize(op->getOperandTypes(), position, batch.size() + dimension);
}

int64_t LapackCallSite::resultSize(unsigned position, size_t dimension) const {
  return getSize(op->getResultTypes(), position, batch.size() + dimension);
}

bool LapackCallSite::takes(ArrayRef<Type> wanted) {
  SmallVector<Type> given(op->getOperandTypes());
  return require(llvm::equal(given, wanted),
                 llvm::formatv("needs operands ({0}), but has ({1})",
                               llvm::iterator_range(wanted),
                               llvm::iterator_range(given)));
}

char LapackCallSite::letter(StringRef option, StringRef allowed) {
  int64_t code = number(option);
  require(llvm::is_contained(allowed, code),
          "needs '" + option + "' to be the code of a letter in \"" + allowed +
              "\", but it is " + Twine(code));
  return static_cast<char>(code);
}

bool LapackCallSite::isSet(StringRef letterName, StringRef letters,
                           StringRef booleanName) {
  if (!isForCuda())
    return letter(letterName, letters) == letters.front();
  return number(booleanName) != 0;
}

SmallVector<Value> LapackCallSite::call(LapackRoutine routine, int64_t flags,
                                        ArrayRef<Type> results) {
  SmallVector<int64_t> parameters = getLapackParameters(
      routine, flags, batch.size(), op->getOperandTypes(), results);
  return CustomCallOp::create(b, loc, results, kLapackCallee, operands,
                              parameters)
      .getResults();
}
