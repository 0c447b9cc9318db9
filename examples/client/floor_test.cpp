// One test, run on each target that this machine has.

#include <TensorOpt/Client/Testing.h>

using namespace tensor_opt::client;

class Floor : public ClientTest {};

TEST_P(Floor, RoundsDown) {
  Op x = argument(Literal::of<float>({1.5, -1.5}));
  EXPECT_TRUE(computeAndCompare(floor(x), Literal::of<float>({1, -2})));
}

INSTANTIATE_TEST_SUITE_P(Targets, Floor, allTargets());
