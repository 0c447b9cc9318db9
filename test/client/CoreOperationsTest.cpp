//===- CoreOperationsTest.cpp - Rounding, slices, bands and diagonals -----===//

#include "Helpers.h"

#include <cmath>

using namespace tensor_opt::client;

namespace {

class Rounding : public TypedTest {
protected:
  /// Compares floor and ceil of `values`, in the test's type, with the host's.
  void check(const std::vector<Literal> &values) {
    ElementType type = std::get<1>(GetParam());
    Ops results;
    std::vector<Literal> expected;
    for (const Literal &value : values) {
      Literal exact = value.convert(type).convert(F64);
      Op x = argument(exact.convert(type));
      for (bool up : {false, true}) {
        results.push_back(up ? ceil(x) : floor(x));
        expected.push_back(tabulate(exact.shape().sizes, [&](const Dims &i) {
                             double element = exact.get<double>(i);
                             return up ? std::ceil(element)
                                       : std::floor(element);
                           }).convert(type));
      }
    }
    EXPECT_TRUE(computeAndCompareAll(results, expected));
  }
};

TEST_P(Rounding, AnyRank) {
  check({f64(-2.5), Literal({F64, {0}}), Literal({F64, {3, 0}}),
         Literal::normal({F64, {67}}, 1, 0, 30),
         Literal::normal({F64, {2, 3, 4, 5}}, 2, 0, 3)});
}

TEST_P(Rounding, SpecialValues) {
  // Each type has subnormals among the last four pairs.
  check({f64({0.0,
              -0.0,
              0.1,
              -0.1,
              kInf,
              -kInf,
              kNaN,
              1e30,
              -1e30,
              1e300,
              65504.0,
              8388607.5,
              -4503599627370495.5,
              1e-7,
              -1e-7,
              1e-39,
              -1e-39,
              1e-45,
              -1e-45,
              5e-324,
              -5e-324})});
}

INSTANTIATE_TEST_SUITE_P(Core, Rounding, targetsAnd({F16, BF16, F32, F64}));

class Slice : public TypedTest {
protected:
  struct Case {
    Dims sizes, start, limit, strides = Dims(sizes.size(), 1);
  };

