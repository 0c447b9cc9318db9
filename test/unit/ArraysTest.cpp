//===- ArraysTest.cpp - Parsing, printing and comparing arrays ------------===//
//
// The files that numpy writes are tested from Python, where numpy writes them.
//
//===----------------------------------------------------------------------===//

#include "Testing.h"

#include "Formats/Compare.h"
#include "Formats/Npy.h"

using namespace tensor_opt;
using namespace tensor_opt::testing;
using ::testing::HasSubstr;

TEST(Text, ReadsWhatItPrints) {
  for (const char *text : {
           "f32=1.5",
           "2x2xf32=[1 2][3 4]",
           "2x1x2xi1=[[1 0]][[0 1]]",
           "0x3xf64=",
           "5xf32=nan inf -inf -0 1e-45",
           "2xf64=0.1 1.7976931348623157e+308",
           "3xf16=0.1 65504 6e-08",
           "2xbf16=3.14 256",
           "2xi8=-128 127",
           "2xi64=-9223372036854775808 9223372036854775807",
           "ui64=18446744073709551615",
           "3xcomplex<f32>=1+2j -1e-07-3e+20j nan-infj",
       })
    EXPECT_EQ(print(literal(text)), text);
}

TEST(Text, ReadsOtherSpellings) {
  for (auto [text, plain] : std::initializer_list<std::array<const char *, 2>>{
           {"2x2xf32=[[1, 2], [3, 4]]", "2x2xf32=[1 2][3 4]"},
           {"2x2xi8=[1, 2, 3, 4]", "2x2xi8=[1 2][3 4]"},
           {"tensor<2xf32> = +1., .5e1", "2xf32=1 5"},
           {"3xf32=NaN -Infinity 1E-3", "3xf32=nan -inf 0.001"},
           {"3xi32=7", "3xi32=7 7 7"},
           {"2xsi16", "2xi16=0 0"},
           {"2xui8=0xff 010", "2xui8=255 10"},
           {"2xi1=True false", "2xi1=1 0"},
           {"3xcomplex<f64>=(1+2j), 3, -4j", "3xcomplex<f64>=1+2j 3+0j 0-4j"},
           {"4xf8E4M3FN=17 19 1e-9 nan", "4xf8E4M3FN=16 20 0 nan"},
           {"2xf8E4M3FNUZ=-1e-9 nan", "2xf8E4M3FNUZ=0 nan"},
           {"3xf8E8M0FNU=1.4 1.5 3", "3xf8E8M0FNU=1 2 4"},
           {"2xi4=-8 7", "2xi4=-8 7"},
           // Through a double, this would round twice and give 1.
           {"f32=1.00000005960464477539062500000001", "f32=1.0000001"},
       })
    EXPECT_EQ(print(literal(text)), plain);
}

TEST(Text, TakesAMissingShapeFromWhatIsExpected) {
  Shape shape = literal("2xi32").shape();
  EXPECT_EQ(print(valueOf(parseLiteral("[4, 5]", &shape))), "2xi32=4 5");
  EXPECT_EQ(print(valueOf(parseLiteral("4", &shape))), "2xi32=4 4");
}

TEST(Text, SaysWhatIsWrong) {
  for (auto [text, cause] : std::initializer_list<std::array<const char *, 2>>{
           {"2x2xf32=1 2 3", "2x2xf32 has 4 elements, but 3 were given"},
           {"2x3xi8=[[1 2][3 4][5 6]]",
            "row of 2x3xi8 has 3 elements, but one"},
           {"2x2xi8=[1 2 3][4]", "one in brackets has 3"},
           {"2xf32=", "has 2 elements, but 0 were given"},
           {"2xf32=1 x", "element 1 is 'x', which is not a value of f32"},
           {"4xf32=1 2; 3 4 5", "element 1 is '2;'"},
           {"f32=1e", "not a value of f32"},
           {"f32=.", "not a value of f32"},
           {"f16=1e6", "not a value of f16"},
           {"i8=128", "not a value of i8"},
           {"ui8=-1", "not a value of ui8"},
           {"i32=1.5", "not a value of i32"},
           {"i1=2", "not a value of i1"},
           {"complex<f32>=j", "not a value of complex<f32>"},
           {"2xfloat=1 2", "the element types are i1, i8"},
           {"1 2", "not a shape"},
           {"99999999999999999999xf32=1", "not a shape"},
           {"4294967296x4294967296xf32=1", "not enough memory"},
       })
    EXPECT_THAT(messageOf(parseLiteral(text)), HasSubstr(cause)) << text;
}

TEST(Text, AbridgesLongArrays) {
  EXPECT_EQ(print(literal("9xi32=1 2 3 4 5 6 7 8 9"), 8),
            "9xi32=1 2 3 ... 7 8 9");
  EXPECT_EQ(print(literal("2x100xi8"), 8),
            "2x100xi8=\n  [0 0 0 ... 0 0 0]\n  [0 0 0 ... 0 0 0]");
  EXPECT_LT(print(literal("4x4x4x4x4x4x4x4xi8"), 8).size(), 2000U);
}

static std::string compareText(const char *actual, const char *expected,
                               Tolerance tolerance = {}) {
  return messageOf(checkClose(literal(actual), literal(expected), tolerance));
}

TEST(Compare, ShowsTheWorstElement) {
  EXPECT_EQ(compareText("2x2xf32=1 2.5 13 4", "2x2xf32=1 2 3 4"),
            "2 of 4 elements wrong; the worst, at [1, 0], is 13 where 3 was "
            "expected");
  EXPECT_EQ(compareText("2xf32", "2xf64"), "expected 2xf64, but it is 2xf32");
}

TEST(Compare, AppliesTolerancesToFiniteFloatsOnly) {
  EXPECT_EQ(compareText("2xf32=0.25 110", "2xf32=0 100", {0.25, 0.1}), "");
  EXPECT_NE(compareText("f32=111", "f32=100", {0.25, 0.1}), "");
  EXPECT_EQ(compareText("2xf32=nan -inf", "2xf32=nan -inf"), "");
  EXPECT_NE(compareText("f32=1", "f32=inf", {INFINITY, 1}), "");
  EXPECT_NE(compareText("f32=nan", "f32=1", {1, 1}), "");
  EXPECT_NE(compareText("complex<f32>=inf+1j", "complex<f32>=inf+2j"), "");
  EXPECT_NE(compareText("i64=9007199254740993", "i64=9007199254740992", {9, 9}),
            "");
}

static std::string toNpy(const Literal &literal) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  writeNpy(literal, os);
  return bytes;
}

TEST(Npy, ReadsWhatItWrites) {
  for (const ElementInfo &type : ElementInfo::all()) {
    Literal original = valueOf(makeRandomLiteral({type.type, {3, 5}}, 1));
    std::vector<NamedArray> arrays = valueOf(readArrays(toNpy(original)));
    ASSERT_EQ(arrays.size(), 1U);
    EXPECT_EQ(arrays[0].value.shape().sizes, original.shape().sizes);
    EXPECT_TRUE(getBytes(arrays[0].value) == getBytes(original));
    // The format has no name for a narrow type, so that is stored as bytes.
    EXPECT_EQ(arrays[0].value.shape().elementType,
              type.isNarrow() ? client::U8 : type.type);
  }
}

TEST(Npy, RefusesEveryTruncation) {
  std::string bytes = toNpy(literal("2xf32=1 2"));
  while (bytes.pop_back(), !bytes.empty())
    EXPECT_NE(messageOf(readArrays(bytes)), "") << bytes.size();
}
