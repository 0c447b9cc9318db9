//===- CallSite.cpp - Reads, checks and replaces one call -----------------===//

#include "Import/Handlers/Lapack/CallSite.h"

#include "TensorOpt/Dialect/Ops.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::topt;

using llvm::formatv;

static std::string describe(TypeRange types) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::interleaveComma(types, stream);
  return "(" + text + ")";
}

LapackCallSite::LapackCallSite(Operation *op, RewriterBase &rewriter,
                               StringRef target)
    : ImplicitLocOpBuilder(op->getLoc(), rewriter), op(op), rewriter(rewriter),
      target(target) {}

LogicalResult LapackCallSite::fail(const Twine &message) {
  if (!std::exchange(faulty, true))
    mlir::emitError(op->getLoc())
        << "custom call '" << target << "' " << message;
  return failure();
}

LogicalResult LapackCallSite::inspect(size_t rank) {
  if (op->getNumOperands() == 0)
    return fail("has no operands");
  auto type = cast<RankedTensorType>(operand(0).getType());
  if (type.getShape().size() < rank)
    return fail(formatv(
        "needs a first operand of rank {0} or more, but has {1}", rank, type));
  batch = type.getShape().drop_back(rank);
  rows = type.getDimSize(batch.size());
  columns = type.getShape().back();
  element = type.getElementType();
  return success();
}

RankedTensorType LapackCallSite::tensor(ArrayRef<int64_t> sizes,
                                        Type elementType) const {
  SmallVector<int64_t> shape(batch);
  llvm::append_range(shape, sizes);
  return RankedTensorType::get(shape, elementType);
}

RankedTensorType LapackCallSite::integers(ArrayRef<int64_t> sizes) const {
  return tensor(sizes, IntegerType::get(getContext(), 32));
}

Type LapackCallSite::realElement() const {
  return isComplex() ? cast<ComplexType>(element).getElementType() : element;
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

bool LapackCallSite::takes(ArrayRef<Type> types) {
  if (!llvm::equal(op->getOperandTypes(), types))
    (void)fail("needs operands " + describe(types) + ", but has " +
               describe(op->getOperandTypes()));
  return !faulty;
}

Attribute LapackCallSite::findOption(StringRef name) const {
  for (StringRef holder : {"mhlo.backend_config", "backend_config"})
    if (auto options = op->getAttrOfType<DictionaryAttr>(holder))
      if (Attribute option = options.get(name))
        return option;
  return {};
}

int64_t LapackCallSite::number(StringRef name) {
  if (auto option = dyn_cast_if_present<IntegerAttr>(findOption(name)))
    return static_cast<int64_t>(option.getValue().getLimitedValue());
  (void)fail("needs the integer or boolean '" + name +
             "' in its backend configuration");
  return 0;
}

char LapackCallSite::letter(StringRef name, StringRef allowed) {
  int64_t code = number(name);
  if (llvm::is_contained(allowed, code))
    return static_cast<char>(code);
  (void)fail(formatv("needs '{0}' to be the code of a letter in \"{1}\", but "
                     "it is {2}",
                     name, allowed, code));
  return allowed.front();
}

bool LapackCallSite::flag(StringRef letterName, StringRef letters,
                          StringRef booleanName) {
  if (!isForCuda())
    return letter(letterName, letters) == letters.front();
  return number(booleanName) != 0;
}

Value LapackCallSite::splat(Type type, int64_t value) {
  auto tensorType = cast<RankedTensorType>(type);
  Attribute number = getIntegerAttr(tensorType.getElementType(), value);
  return ConstantOp::create(*this, DenseElementsAttr::get(tensorType, number));
}

SmallVector<Value> LapackCallSite::call(LapackRoutine routine, int64_t flags,
                                        ArrayRef<Type> results) {
  SmallVector<int64_t> parameters = getLapackParameters(
      routine, flags, batch.size(), op->getOperandTypes(), results);
  return CustomCallOp::create(*this, results, kLapackCallee, op->getOperands(),
                              parameters)
      .getResults();
}

LogicalResult LapackCallSite::replace(ArrayRef<Value> values) {
  if (values.size() != op->getNumResults())
    return fail(formatv("gives {0} results, but has {1}", values.size(),
                        op->getNumResults()));
  for (auto [i, result, value] : llvm::enumerate(op->getResults(), values)) {
    if (!value && !result.use_empty())
      return fail(formatv("leaves result {0} undefined, but it is used", i));
    if (value &&
        (failed(verifyCompatibleShape(value.getType(), result.getType())) ||
         getElementTypeOrSelf(value) != getElementTypeOrSelf(result)))
      return fail(formatv("gives {0} as result {1}, but has {2}",
                          value.getType(), i, result.getType()));
  }
  for (auto [result, value] : llvm::zip_equal(op->getResults(), values))
    if (value)
      rewriter.replaceAllUsesWith(result, value);
  rewriter.eraseOp(op);
  return success();
}
