//===- Text.cpp - Arrays as people type and read them ---------------------===//

#include "Formats/Text.h"

#include "Support/Failure.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>

using namespace tensor_opt;
using llvm::APFloat;
using llvm::StringRef;

static llvm::Expected<Shape> parseShape(StringRef text) {
  StringRef rest = text.trim();
  if (rest.consume_front("tensor<"))
    rest.consume_back(">");
  Shape shape;
  while (!rest.empty() && llvm::isDigit(rest.front()))
    if (rest.consumeInteger(10, shape.sizes.emplace_back()) ||
        !rest.consume_front("x"))
      return fail("'{0}' is not a shape such as 2x3xf32", text);
  std::optional<ElementType> element = parseElementType(rest);
  if (!element)
    return fail(
        "'{0}' is not a shape such as 2x3xf32; the element types are "
        "{1}",
        text,
        llvm::join(llvm::map_range(ElementInfo::all(),
                                   [](auto &type) { return type.name; }),
                   ", "));
  shape.elementType = *element;
  return shape;
}

/// Whether `type` has values of the kind of `value`: some narrow floats lack
/// NaN, infinities, a sign or zero.
static bool hasKindOf(double value, const ElementInfo &type) {
  const llvm::fltSemantics &semantics = *type.semantics;
  if (std::isnan(value))
    return APFloat::semanticsHasNaN(semantics);
  return (!std::isinf(value) || APFloat::semanticsHasInf(semantics)) &&
         (value > 0 || APFloat::semanticsHasZero(semantics));
}

/// Rounded once. None if it is no number, or too large a one.
static std::optional<double> parseRounded(StringRef word,
                                          const llvm::fltSemantics &semantics) {
  double sign = word.starts_with("-") ? -1 : 1;
  StringRef magnitude = word.drop_front(sign < 0 || word.starts_with("+"));
  if (magnitude.equals_insensitive("nan"))
    return std::copysign(NAN, sign);
  if (magnitude.equals_insensitive("inf") ||
      magnitude.equals_insensitive("infinity"))
    return sign * INFINITY;

  APFloat value(semantics);
  auto status = llvm::expectedToOptional(
      value.convertFromString(word, APFloat::rmNearestTiesToEven));
  if (!status || !value.isFinite() || !llvm::isDigit(word.rtrim('.').back()))
    return std::nullopt;
  return value.convertToDouble();
}

static std::optional<double> parseReal(StringRef word,
                                       const ElementInfo &type) {
  if (!type.isNarrow())
    return parseRounded(word, *type.semantics);
  std::optional<double> value = parseRounded(word, APFloat::IEEEdouble());
  if (!value || !hasKindOf(*value, type))
    return std::nullopt;
  if (!std::isfinite(*value))
    return value;
  // Some types would saturate, which would hide a mistake.
  double largest = APFloat::getLargest(*type.semantics).convertToDouble();
  return std::abs(*value) <= largest ? value : std::nullopt;
}

/// As Python writes them: 1, 2j, or 1-2e-3j.
static std::optional<std::complex<double>>
parseComplex(StringRef word, const ElementInfo &type) {
  if (!word.consume_back("j"))
    return parseReal(word, type);
  size_t split = word.find_last_of("+-");
  if (split != StringRef::npos && split > 0 &&
      llvm::toLower(word[split - 1]) == 'e')
    split = word.find_last_of("+-", split - 1);
  if (split == StringRef::npos)
    split = 0;
  std::optional<double> real =
      split ? parseReal(word.take_front(split), type) : 0;
  std::optional<double> imaginary = parseReal(word.drop_front(split), type);
  if (!real || !imaginary)
    return std::nullopt;
  return std::complex(*real, *imaginary);
}

static std::optional<uint64_t> parseInteger(StringRef word,
                                            const ElementInfo &type) {
  if (type.kind == ElementKind::Bool) {
    if (word == "0" || word.equals_insensitive("false"))
      return 0;
    if (word == "1" || word.equals_insensitive("true"))
      return 1;
    return std::nullopt;
  }
  bool negative = word.consume_front("-");
  if (!negative)
    word.consume_front("+");
  unsigned radix = word.consume_front_insensitive("0x") ? 16 : 10;
  unsigned bits = type.bits;
  uint64_t limit = type.kind == ElementKind::Signed
                       ? uint64_t(llvm::maxIntN(bits)) + negative
                       : llvm::maxUIntN(bits) * !negative;
  uint64_t magnitude;
  if (word.getAsInteger(radix, magnitude) || magnitude > limit)
    return std::nullopt;
  return negative ? -magnitude : magnitude;
}

static bool parseElement(StringRef word, Literal &literal, size_t index) {
  const ElementInfo &type = infoOf(literal);
  if (!type.isInexact()) {
    std::optional<uint64_t> value = parseInteger(word, type);
    setInteger(literal, index, value.value_or(0));
    return value.has_value();
  }
  std::optional<std::complex<double>> value;
  if (type.kind == ElementKind::Complex)
    value = parseComplex(word, type);
  else
    value = parseReal(word, type);
  setNumber(literal, index, value.value_or(0));
  return value.has_value();
}

static llvm::SmallVector<StringRef> splitElements(StringRef text) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(text, words, " \t\r\n,[]()");
  return words;
}

