//===- OpsTest.cpp - Each free function makes the op that it should -------===//

#include "Helpers.h"

using namespace tensor_opt::client;

namespace {

class FreeFunctions : public ClientTest {
protected:
  void expect(Op result, Literal value) {
    results.push_back(result);
    expected.push_back(std::move(value));
  }
  void TearDown() override {
    if (!IsSkipped()) {
      EXPECT_TRUE(computeAndCompareAll(results, expected, ErrorSpec{1e-5}));
    }
  }

  Ops results;
  std::vector<Literal> expected;
  Computation sum = binary(F32, std::plus());
};

TEST_P(FreeFunctions, Operators) {
  Op x = argument(s32({-7, 12})), y = argument(s32({2, 3}));
  expect(-x + y * y - one(&builder, S32), s32({10, -4}));
  expect(x / y, s32({-3, 4}));
  expect(x % y, s32({-1, 0}));
  expect((x & y) | (~x ^ y), s32({4, -16}));
  expect(x << y, s32({-28, 96}));
  expect(x >> y, s32({-2, 1}));
  expect(bitcastConvertType(x, U32) >> constant<uint32_t>(&builder, 28),
         Literal::of<uint32_t>({15, 0}));
  expect(select(lt(x, y), x, scalarLike(x, 5)), s32({-7, 5}));
  expect(clamp(zero(&builder, S32), x, y), s32({0, 3}));
}

TEST_P(FreeFunctions, FmaRoundsOnce) {
  Op x = argument(f32({1 + 0x1p-12F, 2}));
  expect(fma(x, x, scalarLike(x, -1 - 0x1p-11)), f32({0x1p-24F, 3 - 0x1p-11F}));
}

TEST_P(FreeFunctions, Broadcasting) {
  Op matrix = argument(f32({{1, 2}, {3, 4}})), row = argument(f32({10, 20}));
  expect(add(matrix, row, {1}), f32({{11, 22}, {13, 24}}));
  expect(sub(row, matrix, {0}), f32({{9, 8}, {17, 16}}));
  expect(reshape(row, {2, 1}) + reshape(row, {1, 2}),
         f32({{20, 30}, {30, 40}}));
  expect(ge(matrix, scalarLike(matrix, 2)),
         Literal::of<bool>({{false, true}, {true, true}}));
  expect(broadcast(row, {2}), f32({{10, 20}, {10, 20}}));
  expect(broadcastInDim(row, {2, 2}, {0}), f32({{10, 10}, {20, 20}}));
}

TEST_P(FreeFunctions, Constants) {
  for (ElementType type : {PRED, U8, S64, F16, BF16, F64, C64}) {
    Literal value = Literal::iota({S32, {3, 1, 4}}).convert(type);
    expect(constant(&builder, value.relayout(Layout::ColumnMajor)), value);
    expect(constant(&builder, Literal({type, {0, 2}})),
           Literal({type, {0, 2}}));
    expect(one(&builder, type), s32(1).convert(type));
  }
  expect(iota(&builder, F32, 3), f32({0, 1, 2}));
  expect(iota(&builder, {S32, {2, 2}}, 0), s32({{0, 0}, {1, 1}}));
}

TEST_P(FreeFunctions, MovesOfData) {
  Op x = argument(f32({{1, 2, 3}, {4, 5, 6}})), at = argument(s32(1));
  Op ids = argument(s32({1, 1}));
  expect(reverse(transpose(x, {1, 0}), {0}), f32({{3, 6}, {2, 5}, {1, 4}}));
  expect(pad(x, zero(&builder, F32), {0, -1}, {0, 1}),
         f32({{2, 3, 0}, {5, 6, 0}}));
  expect(dynamicSlice(x, {at, at}, {1, 2}), f32({{5, 6}}));
  expect(dynamicUpdateSlice(x, constant<float>(&builder, {{8, 9}}), {at, at}),
         f32({{1, 2, 3}, {4, 8, 9}}));
  expect(gather(x, ids, {{1}, {0}, {0}, 1}, {1, 3}),
         f32({{4, 5, 6}, {4, 5, 6}}));
  expect(scatter(x, ids, x, sum, {{1}, {0}, {0}, 1}),
         f32({{1, 2, 3}, {9, 12, 15}}));
  expect(optimizationBarrier({ids, at})[1], s32(1));
  expect(reducePrecision(argument(f32(1.3f)), 5, 1), f32(1.5));
}

TEST_P(FreeFunctions, Reductions) {
  Op x = argument(f32({3, 1, 4, 2})), none = zero(&builder, F32);
  Computation greater = binary(F32, [](Op a, Op b) { return gt(a, b); });
  expect(reduce(x, none, sum, {0}), f32(10));
  expect(reduceWindow(x, none, sum, {2}, {{2}}), f32({4, 6}));
  expect(scan(x, none, sum, 0, /*reverse=*/true), f32({10, 7, 6, 2}));
  expect(selectAndScatter(x, greater, {2}, {{2}}, argument(f32({8, 9})), none,
                          sum),
         f32({8, 0, 9, 0}));
  expect(sort({x}, greater)[0], f32({4, 3, 2, 1}));
  expect(topK(x, 2)[1], s32({2, 0}));
}

TEST_P(FreeFunctions, LinearAlgebra) {
  Op a = argument(f32({{4, 2}, {2, 10}})), v = argument(f32({1, 2}));
  expect(dot(a, v), f32({8, 22}));
  expect(dotGeneral(v, v, {}, F64), f64({{1, 2}, {2, 4}}));
  expect(convolution(reshape(a, {1, 1, 4}), reshape(v, {1, 1, 2})),
         f32({{{8, 6, 22}}}));
  expect(real(fft(v, FftKind::RFFT, {2})), f32({3, -1}));
  Op factor = cholesky(a, /*lower=*/true)[0];
  expect(factor, f32({{2, 0}, {1, 3}}));
  expect(triangularSolve(factor, a, true, true, false, Transposition::None),
         f32({{2, 1}, {0, 3}}));
  expect(lu(a)[0], f32({{4, 2}, {0.5, 9}}));
}

TEST_P(FreeFunctions, ControlFlow) {
  Op x = argument(f32(1)), y = argument(f32(3));
  Builder step("step");
  Op value = step.parameter(0, {F32}), limit = step.parameter(1, {F32});
  Computation less = binary(F32, [](Op a, Op b) { return lt(a, b); });
  expect(whileLoop(less, *step.build({value + value, limit}), {x, y})[0],
         f32(4));

  Computation difference = binary(F32, std::minus());
  expect(call(&builder, difference, {y, x})[0], f32(2));
  expect(conditional(lt(x, y), {sum, difference}, {x, y})[0], f32(4));
  expect(conditional(argument(s32(9)), {sum, difference}, {x, y})[0], f32(-2));
}

TEST_P(FreeFunctions, RandomBitsFollowTheState) {
  Op state = argument(Literal::of<uint64_t>({1, 2}));
  auto [next, bits] =
      rngBitGenerator(RngAlgorithm::ThreeFry, state, {U32, {2}});
  expect(next, Literal::of<uint64_t>({1, 3}));
  expect(eq(bits, rngBitGenerator(RngAlgorithm::ThreeFry, next, {U32, {2}})[1]),
         Literal::of<bool>({false, false}));
}

TEST_P(FreeFunctions, CustomCall) {
  options.customCalls["scale"] = [](ToptContext *, void *const *buffers,
                                    const int64_t *parameters) {
    *static_cast<float *>(buffers[1]) =
        *static_cast<float *>(buffers[0]) * float(parameters[0]);
  };
  expect(customCall(&builder, "scale", {argument(f32(2))}, {{F32}}, {21})[0],
         f32(42));
}

INSTANTIATE_TEST_SUITE_P(Targets, FreeFunctions, allTargets());

} // namespace
