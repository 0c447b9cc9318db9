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
  if (!isElementType(shape.elementType))
    return toStatus(fail("{0} is not an element type", +shape.elementType));
  if (llvm::any_of(shape.sizes, [](int64_t n) { return n < Shape::kDynamic; }))
    return toStatus(fail("sizes must not be negative, but are {0}",
                         formatDims(shape.sizes)));
  return {};
}

template <typename... Args>
static void require(bool condition, const char *format, const Args &...args) {
  if (!condition)
    toStatus(fail(format, args...)).check();
}

static Literal allocate(Shape shape, Layout layout = Layout::RowMajor) {
  checkShape(shape).check();
  if (!isStatic(shape))
    require(false, "a literal needs known sizes, but has {0}", shape.str());
  return orThrow(allocateLiteral(std::move(shape), layout));
}

Literal::Literal(Shape shape, Layout layout)
    : Literal(allocate(std::move(shape), layout)) {
  std::memset(data(), 0, byteSize());
}

Literal::Literal(const Literal &other)
    : Literal(allocate(other.arrayShape, other.arrayLayout)) {
  std::memcpy(data(), other.data(), byteSize());
}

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
  Literal array = allocate(shape);
  require(shape.elementType != PRED, "iota needs numbers, but has {0}",
          shape.str());
  for (size_t i : llvm::seq(array.size())) {
    if (infoOf(array).isInexact())
      setNumber(array, i, double(i));
    else
      setInteger(array, i, i);
  }
  return array;
}

Literal Literal::normal(Shape shape, uint64_t seed, double mean,
                        double deviation) {
  Literal array = allocate(shape);
  require(infoOf(array).isInexact(),
          "normal values need a float or complex type, but have {0}",
          shape.str());
  // Box and Muller's method, since std::normal_distribution differs between
  // standard libraries.
  std::mt19937_64 engine(seed);
  auto uniform = [&] { return std::ldexp(double(engine() >> 11) + 1, -53); };
  for (size_t i : llvm::seq(array.size())) {
    double radius = std::sqrt(-2 * std::log(uniform()));
    double angle = 2 * std::numbers::pi * uniform();
    setNumber(array, i, mean + deviation * std::polar(radius, angle));
  }
  return array;
}

Literal Literal::relayout(Layout layout) const {
  if (layout == arrayLayout)
    return *this;
  // Column-major order is the row-major order of the transpose.
  Shape walked = arrayShape;
  Dims strides = getStrides(arrayShape, arrayLayout);
  if (layout == Layout::ColumnMajor) {
    std::ranges::reverse(walked.sizes);
    std::ranges::reverse(strides);
  }
  Literal result = allocate(arrayShape, layout);
  packRows(walked, data(), strides, result.data());
  return result;
}

static uint64_t saturate(double value, const ElementInfo &type) {
  llvm::APSInt result(type.bits, type.kind != ElementKind::Signed);
  bool isExact;
  llvm::APFloat(value).convertToInteger(result, llvm::APFloat::rmTowardZero,
                                        &isExact);
  return result.getZExtValue();
}

Literal Literal::convert(ElementType type) const {
  const Literal &from = *this;
  Literal to = allocate({type, arrayShape.sizes}, arrayLayout);
  const ElementInfo &source = infoOf(from);
  for (size_t i : llvm::seq(size())) {
    uint64_t integer = source.isInexact() ? 0 : getInteger(from, i);
    std::complex<double> number = source.isInexact() ? getNumber(from, i)
                                  : source.kind == ElementKind::Signed
                                      ? double(int64_t(integer))
                                      : double(integer);
    if (infoOf(to).isInexact())
      setNumber(to, i, number);
    else if (type == PRED)
      setInteger(to, i, number != 0.0);
    else if (source.isInexact())
      setInteger(to, i, saturate(number.real(), infoOf(to)));
    else
      setInteger(to, i, integer);
  }
  return to;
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
  return std::move(arrays->front().value);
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
  return toStatus(checkClose(RowMajor(actual).get(), RowMajor(expected).get(),
                             tolerance, kWorstShown));
}

} // namespace tensor_opt::client
