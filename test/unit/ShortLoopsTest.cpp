//===- ShortLoopsTest.cpp - The choice to share short loops, or not -------===//

#include "Runtime/ShortLoops.h"

#include <gtest/gtest.h>

using namespace std::chrono_literals;
using tensor_opt::runtime::ShortLoops;

namespace {

class ShortLoopsTest : public testing::Test {
protected:
  /// The time of many loops, over that of always making the better choice.
  double findRegret(ShortLoops::Time alone, ShortLoops::Time shared) {
    constexpr int kLoops = 400'000;
    ShortLoops::Time start = now;
    for (int i = 0; i < kLoops; ++i)
      now += loops.shouldRunAlone([&] { return now; }) ? alone : shared;
    return double((now - start).count()) /
           double(kLoops * std::min(alone, shared).count());
  }

  ShortLoops loops;
  ShortLoops::Time now = 1s;
};

TEST_F(ShortLoopsTest, FollowsTheFasterWay) {
  EXPECT_LT(findRegret(10us, 6us), 1.02);
  EXPECT_LT(findRegret(10us, 17us), 1.03);
  EXPECT_LT(findRegret(24us, 4us), 1.15);
}

TEST_F(ShortLoopsTest, NeverRunsLongLoopsAlone) {
  EXPECT_EQ(findRegret(2ms, 1ms), 1);
}

} // namespace
