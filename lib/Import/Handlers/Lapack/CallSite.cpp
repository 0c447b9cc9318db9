//===- CallSite.cpp - The sizes and options of one call -------------------===//

#include "Import/Handlers/Lapack/CallSite.h"

#include "Dialect/Topt/Checker.h"
#include "Import/Open/OpenSizes.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::topt;

LapackCallSite::LapackCallSite(const ForeignOp &call, size_t rank)
    : ForeignOp(call), batch(sizesOf(operands[0])),
      rows(batch[batch.size() - rank]), columns(batch.back()),
      element(elementOf(operands[0])) {
  batch.pop_back_n(rank);
  for (StringRef holder : {"backend_config", "mhlo.backend_config"})
    if (isa_and_present<DictionaryAttr>(find(holder)))
      unpack(holder, kOptions);
}

LapackBuffer LapackCallSite::tensor(const GraphShape &sizes,
                                    Type elementType) const {
  GraphShape shape = batch;
  shape.append(sizes);
  return {shape, elementType};
}

GraphSize LapackCallSite::operandSize(unsigned position, size_t dimension) {
  dimension += batch.size();
  bool exists = position < operands.size() &&
                dimension < shapeOf(operands[position]).size();
  return exists ? sizeOf(operands[position], dimension) : 0;
}

GraphSize LapackCallSite::resultSize(unsigned position, size_t dimension) {
  dimension += batch.size();
  GraphShape shape =
      position < types.size() ? getResultShape(position) : GraphShape();
  return dimension < shape.size() ? shape[dimension] : 0;
}

bool LapackCallSite::takes(ArrayRef<LapackBuffer> buffers) {
  SmallVector<Type> given(op->getOperandTypes()), wanted;
  for (const LapackBuffer &buffer : buffers)
    wanted.push_back(buffer.getType());
  if (!require(areCompatible(given, wanted),
               llvm::formatv("needs operands ({0}), but has ({1})",
                             llvm::iterator_range(wanted),
                             llvm::iterator_range(given))))
    return false;
  for (auto [i, operand, buffer] : llvm::enumerate(operands, buffers))
    for (auto [d, size] : llvm::enumerate(buffer.shape))
      // The batch and the rows were read from the first.
      if (i > 0 || d > batch.size())
        requireLater(sizeOf(operand, d), Comparison::EQ, size,
                     "needs dimension " + Twine(d) + " of operand " + Twine(i) +
                         " to have size {1}, but it has {0}");
  return true;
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
                                        ArrayRef<LapackBuffer> results) {
  SmallVector<Type> resultTypes;
  SmallVector<Value> inputs = operands;
  for (const LapackBuffer &result : results) {
    resultTypes.push_back(result.getType());
    inputs.append(result.shape.getOpen());
  }
  bool isOpen = inputs.size() > operands.size() ||
                countUnknownSizes(op->getOperandTypes()) > 0;
  Integers parameters =
      isOpen ? Integers{static_cast<int64_t>(routine), flags, std::ssize(batch)}
             : getLapackParameters(routine, flags, batch.size(),
                                   op->getOperandTypes(), resultTypes);
  return CustomCallOp::create(b, loc, resultTypes,
                              isOpen ? kOpenLapackCallee : kLapackCallee,
                              inputs, parameters)
      .getResults();
}
