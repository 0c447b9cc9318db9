//===- SizeTest.cpp - Sizes against the numbers that they stand for -------===//

#include "Support/Size.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

using namespace mlir::topt;

namespace {

const Size n = Size::given(0, 128), m = Size::given(1, 4, /*least=*/2);

constexpr size_t kCalls = 36;
int64_t getGiven(unsigned number, size_t call) {
  constexpr int64_t values[] = {1, 2, 3, 7, 64, 1001};
  return number == 0 ? values[call % 6] : values[call / 6] + 1;
}

/// A size, and what plain arithmetic makes of it in each call.
struct Sample {
  Size size;
  std::array<int64_t, kCalls> values;
};

Sample makeLeaf(std::mt19937 &random) {
  unsigned choice = random() % 4;
  int64_t constant = int64_t(random() % 12) - 3;
  Sample leaf{choice == 0 ? n : choice == 1 ? m : Size(constant)};
  for (size_t call = 0; call < kCalls; ++call)
    leaf.values[call] = choice < 2 ? getGiven(choice, call) : constant;
  return leaf;
}

Sample makeSample(std::mt19937 &random, int depth) {
  if (depth == 0)
    return makeLeaf(random);
  Sample x = makeSample(random, depth - 1),
         y = makeSample(random, int(random() % depth));
  auto combine = [&](const Size &size, auto apply) {
    Sample result{size};
    std::ranges::transform(x.values, y.values, result.values.begin(), apply);
    return result;
  };
  switch (random() % 6) {
  case 0:
    return combine(x.size + y.size, std::plus());
  case 1:
    return combine(x.size - y.size, std::minus());
  case 2:
    if (depth < 3)
      return combine(x.size * y.size, std::multiplies());
    [[fallthrough]];
  case 3:
    return combine(Size::min(x.size, y.size), std::ranges::min);
  case 4:
    return combine(Size::max(x.size, y.size), std::ranges::max);
  default:
    return combine(x.size.floorDiv(Size::max(y.size, 1)),
                   [](int64_t a, int64_t b) {
                     return llvm::divideFloorSigned(a, std::max<int64_t>(b, 1));
                   });
  }
}

TEST(Size, KeepsItsValueAndItsBounds) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  int proofs = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    Sample x = makeSample(random, 1 + trial % 4),
           y = makeSample(random, trial % 3);
    bool isAtLeast = x.size.isAtLeast(y.size);
    proofs += isAtLeast && x.size.isOpen() && y.size.isOpen();
    for (size_t call = 0; call < kCalls; ++call) {
      int64_t value = x.values[call];
      ASSERT_EQ(x.size
                    .substitute([&](const Size::Symbol &given) {
                      return Size(getGiven(given.number, call));
                    })
                    .getConstant(),
                value)
          << trial;
      ASSERT_TRUE(Interval({value, value}).isWithin(x.size.getRange()))
          << trial;
      ASSERT_TRUE(!isAtLeast || value >= y.values[call]) << trial;
    }
  }
  EXPECT_GT(proofs, 100);
}

TEST(Size, HasOneFormForEachPolynomial) {
  EXPECT_TRUE((n + 1) * (m - 1) == n * m + m - n - 1);
  EXPECT_TRUE((n * m + m).divideExactly(n + 1) == m);
  EXPECT_FALSE((n * m + 1).divideExactly(n));
  EXPECT_TRUE((n * m - 1).floorDiv(m) == n - 1);
  EXPECT_TRUE((n * 64).alignTo(16) == n * 64);
}

TEST(Size, ProvesWhatTilesNeed) {
  EXPECT_TRUE(((n - 1) * (m - 2)).isAtLeast(0));
  EXPECT_TRUE(n.alignTo(16).isAtLeast(n));
  EXPECT_TRUE(n.alignTo(16).isAtMost(n + 15));
  EXPECT_TRUE(Size::min(n, m).isAtMost(n * m));
  EXPECT_FALSE(n.isAtLeast(m));
  EXPECT_FALSE(n.isAtMost(1 << 20));
}

} // namespace
