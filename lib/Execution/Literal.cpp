//===- Literal.cpp - What the library does with the public Literal --------===//

#include "Execution/Literal.h"

#include "Runtime/Float16.h"
#include "Runtime/Memory.h"
#include "Support/Failure.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <random>

using namespace tensor_opt;

static_assert(std::endian::native == std::endian::little);

struct client::LiteralAllocator {
  static Literal adopt(Shape shape, Layout layout, void *memory) {
    return {std::move(shape), layout, memory};
  }
  static void *release(Literal &literal) {
    return std::exchange(literal.memory, nullptr);
  }
};

Literal::Literal(Literal &&other) noexcept
    : Literal(std::move(other.arrayShape), other.arrayLayout,
              std::exchange(other.memory, nullptr)) {}

Literal &Literal::operator=(Literal other) noexcept {
  arrayShape = std::move(other.arrayShape);
  arrayLayout = other.arrayLayout;
  std::swap(memory, other.memory);
  return *this;
}

Literal::~Literal() { runtime::release(memory); }

size_t Literal::size() const { return countElements(arrayShape); }
void *Literal::data() { return memory; }
const void *Literal::data() const { return memory; }
size_t Literal::byteSize() const { return size() * infoOf(*this).bytes; }

llvm::Expected<Literal> tensor_opt::allocateLiteral(Shape shape,
                                                    client::Layout layout) {
  std::optional<size_t> bytes = countBytes(shape);
  void *memory = bytes ? runtime::allocate(*bytes) : nullptr;
  if (!memory)
    return fail(Failure::Kind::OutOfMemory,
                "not enough memory for an array of {0}", shape.str());
  return client::LiteralAllocator::adopt(std::move(shape), layout, memory);
}

Literal tensor_opt::reuseMemory(Literal literal, Shape shape) {
  return client::LiteralAllocator::adopt(
      std::move(shape), client::Layout::RowMajor,
      client::LiteralAllocator::release(literal));
}

llvm::Expected<Literal> tensor_opt::makeRandomLiteral(Shape shape,
                                                      uint64_t seed) {
  const ElementInfo &type = infoOf(shape);
  llvm::Expected<Literal> result = allocateLiteral(std::move(shape));
  if (!result)
    return result;
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> real(-1, 1);
  for (size_t i = 0, count = result->size(); i < count; ++i) {
    if (type.isInexact())
      setNumber(*result, i, {real(engine), real(engine)});
    else
      setInteger(*result, i,
                 engine() % (type.kind == ElementKind::Bool ? 2 : 10));
  }
  return result;
}

uint64_t tensor_opt::getInteger(const Literal &literal, size_t index) {
  const ElementInfo &type = infoOf(literal);
  uint64_t value = 0;
  std::memcpy(&value,
              static_cast<const char *>(literal.data()) + index * type.bytes,
              type.bytes);
  if (type.kind == ElementKind::Signed)
    return llvm::SignExtend64(value, type.bits);
  return value & llvm::maxUIntN(type.bits);
}

void tensor_opt::setInteger(Literal &literal, size_t index, uint64_t value) {
  const ElementInfo &type = infoOf(literal);
  value &= llvm::maxUIntN(type.bits);
  std::memcpy(static_cast<char *>(literal.data()) + index * type.bytes, &value,
              type.bytes);
}

/// The bits of what `topt.convert` gives. APFloat may not be asked for a kind
/// of value that its type lacks.
static uint64_t roundToNarrowFloat(double value, const ElementInfo &type) {
  using llvm::APFloat;
  if (type.type == client::F8E8M0FNU) {
    if (!(value > 0 && value < 0x1.8p127))
      return 255;
    int exponent;
    double fraction = std::frexp(value, &exponent);
    return std::max(0, exponent + 126 + (fraction >= 0.75));
  }
  if (!APFloat::semanticsHasNaN(*type.semantics)) {
    double largest = APFloat::getLargest(*type.semantics).convertToDouble();
    value = std::isnan(value) ? -0.0 : std::clamp(value, -largest, largest);
  }
  APFloat rounded(value);
  bool losesInfo;
  rounded.convert(*type.semantics, APFloat::rmNearestTiesToEven, &losesInfo);
  return rounded.bitcastToAPInt().getZExtValue();
}

static runtime::Float16Format getFormat(const Literal &literal) {
  return infoOf(literal).isBFloat16() ? runtime::kBF16 : runtime::kF16;
}

static double getPart(const Literal &literal, size_t index) {
  switch (infoOf(literal).getPartBytes()) {
  case sizeof(double):
    return static_cast<const double *>(literal.data())[index];
  case sizeof(float):
    return static_cast<const float *>(literal.data())[index];
  case 1: {
    const ElementInfo &type = infoOf(literal);
    llvm::APInt bits(type.bits, getInteger(literal, index));
    llvm::APFloat value(*type.semantics, bits);
    // A NaN without a fraction would widen to an infinity.
    return value.isNaN() ? NAN : value.convertToDouble();
  }
  default:
    return getFormat(literal).widen(
        static_cast<const uint16_t *>(literal.data())[index]);
  }
}

static void setPart(Literal &literal, size_t index, double value) {
  switch (infoOf(literal).getPartBytes()) {
  case sizeof(double):
    static_cast<double *>(literal.data())[index] = value;
    break;
  case sizeof(float):
    static_cast<float *>(literal.data())[index] = float(value);
    break;
  case 1:
    setInteger(literal, index, roundToNarrowFloat(value, infoOf(literal)));
    break;
  default:
    static_cast<uint16_t *>(literal.data())[index] =
        getFormat(literal).narrow(value);
  }
}

std::complex<double> tensor_opt::getNumber(const Literal &literal,
                                           size_t index) {
  if (infoOf(literal).kind != ElementKind::Complex)
    return getPart(literal, index);
  return {getPart(literal, 2 * index), getPart(literal, 2 * index + 1)};
}

void tensor_opt::setNumber(Literal &literal, size_t index,
                           std::complex<double> value) {
  if (infoOf(literal).kind != ElementKind::Complex)
    return setPart(literal, index, value.real());
  setPart(literal, 2 * index, value.real());
  setPart(literal, 2 * index + 1, value.imag());
}

Dims tensor_opt::getStrides(const Shape &shape, client::Layout layout) {
  Dims strides(shape.sizes.size());
  size_t stride = infoOf(shape).bytes;
  for (size_t i = 0, rank = strides.size(); i < rank; ++i) {
    size_t d = layout == client::Layout::RowMajor ? rank - 1 - i : i;
    strides[d] = int64_t(std::exchange(stride, stride * shape.sizes[d]));
  }
  return strides;
}

void tensor_opt::packRows(const Shape &shape, const void *from,
                          llvm::ArrayRef<int64_t> strides, void *to) {
  // The inner dimensions that are dense already move as one piece.
  auto piece = int64_t(infoOf(shape).bytes);
  llvm::ArrayRef<int64_t> sizes = shape.sizes;
  while (!sizes.empty() &&
         (sizes.back() == 1 || strides[sizes.size() - 1] == piece))
    piece *= sizes.consume_back();

  Dims index(sizes.size());
  int64_t offset = 0;
  for (size_t done = 0, all = *countBytes(shape); done < all; done += piece) {
    std::memcpy(static_cast<char *>(to) + done,
                static_cast<const char *>(from) + offset, piece);
    for (size_t d = sizes.size(); d-- > 0; index[d] = 0) {
      offset += strides[d];
      if (++index[d] < sizes[d])
        break;
      offset -= sizes[d] * strides[d];
    }
  }
}
