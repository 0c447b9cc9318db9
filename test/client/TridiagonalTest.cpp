//===- TridiagonalTest.cpp - Tridiagonal solves ---------------------------===//

#include "Helpers.h"

using namespace tensor_opt::client;

namespace {

/// `A x`, with diagonals `[batch, 1, n]` and `x` `[batch, k, n]`.
Op multiply(Op lower, Op main, Op upper, Op x) {
  Builder *b = x.builder();
  Shape shape = *x.shape();
  int64_t k = shape.sizes[1], n = shape.sizes[2];
  if (n < 2)
    return main * x;
  Op zeros = broadcast(zero(b, shape.elementType), {shape.sizes[0], k, 1});
  Op below = sliceInMinorDims(lower, {0, 1}, {1, n}) *
             sliceInMinorDims(x, {0, 0}, {k, n - 1});
  Op above = sliceInMinorDims(upper, {0, 0}, {1, n - 1}) *
             sliceInMinorDims(x, {0, 1}, {k, n});
  return concatInDim(b, {zeros, below}, 2) + main * x +
         concatInDim(b, {above, zeros}, 2);
}

/// `tridiagonalSolve` in the layout of `thomasSolve`.
Op solveWithPivoting(Op lower, Op main, Op upper, Op rhs) {
  Dims sizes = main.shape()->sizes, flat{sizes[0], sizes[2]};
  auto [x, info] =
      tridiagonalSolve(reshape(lower, flat), reshape(main, flat),
                       reshape(upper, flat), transpose(rhs, {0, 2, 1}));
  return transpose(x, {0, 2, 1});
}

class Classic : public ClientTestWithParam<
                    std::tuple<std::string, int64_t, int64_t, int64_t>> {};

TEST_P(Classic, ResidualIsSmall) {
  auto [target, batch, n, k] = GetParam();
  Shape diagonal{F32, {batch, 1, n}}, sides{F32, {batch, k, n}};
  Op lower = argument(Literal::normal(diagonal, 1));
  Op main = argument(Literal::normal(diagonal, 2, 1, 0.05));
  Op upper = argument(Literal::normal(diagonal, 3));
  Op rhs = argument(Literal::normal(sides, 4));
  Ops errors;
  for (auto *solve : {thomasSolve, solveWithPivoting}) {
    Op x = solve(lower, main, upper, rhs);
    errors.push_back(abs(rhs - multiply(lower, main, upper, x)) / abs(rhs));
  }
  EXPECT_TRUE(computeAndCompareAll(errors, {Literal(sides), Literal(sides)},
                                   ErrorSpec{5e-3}));
}

INSTANTIATE_TEST_SUITE_P(Core, Classic,
                         testing::Combine(allTargets(), testing::Values(1, 12),
                                          testing::Values(4, 8),
                                          testing::Values(1, 12)));

class Tridiagonal : public TypedTest {
protected:
  ElementType type() const { return std::get<1>(GetParam()); }
  ErrorSpec tolerance() const {
    return {type() == F32 || type() == C64 ? 1e-5 : 1e-13};
  }
  Op typed(const NestedList<double> &list) {
    return argument(f64(list).convert(type()));
  }
};

TEST_P(Tridiagonal, BackwardErrorIsSmallForAnyLength) {
  Ops errors;
  std::vector<Literal> zeros;
  uint64_t seed = 10;
  for (int64_t n : {0, 1, 2, 37}) {
    auto draw = [&](int64_t rows, double mean, double deviation) {
      return argument(
          Literal::normal({type(), {3, rows, n}}, ++seed, mean, deviation));
    };
    Op lower = draw(1, 0, 1), main = draw(1, 1, 0.05), upper = draw(1, 0, 1);
    Op rhs = draw(2, 0, 1), x = solveWithPivoting(lower, main, upper, rhs);
    Op scale = multiply(abs(lower), abs(main), abs(upper), abs(x)) + abs(rhs);
    errors.push_back(abs(rhs - multiply(lower, main, upper, x)) / scale);
    zeros.emplace_back(*scale.shape());
  }
  EXPECT_TRUE(computeAndCompareAll(errors, zeros, tolerance()));
}

TEST_P(Tridiagonal, ExchangesRowsAndNeverReadsTheCorners) {
  auto [x, info] =
      tridiagonalSolve(typed({kNaN, 1, 1}), typed({0, 0, 1}),
                       typed({1, 1, kNaN}), typed({{2, 4}, {4, 8}, {5, 10}}));
  Op thomas = thomasSolve(typed({{kNaN, 1}}), typed({{2, 2}}),
                          typed({{1, kNaN}}), typed({{4, 5}, {3, 3}}));
  EXPECT_TRUE(
      computeAndCompareAll({x, info, thomas},
                           {f64({{1, 2}, {2, 4}, {3, 6}}).convert(type()),
                            s32(0), f64({{1, 2}, {1, 1}}).convert(type())},
                           tolerance()));
}

TEST_P(Tridiagonal, ASingularSystemSpoilsOnlyItself) {
  auto [x, info] = tridiagonalSolve(
      typed({{0, 1}, {0, 1}}), typed({{1, 1}, {2, 2}}), typed({{1, 0}, {1, 0}}),
      reshape(typed({1, 1, 3, 3}), {2, 2, 1}));
  EXPECT_TRUE(computeAndCompareAll(
      {convertElementType(reshape(real(x), {4}), F64), info},
      {f64({kNaN, kNaN, 1, 1}), s32({2, 0})}, tolerance()));
}

INSTANTIATE_TEST_SUITE_P(Core, Tridiagonal, targetsAnd({F32, F64, C64, C128}));

class Layouts : public ClientTest {};

TEST_P(Layouts, TensorFlowHasUpperMainLower) {
  Executable solve = *client().compileText(R"(
    func.func @main(%d: tensor<3x3xf32>, %b: tensor<3x1xf32>) -> tensor<3x1xf32> {
      %x = "tf.TridiagonalSolve"(%d, %b) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
      return %x : tensor<3x1xf32>
    })");
  Literal x = solve
                  .run({f32({{1, 1, 0}, {4, 4, 4}, {0, 2, 2}}),
                        Literal::fromVector<float>({3, 1}, {6, 13, 16})})
                  .value()[0];
  Status same = compare(x, Literal::fromVector<float>({3, 1}, {1, 2, 3}),
                        ErrorSpec{1e-5});
  EXPECT_TRUE(same.ok()) << same.message();
}

TEST_P(Layouts, ALongSystemIsNotUnrolled) {
  // Unrolled over these rows, the program would not finish compiling.
  constexpr int64_t n = 50000;
  Op off = argument(Literal::full<float>({1, 1, n}, 1));
  Op main = argument(Literal::full<float>({1, 1, n}, 4));
  Literal x = Literal::normal({F32, {1, 1, n}}, 5);
  Op rhs = multiply(off, main, off, argument(x));
  EXPECT_TRUE(
      computeAndCompare(thomasSolve(off, main, off, rhs), x, ErrorSpec{1e-5}));
}

INSTANTIATE_TEST_SUITE_P(Core, Layouts, allTargets());

TEST(CoreErrors, ThomasSolveNamesItsLayout) {
  Status error = errorOf([](Builder *b) {
    Op flat = b->parameter(0, {F32, {4}});
    thomasSolve(flat, flat, flat, b->parameter(1, {F32, {2, 4}}));
  });
  EXPECT_TRUE(mentions(error, "thomasSolve(4xf32, 4xf32, 4xf32, 2x4xf32): the "
                              "diagonals must be [..., 1, n]"));
}

} // namespace
