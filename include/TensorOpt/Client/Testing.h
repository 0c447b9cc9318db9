//===- Testing.h - A GoogleTest fixture for programs ------------*- C++ -*-===//
//
//   class Floor : public ClientTest {};
//   TEST_P(Floor, RoundsDown) {
//     Op x = argument(Literal::of<float>({1.5, -1.5}));
//     EXPECT_TRUE(computeAndCompare(floor(x), Literal::of<float>({1, -2})));
//   }
//   INSTANTIATE_TEST_SUITE_P(Targets, Floor, allTargets());
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_CLIENT_PUBLIC_TESTING_H
#define TENSOROPT_CLIENT_PUBLIC_TESTING_H

#include "TensorOpt/Client/Client.h"
#include "TensorOpt/Client/Ops.h"

#include <gtest/gtest.h>

namespace tensor_opt::client {

inline auto allTargets() {
  return ::testing::ValuesIn(
      std::vector<std::string>{"cpu", "gpu-sim", "cuda"});
}

/// `Parameter` is the name of a target, or a tuple that starts with one. A test
/// is skipped where the machine lacks its target.
template <typename Parameter>
class ClientTestWithParam : public ::testing::TestWithParam<Parameter> {
protected:
  void SetUp() override {
    StatusOr<Client> created = Client::create(targetOf(this->GetParam()));
    if (created.status().code() == Status::Code::Unavailable)
      GTEST_SKIP() << created.status().message();
    ASSERT_TRUE(created.ok()) << created.status().message();
    usedClient = *created;
  }

  const Client &client() const { return *usedClient; }

  /// The next parameter of `builder`, which `compute` gives this value.
  Op argument(Literal value) {
    arguments.push_back(std::move(value));
    return builder.parameter(int64_t(arguments.size()) - 1,
                             arguments.back().shape());
  }

  StatusOr<std::vector<Literal>> compute(const std::vector<Op> &results) {
    StatusOr<Computation> computation = builder.build(results);
    if (!computation.ok())
      return computation.status();
    StatusOr<Executable> executable = client().compile(*computation, options);
    if (!executable.ok())
      return executable.status();
    return executable->run(
        std::vector<Argument>(arguments.begin(), arguments.end()));
  }

  /// Exactly, unless `error` is given; `compare` has the rules.
  ::testing::AssertionResult
  computeAndCompare(Op result, const Literal &expected,
                    std::optional<ErrorSpec> error = std::nullopt) {
    return computeAndCompareAll({result}, {expected}, error);
  }

  ::testing::AssertionResult
  computeAndCompareAll(const std::vector<Op> &results,
                       const std::vector<Literal> &expected,
                       std::optional<ErrorSpec> error = std::nullopt) {
    if (results.size() != expected.size())
      return ::testing::AssertionFailure()
             << results.size() << " results, but " << expected.size()
             << " expected values";
    StatusOr<std::vector<Literal>> actual = compute(results);
    if (!actual.ok())
      return ::testing::AssertionFailure() << actual.status().message();
    for (size_t i = 0; i < expected.size(); ++i)
      if (Status same = compare((*actual)[i], expected[i], error); !same.ok())
        return ::testing::AssertionFailure()
               << "result " << i << ": " << same.message();
    return ::testing::AssertionSuccess();
  }

  Builder builder{"test"};
  CompileOptions options;

private:
  static std::string targetOf(const std::string &target) { return target; }
  template <typename... Rest>
  static std::string targetOf(const std::tuple<std::string, Rest...> &values) {
    return std::get<0>(values);
  }

  std::optional<Client> usedClient;
  std::vector<Literal> arguments;
};

using ClientTest = ClientTestWithParam<std::string>;

} // namespace tensor_opt::client

#endif // TENSOROPT_CLIENT_PUBLIC_TESTING_H
