//===- Storage.cpp - How the elements of a tensor lie in memory -----------===//

#include "Kernels/Buffers/Storage.h"

#include "Support/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::topt {

MemRefType getBufferType(const Size &count, Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return getMemRefType(count * 2, complex.getElementType());
  if (element.isInteger(1))
    element = IntegerType::get(element.getContext(), 8);
  return getMemRefType(count, element);
}

MemRefType getBufferType(Type shaped) {
  auto type = cast<ShapedType>(shaped);
  return getBufferType(countElements(type), type.getElementType());
}

Size countBytes(Type shaped) {
  return countElements(shaped) * getElementBytes(shaped);
}

Value emitScratch(Emitter &e, MemRefType buffer) {
  return memref::AllocaOp::create(e, buffer,
                                  emitOpenSizes(e, e.getLoc(), buffer));
}

Scalar loadElement(Value buffer, Scalar position, Type element) {
  Emitter &e = position.emitter();
  if (isa<ComplexType>(element)) {
    Scalar first = position * 2;
    Scalar real = e.read(buffer, first);
    return e.emit<complex::CreateOp>(element, real, e.read(buffer, first + 1));
  }
  Scalar stored = e.read(buffer, position);
  return element.isInteger(1) ? ne(stored, 0) : stored;
}

void storeElement(Value buffer, Scalar position, Scalar value) {
  Emitter &e = position.emitter();
  if (isa<ComplexType>(value.getType())) {
    Scalar first = position * 2;
    Scalar real = e.emit<complex::ReOp>(value);
    Scalar imaginary = e.emit<complex::ImOp>(value);
    e.write(buffer, first, real);
    e.write(buffer, first + 1, imaginary);
    return;
  }
  if (value.getType().isInteger(1))
    value = e.emit<arith::ExtUIOp>(e.getI8Type(), value);
  e.write(buffer, position, value);
}

DenseElementsAttr getBufferContents(DenseElementsAttr elements) {
  MemRefType buffer = getBufferType(elements.getType());
  auto type = RankedTensorType::get(buffer.getShape(), buffer.getElementType());
  if (elements.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, ArrayRef(SmallVector<int8_t>(elements.getValues<bool>())));
  if (!isa<ComplexType>(elements.getElementType()))
    return elements.reshape(type);
  std::vector<char> parts = elements.getRawData();
  while (std::ssize(parts) < getByteSize(buffer))
    llvm::append_range(parts, elements.getRawData());
  return DenseElementsAttr::getFromRawBuffer(type, parts);
}

Scalar getConstantElement(Emitter &e, DenseElementsAttr elements,
                          int64_t position) {
  Attribute element = elements.getValues<Attribute>()[position];
  auto materialize = [&](Attribute value) {
    return e.wrap(arith::ConstantOp::create(e, cast<TypedAttr>(value)));
  };
  auto parts = dyn_cast<ArrayAttr>(element);
  if (!parts)
    return materialize(element);
  Scalar real = materialize(parts[0]), imaginary = materialize(parts[1]);
  return e.wrap(
      complex::CreateOp::create(e, elements.getElementType(), real, imaginary));
}

} // namespace mlir::topt
