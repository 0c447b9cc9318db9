//===- Helpers.h - What the client's tests share --------------------------===//

#ifndef TENSOROPT_TEST_CLIENT_HELPERS_H
#define TENSOROPT_TEST_CLIENT_HELPERS_H

#include "TensorOpt/Client/Testing.h"

#include <functional>
#include <limits>

namespace tensor_opt::client {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInf = std::numeric_limits<double>::infinity();

inline Literal f32(const NestedList<float> &list) { return Literal::of(list); }
inline Literal f64(const NestedList<double> &list) { return Literal::of(list); }
inline Literal s32(const NestedList<int32_t> &list) {
  return Literal::of(list);
}

/// F64 values, each a function of its index.
inline Literal tabulate(const Dims &sizes,
                        const std::function<double(const Dims &)> &element) {
  Literal result({F64, sizes});
  Dims index(sizes.size());
  for (size_t i = 0, count = result.size(); i < count; ++i) {
    static_cast<double *>(result.data())[i] = element(index);
    for (size_t d = sizes.size(); d-- > 0 && ++index[d] == sizes[d];)
      index[d] = 0;
  }
  return result;
}

/// A function of two scalars.
inline Computation binary(ElementType type,
                          const std::function<Op(Op, Op)> &body) {
  Builder builder("binary");
  return *builder.build(
      body(builder.parameter(0, {type}), builder.parameter(1, {type})));
}

inline ::testing::AssertionResult mentions(const Status &status,
                                           const std::string &text) {
  if (status.message().find(text) != std::string::npos)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "'" << status.message() << "' lacks '" << text << "'";
}

/// The error of a builder in which `make` has run.
inline Status errorOf(const std::function<void(Builder *)> &make) {
  Builder builder("faulty");
  make(&builder);
  return builder.build().status();
}

using TypedTest = ClientTestWithParam<std::tuple<std::string, ElementType>>;

inline auto targetsAnd(const std::vector<ElementType> &types) {
  return ::testing::Combine(allTargets(), ::testing::ValuesIn(types));
}

} // namespace tensor_opt::client

#endif // TENSOROPT_TEST_CLIENT_HELPERS_H
