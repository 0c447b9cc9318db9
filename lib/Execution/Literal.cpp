//===- Literal.cpp - An array in this process's memory --------------------===//

#include "Execution/Literal.h"

#include "Runtime/Float16.h"
#include "Support/Failure.h"

#include "llvm/Support/MathExtras.h"

#include <bit>
#include <random>

using namespace tensor_opt;

static_assert(std::endian::native == std::endian::little);

llvm::Expected<Literal> Literal::allocate(Shape shape) {
  std::optional<size_t> bytes = shape.getByteCount();
  runtime::Buffer buffer(bytes ? runtime::allocate(*bytes) : nullptr);
  if (!buffer)
    return fail(Failure::Kind::OutOfMemory,
                "not enough memory for an array of {0}", shape.str());
  return Literal(std::move(shape), std::move(buffer));
}

llvm::Expected<Literal> Literal::random(Shape shape, uint64_t seed) {
  llvm::Expected<Literal> result = allocate(std::move(shape));
  if (!result)
    return result;
  const ElementType &type = result->getElementType();
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> real(-1, 1);
  for (size_t i = 0, count = result->size(); i < count; ++i) {
    if (type.isInexact())
      result->setNumber(i, {real(engine), real(engine)});
    else
      result->setInteger(i,
                         engine() % (type.kind == ElementKind::Bool ? 2 : 10));
  }
  return result;
}

uint64_t Literal::getInteger(size_t index) const {
  const ElementType &type = getElementType();
  uint64_t value = 0;
  std::memcpy(&value, data() + index * type.bytes, type.bytes);
  if (type.kind == ElementKind::Signed)
    return llvm::SignExtend64(value, 8 * type.bytes);
  return value;
}

void Literal::setInteger(size_t index, uint64_t value) {
  size_t bytes = getElementType().bytes;
  std::memcpy(data() + index * bytes, &value, bytes);
}

static runtime::Float16Format getFormat(const ElementType &type) {
  return type.isBFloat16() ? runtime::kBF16 : runtime::kF16;
}

double Literal::getPart(size_t index) const {
  switch (getElementType().getPartBytes()) {
  case sizeof(double):
    return static_cast<double *>(buffer.get())[index];
  case sizeof(float):
    return static_cast<float *>(buffer.get())[index];
  default:
    return getFormat(getElementType())
        .widen(static_cast<uint16_t *>(buffer.get())[index]);
  }
}

void Literal::setPart(size_t index, double value) {
  switch (getElementType().getPartBytes()) {
  case sizeof(double):
    static_cast<double *>(buffer.get())[index] = value;
    break;
  case sizeof(float):
    static_cast<float *>(buffer.get())[index] = float(value);
    break;
  default:
    static_cast<uint16_t *>(buffer.get())[index] =
        getFormat(getElementType()).narrow(value);
  }
}

std::complex<double> Literal::getNumber(size_t index) const {
  if (getElementType().kind != ElementKind::Complex)
    return getPart(index);
  return {getPart(2 * index), getPart(2 * index + 1)};
}

void Literal::setNumber(size_t index, std::complex<double> value) {
  if (getElementType().kind != ElementKind::Complex)
    return setPart(index, value.real());
  setPart(2 * index, value.real());
  setPart(2 * index + 1, value.imag());
}
