//===- Checks.cpp - What a program expects of its own values --------------===//

#include "Runtime/Library/Checks.h"
#include "Runtime/Float16.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <vector>

using namespace tensor_opt::runtime;

namespace {

/// One real number of a buffer.
class Number {
public:
  Number(const void *buffer, int64_t index, NumberFormat format, int64_t bytes)
      : format(format), width(static_cast<int>(8 * bytes)) {
    std::memcpy(&bits, static_cast<const char *>(buffer) + index * bytes,
                bytes);
  }

  double distanceTo(const Number &other, Expectation expectation) const {
    if (!isFloat())
      return bits == other.bits ? 0 : INFINITY;
    double a = toDouble(), b = other.toDouble();
    if (a == b || (std::isnan(a) && std::isnan(b)))
      return 0;
    // StableHLO counts this as the most ULPs that a bound can be.
    if (!std::isfinite(a) || !std::isfinite(b))
      return expectation == Expectation::Ulps ? 0x1p64 : INFINITY;
    if (expectation == Expectation::Difference)
      return std::abs(a - b);
    uint64_t low = std::min(getMagnitude(), other.getMagnitude());
    uint64_t high = std::max(getMagnitude(), other.getMagnitude());
    return static_cast<double>(std::signbit(a) == std::signbit(b) ? high - low
                                                                  : high + low);
  }

  std::string toString() const {
    if (format == NumberFormat::Unsigned)
      return std::to_string(bits);
    if (format == NumberFormat::Signed)
      return std::to_string(static_cast<int64_t>(bits << (64 - width)) >>
                            (64 - width));
    char text[32];
    auto print = [&](auto value) {
      return std::string(text, std::to_chars(text, std::end(text), value).ptr);
    };
    return width == 64 ? print(toDouble())
                       : print(static_cast<float>(toDouble()));
  }

private:
  bool isFloat() const {
    return format == NumberFormat::Float || format == NumberFormat::BFloat;
  }
  uint64_t getMagnitude() const { return bits & ~(uint64_t{1} << (width - 1)); }
  double toDouble() const {
    if (width == 64)
      return std::bit_cast<double>(bits);
    if (width == 32)
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    return (format == NumberFormat::BFloat ? kBF16 : kF16)
        .widen(static_cast<uint16_t>(bits));
  }

  NumberFormat format;
  int width;
  uint64_t bits = 0;
};

std::string readMessage(const int64_t *characters) {
  std::string message;
  for (; *characters; ++characters)
    message += static_cast<char>(*characters);
  return message;
}

std::string formatIndex(int64_t flat, std::span<const int64_t> shape) {
  std::string text = "]";
  for (size_t i = shape.size(); i-- > 0; flat /= shape[i])
    text.insert(0, (i ? ", " : "") + std::to_string(flat % shape[i]));
  return "[" + text;
}

} // namespace

std::string
tensor_opt::runtime::formatAssertion(const std::string &message,
                                     std::span<const int64_t> values) {
  std::string text = message;
  for (size_t i = 0; i < values.size(); ++i) {
    std::string field = "{" + std::to_string(i) + "}";
    for (size_t at = 0; (at = text.find(field, at)) != std::string::npos;)
      text.replace(at, field.size(), std::to_string(values[i]));
  }
  return text;
}

void topt_expect(ToptContext *context, void *const *buffers,
                 const int64_t *parameters) {
  auto expectation = static_cast<Expectation>(parameters[0]);
  auto low = std::bit_cast<double>(parameters[1]);
  auto high = std::bit_cast<double>(parameters[2]);
  auto format = static_cast<NumberFormat>(parameters[3]);
  int64_t bytes = parameters[4], parts = parameters[5], count = 1;
  std::span<const int64_t> shape(parameters + 7, parameters[6]);
  for (int64_t size : shape)
    count *= size;

  auto read = [&](int buffer, int64_t element, int64_t part) {
    return Number(buffers[buffer], element * parts + part, format, bytes);
  };
  int64_t numWrong = 0, first = 0;
  for (int64_t i = 0; i < count; ++i) {
    double distance = 0;
    for (int64_t part = 0; part < parts; ++part)
      distance = std::max(
          distance, read(0, i, part).distanceTo(read(1, i, part), expectation));
    if ((distance < low || distance > high) && numWrong++ == 0)
      first = i;
  }
  if (numWrong == 0)
    return;

  auto show = [&](int buffer) {
    std::string real = read(buffer, first, 0).toString();
    return parts == 1
               ? real
               : "(" + real + ", " + read(buffer, first, 1).toString() + ")";
  };
  std::string message = readMessage(shape.data() + shape.size()) + " for " +
                        std::to_string(numWrong) + " of " +
                        std::to_string(count) + " elements; at " +
                        formatIndex(first, shape) + " got " + show(0) +
                        ", expected " + show(1);
  topt_fail(context, message.c_str());
}

void topt_assert(ToptContext *context, void *const *buffers,
                 const int64_t *parameters) {
  std::vector<int64_t> values;
  for (int64_t i = 0; i <= parameters[0]; ++i)
    values.push_back(*static_cast<const int64_t *>(buffers[i]));
  if (values[0] == 0)
    topt_fail(context, formatAssertion(readMessage(parameters + 1),
                                       std::span(values).subspan(1))
                           .c_str());
}
