//===- Interval.h - The bounds that every analysis of integers gives ------===//

#ifndef TENSOROPT_SUPPORT_INTERVAL_H
#define TENSOROPT_SUPPORT_INTERVAL_H

#include <algorithm>
#include <cstdint>
#include <optional>

namespace mlir::topt {

/// Inclusive bounds. The default ones mean that nothing is known.
template <typename Bound>
struct BasicInterval {
  static constexpr Bound kFar = Bound{1} << (8 * sizeof(Bound) - 3);
  Bound low = -kFar, high = kFar;

  static BasicInterval below(Bound size) { return {0, size - 1}; }
  static BasicInterval between(Bound a, Bound b) {
    return {std::min(a, b), std::max(a, b)};
  }
  bool isBounded() const { return low > -kFar / 2 && high < kFar / 2; }
  bool isWithin(BasicInterval y) const {
    return y.low <= low && high <= y.high;
  }

  /// Of either value, of the smaller and of the larger.
  BasicInterval hull(BasicInterval y) const {
    return {std::min(low, y.low), std::max(high, y.high)};
  }
  BasicInterval min(BasicInterval y) const {
    return {std::min(low, y.low), std::min(high, y.high)};
  }
  BasicInterval max(BasicInterval y) const {
    return {std::max(low, y.low), std::max(high, y.high)};
  }
  BasicInterval operator+(BasicInterval y) const {
    return {low + y.low, high + y.high};
  }
  BasicInterval operator-(BasicInterval y) const {
    return {low - y.high, high - y.low};
  }

  /// What `test` says of the sign of each value, if it says the same of all.
  std::optional<bool> decide(auto test) const {
    int first = (low > 0) - (low < 0), last = (high > 0) - (high < 0);
    if (first > last || test(first) != test(last) ||
        test(first) != test((first + last) / 2))
      return std::nullopt;
    return test(first);
  }
};

using Interval = BasicInterval<int64_t>;
/// Holds both `i64` and `ui64`, and their sums.
using WideInterval = BasicInterval<__int128>;

} // namespace mlir::topt

#endif // TENSOROPT_SUPPORT_INTERVAL_H