/// Brackets that show other rows than the shape's most likely hold the
/// transpose, which would otherwise be misread.
static llvm::Error checkRows(StringRef text, const Shape &shape) {
  if (shape.sizes.size() < 2)
    return llvm::Error::success();
  for (StringRef part : llvm::split(text, '[')) {
    if (!part.contains(']'))
      continue;
    size_t length = splitElements(part.split(']').first).size();
    if (length != size_t(shape.sizes.back()) && length != countElements(shape))
      return fail("a row of {0} has {1}, but one in brackets has {2}",
                  shape.str(), countOf(shape.sizes.back(), "element"), length);
  }
  return llvm::Error::success();
}

llvm::Expected<Literal> tensor_opt::parseLiteral(StringRef text,
                                                 const Shape *expected) {
  auto [prefix, elements] = text.split('=');
  llvm::Expected<Shape> shape = parseShape(prefix);
  if (shape && !text.contains('='))
    elements = "0";
  if (!shape && !text.contains('=') && expected) {
    llvm::consumeError(shape.takeError());
    if (!isStatic(*expected))
      return fail(
          "{0} leaves sizes open, so begin with a shape, as in 2x3xf32=...",
          expected->str());
    shape = *expected;
    elements = text;
  }
  if (!shape)
    return shape.takeError();
  llvm::Expected<Literal> result = allocateLiteral(*shape);
  if (!result)
    return result;

  llvm::SmallVector<StringRef> words = splitElements(elements);
  size_t count = result->size();
  for (auto [index, word] :
       llvm::enumerate(llvm::ArrayRef(words).take_front(count)))
    if (!parseElement(word, *result, index))
      return fail("element {0} is '{1}', which is not a value of {2}", index,
                  word, infoOf(*shape).name);
  if (words.size() != count && words.size() != 1)
    return fail("{0} has {1}, but {2} were given", shape->str(),
                countOf(count, "element"), words.size());
  if (words.size() > 1)
    if (llvm::Error error = checkRows(elements, *shape))
      return error;
  auto *first = static_cast<char *>(result->data());
  for (size_t i = words.size(), bytes = infoOf(*shape).bytes; i < count; ++i)
    std::memcpy(first + i * bytes, first, bytes);
  return result;
}

static std::string formatReal(double value, const ElementInfo &type) {
  if (std::isnan(value))
    return "nan";
  char text[32];
  auto shortest = [&](auto number) {
    return std::string(text, std::to_chars(text, std::end(text), number).ptr);
  };
  if (type.getPartBytes() == sizeof(double))
    return shortest(value);
  if (type.getPartBytes() != 2 || std::rint(value) == value)
    return shortest(float(value));
  for (int digits = 1;; ++digits) {
    std::string candidate(text,
                          std::to_chars(text, std::end(text), value,
                                        std::chars_format::general, digits)
                              .ptr);
    if (parseReal(candidate, type) == value)
      return candidate;
  }
}

std::string tensor_opt::formatElement(const Literal &literal, size_t index) {
  const ElementInfo &type = infoOf(literal);
  if (type.kind == ElementKind::Signed)
    return std::to_string(int64_t(getInteger(literal, index)));
  if (!type.isInexact())
    return std::to_string(getInteger(literal, index));
  std::complex<double> value = getNumber(literal, index);
  std::string real = formatReal(value.real(), type);
  if (type.kind == ElementKind::Float)
    return real;
  std::string imaginary = formatReal(value.imag(), type);
  return real + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
}

namespace {

class Printer {
public:
  Printer(const Literal &literal, llvm::raw_ostream &os, size_t maxElements)
      : literal(literal), os(os), sizes(literal.shape().sizes),
        abridged(literal.size() > maxElements),
        budget(std::max(maxElements, kMinBudget)),
        rowsOnLines(sizes.size() > 1 && literal.size() > kMaxOnOneLine) {}

  void print() {
    os << literal.shape().str() << '=';
    if (literal.size() == 0)
      return;
    if (sizes.empty()) {
      os << formatElement(literal, 0);
      return;
    }
    printItems(0, 0, literal.size());
  }

private:
  static constexpr size_t kEdgeItems = 3;
  static constexpr size_t kMaxOnOneLine = 24;
  /// Enough for the edges of three dimensions.
  static constexpr size_t kMinBudget = 216;

  /// The items along `axis` of the `count` elements from `offset` on.
  void printItems(size_t axis, size_t offset, size_t count) {
    size_t size = sizes[axis], stride = count / size;
    bool innermost = axis + 1 == sizes.size();
    for (size_t i = 0; i < size; ++i) {
      if (innermost && i > 0)
        os << ' ';
      else if (!innermost && rowsOnLines && (i > 0 || axis == 0))
        (os << '\n').indent(2 + axis);

      if (budget == 0) {
        os << "...";
        return;
      }
      if (abridged && size > 2 * kEdgeItems && i == kEdgeItems) {
        os << "...";
        i = size - kEdgeItems - 1;
      } else if (innermost) {
        os << formatElement(literal, offset + i);
        --budget;
      } else {
        os << '[';
        printItems(axis + 1, offset + i * stride, stride);
        os << ']';
      }
    }
  }

  const Literal &literal;
  llvm::raw_ostream &os;
  llvm::ArrayRef<int64_t> sizes;
  bool abridged;
  size_t budget;
  bool rowsOnLines;
};

} // namespace

void tensor_opt::printLiteral(const Literal &literal, llvm::raw_ostream &os,
                              size_t maxElements) {
  Printer(literal, os, maxElements).print();
}