  void check(const std::vector<Case> &cases) {
    ElementType type = std::get<1>(GetParam());
    Ops results;
    std::vector<Literal> expected;
    for (const Case &c : cases) {
      // Small enough to be exact in any type, and without a short period.
      auto element = [](const Dims &index) {
        int64_t hash = 0;
        for (int64_t i : index)
          hash = (hash * 37 + i + i / 127) % 127;
        return double(hash);
      };
      Dims sizes;
      for (size_t d = 0; d < c.sizes.size(); ++d)
        sizes.push_back((c.limit[d] - c.start[d] + c.strides[d] - 1) /
                        c.strides[d]);
      Literal part = tabulate(sizes, [&](Dims index) {
        for (size_t d = 0; d < index.size(); ++d)
          index[d] = c.start[d] + index[d] * c.strides[d];
        return element(index);
      });
      Literal whole = tabulate(c.sizes, element).convert(type);
      for (Layout layout : {Layout::RowMajor, Layout::ColumnMajor}) {
        results.push_back(slice(argument(whole.relayout(layout)), c.start,
                                c.limit, c.strides));
        expected.push_back(part.convert(type));
      }
    }
    EXPECT_TRUE(computeAndCompareAll(results, expected));
  }
};

TEST_P(Slice, Empty) {
  check({{{0}, {0}, {0}},
         {{10}, {7}, {7}},
         {{0, 0}, {0, 0}, {0, 0}},
         {{0, 20}, {0, 15}, {0, 20}},
         {{3, 0}, {1, 0}, {3, 0}}});
}

TEST_P(Slice, Vectors) {
  check({{{1024}, {1020}, {1024}},
         {{4096}, {7}, {1031}},
         {{100}, {3}, {98}, {7}}});
}

TEST_P(Slice, MatricesAndRankFour) {
  check({{{256, 256}, {128, 128}, {256, 256}},
         {{20, 30}, {4, 3}, {5, 26}},
         {{20, 30}, {2, 9}, {19, 10}},
         {{20, 30}, {1, 2}, {18, 30}, {5, 3}},
         {{3, 4, 5, 6}, {1, 0, 2, 1}, {3, 3, 3, 5}}});
}

INSTANTIATE_TEST_SUITE_P(Core, Slice,
                         targetsAnd({PRED, S8, S16, S32, S64, U8, U16, U32, U64,
                                     F16, BF16, F32, F64, C64, C128}));

class BandPart : public TypedTest {};

TEST_P(BandPart, KeepsTheBandAndDropsNaNOutsideIt) {
  ElementType boundType = std::get<1>(GetParam());
  Ops results;
  std::vector<Literal> expected;
  const std::pair<int, int> bounds[] = {{0, 0},  {1, 2},   {-1, 0}, {0, -1},
                                        {2, 99}, {-5, -1}, {99, 1}};
  for (const Dims &sizes : {Dims{2, 4, 7}, Dims{1, 7, 4}, Dims{1, 0, 3}}) {
    Literal input = tabulate(sizes, [](const Dims &i) {
      return (i[1] + i[2]) % 3 ? double(1 + i[0] + 10 * i[1] + i[2]) : kNaN;
    });
    Op x = argument(input);
    for (std::pair<int, int> bound : bounds) {
      int lower = bound.first, upper = bound.second;
      Literal band = tabulate(sizes, [&](const Dims &i) {
        bool kept = (lower < 0 || i[1] - i[2] <= lower) &&
                    (upper < 0 || i[2] - i[1] <= upper);
        return kept ? input.get<double>(i) : 0;
      });
      Literal below = s32(lower).convert(boundType);
      Literal above = s32(upper).convert(boundType);
      results.push_back(matrixBandPart(x, argument(below), argument(above)));
      results.push_back(
          matrixBandPart(x, builder.constant(below), builder.constant(above)));
      expected.insert(expected.end(), 2, band);
    }
  }
  EXPECT_TRUE(computeAndCompareAll(results, expected));
}

INSTANTIATE_TEST_SUITE_P(Core, BandPart, targetsAnd({S32, S64}));

TEST(CoreErrors, NameTheShape) {
  auto of = [](const Dims &sizes, const std::function<void(Op)> &use) {
    return errorOf([&](Builder *b) { use(b->parameter(0, {F32, sizes})); });
  };
  EXPECT_TRUE(mentions(of({5}, [](Op x) { matrixBandPart(x, 0, 0); }),
                       "rank 2 or more, but has shape [5]"));
  EXPECT_TRUE(mentions(of({3, 3},
                          [](Op x) {
                            Op list = constant<int>(x.builder(), {1, 2});
                            matrixBandPart(x, list, zero(x.builder(), S32));
                          }),
                       "has shape [2]"));
  EXPECT_TRUE(mentions(of({}, [](Op x) { diag(x); }), "shape []"));
  EXPECT_TRUE(mentions(of({3}, [](Op x) { diagPart(x); }), "shape [3]"));
  EXPECT_TRUE(mentions(of({2, 3}, [](Op x) { diagPart(x); }), "shape [2, 3]"));
  EXPECT_TRUE(
      mentions(of({2, 2, 2}, [](Op x) { diagPart(x); }), "shape [2, 2, 2]"));
  EXPECT_TRUE(mentions(of({2, 2}, [](Op x) { diag(x, 0, 1); }), "[2, 2]"));
  EXPECT_TRUE(
      mentions(of({4}, [](Op x) { slice(x, {3}, {2}); }), "slice(4xf32)"));
  EXPECT_TRUE(
      mentions(of({4}, [](Op x) { slice(x, {0}, {5}); }), "slice(4xf32)"));
  EXPECT_TRUE(
      mentions(of({4}, [](Op x) { slice(x, {0}, {4}, {0}); }), "stride"));
}

class Diagonals : public ClientTest {};

TEST_P(Diagonals, NaNAndInfinityStayWhereTheyAre) {
  EXPECT_TRUE(computeAndCompareAll(
      {diag(argument(f64({kNaN, 2, -kInf}))),
       diagPart(argument(f64({{1, kNaN}, {kInf, 4}})))},
      {f64({{kNaN, 0, 0}, {0, 2, 0}, {0, 0, -kInf}}), f64({1, 4})}));
}

TEST_P(Diagonals, HigherRanksAndEmpty) {
  Literal input = Literal::normal({F64, {2, 3}}, 1);
  Literal spread = tabulate({2, 3, 2, 3}, [&](const Dims &i) {
    return i[0] == i[2] && i[1] == i[3] ? input.get<double>({i[0], i[1]}) : 0;
  });
  Literal full = Literal::iota({S32, {2, 2, 2, 2}});
  EXPECT_TRUE(computeAndCompareAll(
      {diag(argument(input)), diagPart(argument(spread)),
       diagPart(argument(full)), diag(argument(Literal({F32, {0}})))},
      {spread, input, s32({{0, 5}, {10, 15}}), Literal({F32, {0, 0}})}));
}

TEST_P(Diagonals, BatchesAndOffsets) {
  Op rows = argument(s32({{1, 2}, {3, 4}}));
  Op matrices = argument(Literal::iota({S32, {2, 3, 3}}));
  EXPECT_TRUE(computeAndCompareAll(
      {diag(rows, 1), diag(rows, 1, -1), diag(argument(s32({7})), 0, 1),
       diagPart(matrices, 1), diagPart(matrices, 1, 1),
       diagPart(matrices, 1, -2), diagPart(matrices, 1, 5)},
      {s32({{{1, 0}, {0, 2}}, {{3, 0}, {0, 4}}}),
       s32({{{0, 0, 0}, {1, 0, 0}, {0, 2, 0}},
            {{0, 0, 0}, {3, 0, 0}, {0, 4, 0}}}),
       s32({{0, 7}, {0, 0}}), s32({{0, 4, 8}, {9, 13, 17}}),
       s32({{1, 5}, {10, 14}}), Literal::fromVector<int>({2, 1}, {6, 15}),
       Literal({S32, {2, 0}})}));
}

INSTANTIATE_TEST_SUITE_P(Core, Diagonals, allTargets());

} // namespace
