//===- BuilderTest.cpp - What a builder accepts, and how it refuses -------===//

#include "Helpers.h"

#include <fstream>
#include <set>

using namespace tensor_opt::client;

namespace {

TEST(Builder, KeepsTheFirstErrorWithItsOpAndShapes) {
  Builder builder("model");
  Op x = builder.parameter(0, {F32, {2}}), y = builder.parameter(1, {F32, {3}});
  builder.setLocation("model.py", 7, 3);
  Op wrong = x + y;
  auto [values, indices] = topK(diagPart(wrong), 1);
  Status error = builder.build({values, indices}).status();
  EXPECT_EQ(error.code(), Status::Code::InvalidProgram);
  EXPECT_EQ(error.message(),
            "model.py:7:3: in the computation 'model': add(2xf32, 3xf32): "
            "'topt.add' op has operands whose sizes differ along dimension 0");
  EXPECT_EQ(wrong.shape().status().message(), error.message());
  EXPECT_THROW(std::ignore = builder.build(x).value(), Error);
}

TEST(Builder, RefusesMisuse) {
  auto expectError = [](const std::string &text,
                        const std::function<void(Builder *, Op)> &make) {
    EXPECT_TRUE(mentions(
        errorOf([&](Builder *b) { make(b, b->parameter(0, {F32, {2, 3}})); }),
        text));
  };
  Computation sum = binary(S32, std::plus());
  Builder other("other");
  expectError("needs broadcast_dimensions",
              [](Builder *b, Op x) { x *iota(b, F32, 3); });
  expectError("broadcast_dimensions",
              [](Builder *b, Op x) { mul(x, iota(b, F32, 3), {2}); });
  expectError("add(2x3xf32, i32)", [](Builder *b, Op x) { x + one(b, S32); });
  expectError("popcnt(2x3xf32)", [](Builder *, Op x) { popcnt(x); });
  expectError("stands for no value", [](Builder *, Op x) { Op() + x; });
  expectError("belongs to the computation 'other'",
              [&](Builder *, Op x) { x + one(&other, F32); });
  expectError("is taken", [](Builder *b, Op) { b->parameter(0, {F32}); });
  expectError("no parameter 1", [](Builder *b, Op) { b->parameter(2, {F32}); });
  expectError("must not be negative",
              [](Builder *, Op x) { reshape(x, {-3}); });
  expectError("reduce(2x3xf32, f32)",
              [&](Builder *b, Op x) { reduce(x, zero(b, F32), sum, {0}); });
  expectError("takes (i32, i32), but receives (2x3xf32)",
              [&](Builder *b, Op x) { call(b, sum, {x}); });
  expectError("needs a branch",
              [](Builder *b, Op) { conditional(zero(b, S32), {}, {}); });
  expectError("no direction called '9'",
              [](Builder *, Op x) { compare(x, x, Comparison(9)); });
  expectError("dot(1x2x3xf32, 2x3xf32): takes vectors and matrices",
              [](Builder *, Op x) { dot(broadcast(x, {1}), x); });
}

TEST(Builder, RefusesSizesThatNothingSettles) {
  constexpr int64_t kAny = Shape::kDynamic;
  auto expectError = [&](const std::string &text,
                         const std::function<void(Op)> &make) {
    EXPECT_TRUE(mentions(
        errorOf([&](Builder *b) { make(b->parameter(0, {F32, {kAny, 3}})); }),
        text));
  };
  expectError("new dimension 0", [&](Op x) { broadcast(x, {kAny}); });
  expectError("more than one choice", [&](Op x) { reshape(x, {kAny, kAny}); });
  expectError("more than one choice", [&](Op x) { reshape(x, {kAny, 0}); });
  expectError("must not be negative", [&](Op x) { dynamicReshape(x, {kAny}); });
  expectError("needs an 'i64' scalar",
              [](Op x) { dynamicReshape(x, {one(x.builder(), S32)}); });
  expectError("needs an 'i64' scalar",
              [](Op x) { customCall(x.builder(), "f", {x}, {*x.shape()}); });
  expectError("cannot take [0, 1] to [-1, 4]",
              [](Op x) { sliceInMinorDims(x, {1}, {4}); });
}

TEST(Builder, ParametersComeInAnyOrderAndBuildingRepeats) {
  Builder builder("model");
  Op second = builder.parameter(1, {S32}),
     first = builder.parameter(0, {F32, {2}});
  first + convertElementType(second, F32);
  Computation computation = *builder.build();
  EXPECT_EQ(computation.parameterShapes(),
            (std::vector<Shape>{{F32, {2}}, {S32}}));
  EXPECT_EQ(computation.resultShapes(), (std::vector<Shape>{{F32, {2}}}));
  EXPECT_NE(computation.text().find("topt.add"), std::string::npos);
  EXPECT_EQ(builder.build({first, second})->resultShapes(),
            computation.parameterShapes());
}

/// The ops of the reference page, which is generated from ODS.
std::set<std::string> documentedOps() {
  const std::string heading = "### `topt.";
  std::ifstream page(TOPT_SOURCE_DIR "/docs/reference/ops.md");
  std::set<std::string> names;
  for (std::string line; std::getline(page, line);)
    if (line.rfind(heading, 0) == 0)
      names.insert(
          line.substr(heading.size(), line.rfind('`') - heading.size()));
  return names;
}

TEST(Builder, EveryOpHasAFreeFunction) {
  // The other files here call these, or else test_builder.py does.
  std::set<std::string> made{"band_part",
                             "bitcast",
                             "broadcast",
                             "case",
                             "cholesky",
                             "clamp",
                             "compare",
                             "concatenate",
                             "constant",
                             "convert",
                             "convolution",
                             "custom_call",
                             "diag",
                             "diag_part",
                             "dimension_size",
                             "dynamic_broadcast",
                             "dynamic_gather",
                             "dynamic_iota",
                             "dynamic_pad",
                             "dynamic_reshape",
                             "dynamic_rng_bit_generator",
                             "dot_general",
                             "dynamic_slice",
                             "dynamic_update_slice",
                             "fft",
                             "fma",
                             "gather",
                             "iota",
                             "lu",
                             "optimization_barrier",
                             "pad",
                             "reduce",
                             "reduce_precision",
                             "reduce_window",
                             "reshape",
                             "reverse",
                             "rng_bit_generator",
                             "scan",
                             "scatter",
                             "select",
                             "select_and_scatter",
                             "shape_assertion",
                             "sized_slice",
                             "slice",
                             "sort",
                             "top_k",
                             "transpose",
                             "triangular_solve",
                             "tridiagonal_solve",
                             "while",
                             "yield"};
  auto check = [&](const std::string &name, Op (*function)(Op)) {
    for (ElementType type : {F32, S32}) {
      Builder builder("elementwise");
      auto computation = builder.build(function(builder.parameter(0, {type})));
      if (computation.ok() &&
          computation->text().find("topt." + name + " ") != std::string::npos)
        made.insert(name);
    }
  };
#define TOPT_UNARY_OP(function, name) check(name, function);
#define TOPT_BINARY_OP(function, name)                                         \
  check(name, [](Op x) { return function(x, x); });
#include "TensorOpt/Client/ElementwiseOps.def"
  EXPECT_EQ(made, documentedOps());
}

} // namespace
