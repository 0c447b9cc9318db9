//===- Literal.cpp - Statuses, shapes and arrays --------------------------===//

#include "Client/Internals.h"
#include "Formats/Compare.h"
#include "Formats/Npy.h"
#include "Formats/OutputFile.h"
#include "Formats/Text.h"
#include "Support/Failure.h"

#include "llvm/Support/MemoryBuffer.h"

#include <numbers>
#include <ostream>
#include <random>

namespace tensor_opt::client {

void Status::check() const {
  if (!ok())
    throw Error(*this);
}

Error::Error(Status status)
    : runtime_error(status.message()), cause(std::move(status)) {}
Error::~Error() = default;

Status toStatus(llvm::Error error, Status::Code otherwise) {
  if (!error)
    return {};
  if (!error.isA<Failure>())
    return {otherwise, llvm::toString(std::move(error))};
  Failure failure = Failure::from(std::move(error));
  switch (failure.kind) {
  case Failure::Kind::Program:
    return {Status::Code::InvalidProgram, failure.text};
  case Failure::Kind::ArgumentType:
  case Failure::Kind::ArgumentShape:
    return {Status::Code::InvalidArgument, failure.text};
  case Failure::Kind::OutOfMemory:
    return {Status::Code::OutOfMemory, failure.text};
  default:
    return {Status::Code::ExecutionFailed, failure.text};
  }
}

std::string formatDims(const Dims &dims) {
  return llvm::formatv("[{0}]", llvm::make_range(dims.begin(), dims.end()));
}

Status checkShape(const Shape &shape) {
  if (shape.elementType > C128)
    return toStatus(fail("{0} is not an element type", +shape.elementType));
  if (llvm::any_of(shape.sizes, [](int64_t n) { return n < Shape::kDynamic; }))
    return toStatus(fail("sizes must not be negative, but are {0}",
                         formatDims(shape.sizes)));
  return {};
}

std::string Shape::str() const {
  return elementType > C128 ? "invalid" : toInternal(*this).str();
}

template <typename... Args>
static void require(bool condition, const char *format, const Args &...args) {
  if (!condition)
    toStatus(fail(format, args...)).check();
}

static tensor_opt::Literal allocate(const Shape &shape) {
  checkShape(shape).check();
  tensor_opt::Shape internal = toInternal(shape);
  require(internal.isStatic(), "a literal needs known sizes, but has {0}",
          internal.str());
  return orThrow(tensor_opt::Literal::allocate(std::move(internal)));
}

Literal Internals::toLiteral(tensor_opt::Literal rowMajor) {
  Shape shape = toPublic(rowMajor.getShape());
  return {std::move(shape), Layout::RowMajor,
          std::make_unique<Literal::Storage>(std::move(rowMajor))};
}

Literal::Literal(Shape shape, Layout layout, std::unique_ptr<Storage> storage)
    : arrayShape(std::move(shape)), arrayLayout(layout),
      storage(std::move(storage)) {}

Literal::Literal(Shape shape, Layout layout)
    : arrayShape(std::move(shape)), arrayLayout(layout),
      storage(std::make_unique<Storage>(allocate(arrayShape))) {
  std::memset(data(), 0, byteSize());
}

Literal::Literal(const Literal &other)
    : Literal(other.arrayShape, other.arrayLayout,
              std::make_unique<Storage>(allocate(other.arrayShape))) {
  std::memcpy(data(), other.data(), byteSize());
}

Literal::Literal(Literal &&other) noexcept = default;
Literal::~Literal() = default;

Literal &Literal::operator=(Literal other) noexcept {
  arrayShape = std::move(other.arrayShape);
  arrayLayout = other.arrayLayout;
  storage = std::move(other.storage);
  return *this;
}

size_t Literal::size() const { return storage->array.size(); }
void *Literal::data() { return storage->array.data(); }
const void *Literal::data() const { return storage->array.data(); }
size_t Literal::byteSize() const { return storage->array.getBytes().size(); }

void Literal::checkNotRagged(bool ragged) {
  require(!ragged, "the rows of a nested list must all have one shape");
}

void Literal::checkCount(size_t count) const {
  if (count != size())
    require(false, "a literal of {0} needs {1}, but received {2}",
            arrayShape.str(), countOf(size(), "element"), count);
}

void Literal::checkType(ElementType type) const {
  if (type != arrayShape.elementType)
    require(false, "a literal of {0} has no elements of {1}; convert it first",
            arrayShape.str(), Shape{type}.str());
}

size_t Literal::locate(ElementType type, const Dims &index) const {
  checkType(type);
  const Dims &sizes = arrayShape.sizes;
  auto isBelow = [](int64_t i, int64_t size) { return 0 <= i && i < size; };
  if (!std::ranges::equal(index, sizes, isBelow))
    require(false, "{0} is not an index into a literal of {1}",
            formatDims(index), arrayShape.str());
  size_t offset = 0;
  for (size_t i = 0, rank = sizes.size(); i < rank; ++i) {
    size_t d = arrayLayout == Layout::RowMajor ? i : rank - 1 - i;
    offset = offset * sizes[d] + index[d];
  }
  return offset;
}

Literal Literal::iota(Shape shape) {
  tensor_opt::Literal array = allocate(shape);
  require(shape.elementType != PRED, "iota needs numbers, but has {0}",
          shape.str());
  for (size_t i : llvm::seq(array.size())) {
    if (array.getElementType().isInexact())
      array.setNumber(i, double(i));
    else
      array.setInteger(i, i);
  }
  return Internals::toLiteral(std::move(array));
}

Literal Literal::normal(Shape shape, uint64_t seed, double mean,
                        double deviation) {
  tensor_opt::Literal array = allocate(shape);
  require(array.getElementType().isInexact(),
          "normal values need a float or complex type, but have {0}",
          shape.str());
  // Box and Muller's method, since std::normal_distribution differs between
  // standard libraries.
  std::mt19937_64 engine(seed);
  auto uniform = [&] { return std::ldexp(double(engine() >> 11) + 1, -53); };
  for (size_t i : llvm::seq(array.size())) {
    double radius = std::sqrt(-2 * std::log(uniform()));
    double angle = 2 * std::numbers::pi * uniform();
    array.setNumber(i, mean + deviation * std::polar(radius, angle));
  }
  return Internals::toLiteral(std::move(array));
}

Literal Literal::relayout(Layout layout) const {
  if (layout == arrayLayout)
    return *this;
  Literal result(arrayShape, layout,
                 std::make_unique<Storage>(allocate(arrayShape)));

  // Walks the result in order. Its fastest dimension is the source's slowest.
  Dims sizes = arrayShape.sizes;
  if (layout == Layout::RowMajor)
    std::ranges::reverse(sizes);
  size_t bytes = storage->array.getElementType().bytes;
  std::vector<size_t> strides(sizes.size(), bytes);
  for (size_t d = sizes.size(); d-- > 1;)
    strides[d - 1] = strides[d] * sizes[d];

  Dims index(sizes.size());
  const char *from = storage->array.data();
  char *to = result.storage->array.data();
  for (size_t i = 0, count = size(); i < count; ++i, to += bytes) {
    std::memcpy(to, from, bytes);
    for (size_t d = 0; d < sizes.size(); ++d) {
      if (++index[d] < sizes[d]) {
        from += strides[d];
        break;
      }
      from -= (sizes[d] - 1) * strides[d];
      index[d] = 0;
    }
  }
  return result;
}

static uint64_t saturate(double value, const tensor_opt::ElementType &type) {
  llvm::APSInt result(8 * type.bytes, type.kind != ElementKind::Signed);
  bool isExact;
  llvm::APFloat(value).convertToInteger(result, llvm::APFloat::rmTowardZero,
                                        &isExact);
  return result.getZExtValue();
}

Literal Literal::convert(ElementType type) const {
  Literal result({type, arrayShape.sizes}, arrayLayout);
  const tensor_opt::Literal &from = storage->array;
  tensor_opt::Literal &to = result.storage->array;
  const tensor_opt::ElementType &source = from.getElementType();
  for (size_t i : llvm::seq(size())) {
    uint64_t integer = source.isInexact() ? 0 : from.getInteger(i);
    std::complex<double> number = source.isInexact() ? from.getNumber(i)
                                  : source.kind == ElementKind::Signed
                                      ? double(int64_t(integer))
                                      : double(integer);
    if (to.getElementType().isInexact())
      to.setNumber(i, number);
    else if (type == PRED)
      to.setInteger(i, number != 0.0);
    else if (source.isInexact())
      to.setInteger(i, saturate(number.real(), to.getElementType()));
    else
      to.setInteger(i, integer);
  }
  return result;
}

std::string Literal::str(size_t maxElements) const {
  std::string text;
  llvm::raw_string_ostream os(text);
  printLiteral(RowMajor(*this).get(), os, maxElements);
  return text;
}

std::ostream &operator<<(std::ostream &os, const Literal &literal) {
  return os << literal.str();
}

StatusOr<Literal> Literal::readNpy(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return toStatus(
        fail("cannot read {0}: {1}", path, file.getError().message()));
  auto arrays = readArrays((*file)->getBuffer());
  if (!arrays)
    return toStatus(about(path, arrays.takeError()));
  if (arrays->size() != 1)
    return toStatus(
        fail("{0} must hold one array, but holds {1}", path, arrays->size()));
  return Internals::toLiteral(std::move(arrays->front().value));
}

Status Literal::writeNpy(const std::string &path) const {
  auto file = OutputFile::open(path);
  if (!file)
    return toStatus(file.takeError());
  tensor_opt::writeNpy(RowMajor(*this).get(), (*file)->getStream());
  return toStatus((*file)->commit());
}

Status compare(const Literal &actual, const Literal &expected,
               std::optional<ErrorSpec> error) {
  constexpr size_t kWorstShown = 5;
  Tolerance tolerance{.signedZeros = true};
  if (error)
    tolerance = {error->absolute, error->relative};
  return toStatus(tensor_opt::compare(RowMajor(actual).get(),
                                      RowMajor(expected).get(), tolerance,
                                      kWorstShown));
}

} // namespace tensor_opt::client
