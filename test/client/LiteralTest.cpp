//===- LiteralTest.cpp - Arrays, their files and their comparison ---------===//

#include "Helpers.h"

#include <cstdio>

using namespace tensor_opt::client;

namespace {

TEST(Literal, Construction) {
  EXPECT_EQ(f32(2).str(), "f32=2");
  EXPECT_EQ(f32({}).shape(), (Shape{F32, {0}}));
  EXPECT_EQ(s32({{1}, {2}}).str(), "2x1xi32=[1][2]");
  EXPECT_EQ(s32({{{1, 2}}}).shape(), (Shape{S32, {1, 1, 2}}));
  EXPECT_EQ(Literal::full<uint8_t>({3}, 7).str(), "3xui8=7 7 7");
  EXPECT_EQ(Literal::iota({BF16, {2, 2}}).str(), "2x2xbf16=[0 1][2 3]");
  EXPECT_EQ(Literal({F64, {2}}).toVector<double>(), (std::vector{0.0, 0.0}));
}

TEST(Literal, MisuseThrows) {
  EXPECT_THROW(f32({{1, 2}, {3}}), Error);
  EXPECT_THROW(Literal::fromVector<int>({3}, {1, 2}), Error);
  EXPECT_THROW(Literal({F32, {Shape::kDynamic}}), Error);
  EXPECT_THROW(Literal({F32, {1LL << 40, 1LL << 40}}), Error);
  EXPECT_THROW(f32({1, 2}).get<double>({0}), Error);
  EXPECT_THROW(f32({1, 2}).get<float>({2}), Error);
  EXPECT_THROW(Literal::normal({S32, {2}}, 0), Error);
}

TEST(Literal, LayoutChangesMemoryAndNotValues) {
  Literal rows = Literal::iota({S32, {2, 3, 2}});
  Literal columns = rows.relayout(Layout::ColumnMajor);
  const int *memory = static_cast<const int *>(columns.data());
  EXPECT_EQ(std::vector(memory, memory + 12),
            (std::vector{0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}));
  EXPECT_EQ(columns.get<int>({1, 2, 0}), 10);
  EXPECT_EQ(columns.str(), rows.str());
  Literal copy = columns;
  copy.set<int>({0, 0, 1}, 99);
  EXPECT_EQ(copy.toVector<int>()[1], 99);
  EXPECT_TRUE(compare(columns, rows).ok());
}

TEST(Literal, NormalValuesFollowTheSeed) {
  Shape shape{F64, {10000}};
  double sum = 0, squares = 0;
  for (double x : Literal::normal(shape, 1, 5, 2).toVector<double>()) {
    sum += x;
    squares += (x - 5) * (x - 5);
  }
  EXPECT_NEAR(sum / 10000, 5, 0.1);
  EXPECT_NEAR(squares / 10000, 4, 0.2);
  EXPECT_TRUE(
      compare(Literal::normal(shape, 1), Literal::normal(shape, 1)).ok());
  EXPECT_FALSE(
      compare(Literal::normal(shape, 1), Literal::normal(shape, 2)).ok());
}

TEST(Literal, ConversionSaturates) {
  EXPECT_EQ(f64({-1e9, -2.9, kNaN, kInf}).convert(S8).str(),
            "4xi8=-128 -2 0 127");
  EXPECT_EQ(s32({-1, 256}).convert(U8).str(), "2xui8=255 0");
}

TEST(Literal, NpyFiles) {
  std::string path = testing::TempDir() + "literal" + std::to_string(getpid());
  Literal value = Literal::iota({C64, {2, 3}}).relayout(Layout::ColumnMajor);
  ASSERT_TRUE(value.writeNpy(path).ok());
  EXPECT_TRUE(compare(*Literal::readNpy(path), value).ok());
  std::remove(path.c_str());
  EXPECT_TRUE(mentions(Literal::readNpy(path).status(), "cannot read " + path));
}

TEST(Literal, ComparisonShowsTheWorstElements) {
  EXPECT_TRUE(compare(f64({kNaN, kInf}), f64({kNaN, kInf})).ok());
  EXPECT_FALSE(compare(f64(0.0), f64(-0.0)).ok());
  EXPECT_TRUE(
      compare(f64({-0.0, 101}), f64({0, 100}), ErrorSpec{0, 0.02}).ok());
  EXPECT_EQ(compare(f32({1, 2, 3}), f32({1.5, 2, 9}), ErrorSpec{0.1}).message(),
            "2 of 3 elements wrong; the worst, at [2], is 3 where 9 was "
            "expected\n  the next, at [0], is 1 where 1.5 was expected");
}

} // namespace
