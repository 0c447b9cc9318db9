//===- ClientTest.cpp - Compiling once, and running often -----------------===//

#include "Helpers.h"

#include "TensorOpt-c/Client.h"

#include <atomic>
#include <fstream>
#include <thread>

using namespace tensor_opt::client;

namespace {

class Running : public ClientTest {
protected:
  Executable compileSum(int64_t size) {
    Shape shape{F32, {size}};
    return *client().compile(*builder.build(builder.parameter(0, shape) +
                                            builder.parameter(1, shape)));
  }
};

TEST_P(Running, BuffersStayOnTheDeviceBetweenCalls) {
  Executable sum = compileSum(2);
  Buffer first = *client().toDevice(f32({1, 2})), total = first;
  for (int i = 0; i < 3; ++i)
    total = sum.execute({total, f32({10, 20})}).value()[0];
  EXPECT_EQ(total.shape(), (Shape{F32, {2}}));
  EXPECT_EQ(total.toLiteral()->str(), "2xf32=31 62");
  EXPECT_EQ(sum.run({first, first}).value()[0].str(), "2xf32=2 4");
}

TEST_P(Running, BoundArgumentsAreNotPassed) {
  Shape shape{F32, {2}};
  Computation difference = *builder.build(-builder.parameter(0, shape) -
                                          builder.parameter(1, shape));
  Executable rest =
      *client().compile(difference, {}, {{0, *client().toDevice(f32({1, 2}))}});
  EXPECT_EQ(rest.run({f32({10, 20})}).value()[0].str(), "2xf32=-11 -22");
  EXPECT_FALSE(rest.run({f32({1, 2}), f32({10, 20})}).ok());
  EXPECT_FALSE(
      client()
          .compile(difference, {}, {{2, *client().toDevice(f32({1, 2}))}})
          .ok());
}

TEST_P(Running, OnlyWhatIsGivenUpIsOverwritten) {
  Shape shape{F32, {2}};
  Executable sum = *client().compile(
      *builder.build(builder.parameter(0, shape) + builder.parameter(1, shape)),
      {.donatedArguments = {0}});
  Literal step = f32({10, 20});
  Buffer total = *client().toDevice(f32({1, 2}));
  EXPECT_EQ(sum.execute({total, step}).value()[0].toLiteral()->str(),
            "2xf32=11 22");
  {
    Buffer shared = total;
    EXPECT_TRUE(sum.execute({Argument::donate(shared), step}).ok());
  }
  EXPECT_TRUE(sum.execute({Argument::donate(total), total}).ok());
  EXPECT_EQ(total.toLiteral()->str(), "2xf32=1 2");

  Buffer next = sum.execute({Argument::donate(total), step}).value()[0];
  EXPECT_EQ(next.toLiteral()->str(), "2xf32=11 22");
  EXPECT_EQ(total.shape(), (Shape{F32, {0}}));
}

TEST_P(Running, ManyThreadsShareAnExecutableOfUnknownSize) {
  Executable sum = compileSum(Shape::kDynamic);
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  for (int t = 0; t < 6; ++t)
    threads.emplace_back([&, t] {
      Dims sizes{100 + t % 2};
      Literal x = Literal::full<float>(sizes, float(t));
      for (int i = 0; i < 20; ++i)
        right += compare(sum.run({x, x}).value()[0],
                         Literal::full<float>(sizes, float(2 * t)))
                     .ok();
    });
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_EQ(right, 6 * 20);
}

TEST_P(Running, CodeForOneSizeIsMadeOnRequest) {
  Shape open{F32, {Shape::kDynamic}}, two{F32, {2}}, three{F32, {3}};
  Executable negate = *client().compile(
      *builder.build(-builder.parameter(0, open)), {.estimates = {{100}}});
  ASSERT_TRUE(negate.specialize({two}).ok());
  EXPECT_TRUE(negate.isGeneral());
  EXPECT_FALSE(negate.isGeneral({two}));
  EXPECT_TRUE(negate.isGeneral({three}));
  EXPECT_EQ(negate.run({f32({1, 2})}).value()[0].str(), "2xf32=-1 -2");
  EXPECT_EQ(negate.run({f32({1, 2, 3})}).value()[0].str(), "3xf32=-1 -2 -3");
  EXPECT_TRUE(mentions(negate.specialize({open}), "must be 0 or more"));
  EXPECT_FALSE(negate.isGeneral({open}));
}

TEST_P(Running, BroadcastsAndReshapesFollowTheSizesOfACall) {
  constexpr int64_t kAny = Shape::kDynamic;
  Op x = builder.parameter(0, {S32, {kAny, 2}});
  Op rows = getDimensionSize(x, 0),
     row = constant<int32_t>(&builder, {{1, 10}});
  Executable compiled = *client().compile(
      *builder.build({x * row + one(&builder, S32), reshape(x, {kAny}),
                      dynamicReshape(x, {2, rows}), broadcast(x, {1}),
                      dynamicBroadcastInDim(rows, {rows + rows}, {}),
                      slice(x, {1, 1}, {kAny, 2})}));
  auto run = [&](const Literal &argument) {
    std::string text;
    for (const Literal &result : *compiled.run({argument}))
      text += result.str() + "\n";
    return text;
  };
  EXPECT_EQ(run(s32({{1, 2}, {3, 4}, {5, 6}})), "3x2xi32=[2 21][4 41][6 61]\n"
                                                "6xi32=1 2 3 4 5 6\n"
                                                "2x3xi32=[1 2 3][4 5 6]\n"
                                                "1x3x2xi32=[[1 2][3 4][5 6]]\n"
                                                "6xi64=3 3 3 3 3 3\n"
                                                "2x1xi32=[4][6]\n");
  EXPECT_EQ(compiled.run({s32({{1, 2}})}).value()[0].str(), "1x2xi32=[2 21]");
}

TEST_P(Running, ErrorsHaveACodeAndAPlace) {
  Status shape = compileSum(2).run({f32({1, 2}), f32({1, 2, 3})}).status();
  EXPECT_EQ(shape.code(), Status::Code::InvalidArgument);
  EXPECT_TRUE(mentions(shape, "argument 1 of @main: expected 2xf32, but "
                              "received 3xf32"));
  Status text = client().compileText("\nnonsense").status();
  EXPECT_EQ(text.code(), Status::Code::InvalidProgram);
  EXPECT_TRUE(mentions(text, "<program>:2:1"));
  EXPECT_TRUE(mentions(client().compileFile("/no/such.mlir").status(),
                       "cannot read /no/such.mlir"));
}

TEST_P(Running, ACustomCallMayBeMissingOrFail) {
  Ops results = customCall(&builder, "refuse", {}, {{F32}});
  Status missing = compute(results).status();
  EXPECT_EQ(missing.code(), Status::Code::InvalidProgram);
  EXPECT_TRUE(mentions(missing, "no function 'refuse'"));
  options.customCalls["refuse"] = [](ToptContext *context, void *const *,
                                     const int64_t *) {
    topt_fail(context, "not today");
  };
  Status failure = compute(results).status();
  EXPECT_EQ(failure.code(), Status::Code::ExecutionFailed);
  EXPECT_EQ(failure.message(), "not today");
}

TEST_P(Running, TheFixtureFailsOnAWrongValue) {
  Op x = argument(f32({1, 2}));
  EXPECT_FALSE(computeAndCompare(x, f32({1, 2.001f})));
  EXPECT_TRUE(computeAndCompare(x, f32({1, 2.001f}), ErrorSpec{0.01}));
}

INSTANTIATE_TEST_SUITE_P(Targets, Running, allTargets());

TEST(Client, NamesItsTargets) {
  EXPECT_TRUE(mentions(Client::create("tpu").status(), "but is 'tpu'"));
}

TEST(Client, RefusesABufferOfAnotherTarget) {
  Builder builder("identity");
  Computation identity = *builder.build(builder.parameter(0, {F32}));
  Buffer far = *Client::create("gpu-sim")->toDevice(f32(1));
  EXPECT_TRUE(mentions(Client::create()->compile(identity)->run({far}).status(),
                       "a buffer on gpu-sim, but the program runs on cpu"));
}

Status statusOf(ToptError *error) {
  if (!error)
    return {};
  Status status(Status::Code(topt_error_code(error)),
                topt_error_message(error));
  topt_error_destroy(error);
  return status;
}

Status compileFromC(const std::string &text, const ToptCompileOptions *options,
                    ToptExecutable **executable) {
  return statusOf(topt_compile(text.data(), text.size(), options, executable));
}

TEST(Client, KeepsADonatedArgumentIfAResultDoesNotFit) {
  Builder builder("too_large");
  Op x = builder.parameter(0, {F32});
  Executable compiled = *Client::create()->compile(
      *builder.build({-x, broadcast(x, {1 << 20, 1 << 20})}),
      {.donatedArguments = {0}});
  Literal literal = f32(1);
  Buffer buffer = *Client::create()->toDevice(literal);
  EXPECT_FALSE(compiled.run({Argument::donate(literal)}).ok());
  EXPECT_FALSE(compiled.execute({Argument::donate(buffer)}).ok());
  EXPECT_EQ(literal.str(), "f32=1");
  EXPECT_EQ(buffer.toLiteral()->str(), "f32=1");
}

TEST(CApi, UpdatesADonatedArrayInPlace) {
  int32_t first = 0;
  ToptCompileOptions options{sizeof(options)};
  options.donated_arguments = &first;
  options.donated_argument_count = 1;
  ToptExecutable *negate;
  ASSERT_TRUE(compileFromC("func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {"
                           "  %y = topt.neg %x : tensor<2xf32>"
                           "  return %y : tensor<2xf32> }",
                           &options, &negate)
                  .ok());
  int64_t size = 2;
  float values[] = {1, 2};
  ToptArray *x, *y;
  ASSERT_TRUE(
      statusOf(topt_array_create({TOPT_F32, 1, &size}, values, &x)).ok());
  auto *address = static_cast<float *>(topt_array_data(x));
  ASSERT_TRUE(statusOf(topt_run(negate, &x, 1, &y, 1)).ok());
  EXPECT_EQ(topt_array_data(y), address);
  EXPECT_EQ(address[1], -2);
  EXPECT_EQ(topt_array_shape(x).sizes[0], 0);
  topt_array_destroy(x);
  topt_array_destroy(y);
  topt_executable_destroy(negate);
}

TEST(CApi, BindsAnArrayOfAFile) {
  std::string path = testing::TempDir() + "bound.safetensors";
  std::string header =
      R"({"w": {"dtype": "I8", "shape": [2], "data_offsets": [0, 2]}})";
  uint64_t length = header.size();
  std::ofstream(path).write(reinterpret_cast<char *>(&length), sizeof(length))
      << header << "\3\4";
  ToptBoundArgument weights{0, nullptr, path.c_str(), "w"};
  ToptCompileOptions options{sizeof(options)};
  options.bound_arguments = &weights;
  options.bound_argument_count = 1;
  std::string text =
      "func.func @f(%w: tensor<2xi8>, %x: tensor<2xi8>) -> tensor<2xi8> {"
      "  %y = topt.sub %w, %x : tensor<2xi8>"
      "  return %y : tensor<2xi8> }";
  ToptExecutable *subtract;
  ASSERT_TRUE(compileFromC(text, &options, &subtract).ok());
  int64_t size = 2;
  int8_t values[] = {1, 9};
  ToptArray *x, *y;
  ASSERT_TRUE(
      statusOf(topt_array_create({TOPT_S8, 1, &size}, values, &x)).ok());
  ASSERT_TRUE(statusOf(topt_run(subtract, &x, 1, &y, 1)).ok());
  EXPECT_EQ(static_cast<int8_t *>(topt_array_data(y))[1], -5);
  topt_array_destroy(x);
  topt_array_destroy(y);
  topt_executable_destroy(subtract);

  weights.name = "v";
  EXPECT_EQ(compileFromC(text, &options, &subtract).message(),
            path + " has no array 'v'");
  std::remove(path.c_str());
}

TEST(CApi, ReturnsErrorsAndThrowsNothing) {
  ToptExecutable *executable;
  Status nonsense = compileFromC("no", nullptr, &executable);
  EXPECT_EQ(nonsense.code(), Status::Code(TOPT_INVALID_PROGRAM));
  EXPECT_TRUE(mentions(nonsense, ":1:1"));
  ToptArray *array = nullptr;
  int64_t size = -5;
  EXPECT_TRUE(mentions(
      statusOf(topt_array_create({TOPT_F32, 1, &size}, nullptr, &array)),
      "[-5]"));

  std::string text = "func.func @f(%x: tensor<f32>) -> tensor<f32> {"
                     "  return %x : tensor<f32> }";
  ToptCompileOptions options{};
  EXPECT_TRUE(
      mentions(compileFromC(text, &options, &executable), "struct_size"));
  options = {sizeof(options), "tpu"};
  EXPECT_EQ(compileFromC(text, &options, &executable).code(),
            Status::Code(TOPT_INVALID_ARGUMENT));
  options = {sizeof(options)};
  options.cpu = "abacus";
  EXPECT_TRUE(mentions(compileFromC(text, &options, &executable), "abacus"));
  // A program built before there was that field leaves junk in its place.
  options.struct_size = offsetof(ToptCompileOptions, cpu);
  ASSERT_TRUE(compileFromC(text, &options, &executable).ok());
  topt_executable_destroy(executable);
  options = {sizeof(options)};
  options.schedules = "/absent/f.schedules";
  EXPECT_TRUE(mentions(compileFromC(text, &options, &executable),
                       "cannot read the schedules in /absent/f.schedules"));
  options.struct_size = offsetof(ToptCompileOptions, schedules);
  ASSERT_TRUE(compileFromC(text, &options, &executable).ok());
  topt_executable_destroy(executable);
  options = {sizeof(options), "gpu-sim"};
  options.line_tables = true;
  EXPECT_TRUE(
      mentions(compileFromC(text, &options, &executable), "line tables"));
  options.struct_size = offsetof(ToptCompileOptions, line_tables);
  ASSERT_TRUE(compileFromC(text, &options, &executable).ok());
  topt_executable_destroy(executable);
  options = {sizeof(options), "cpu", "f", 1};
  ASSERT_TRUE(compileFromC(text, &options, &executable).ok());
  EXPECT_TRUE(mentions(statusOf(topt_run(executable, nullptr, 0, &array, 1)),
                       "expects 1 argument"));
  EXPECT_TRUE(mentions(statusOf(topt_run(executable, &array, 1, &array, 1)),
                       "argument 0 is null"));
  EXPECT_TRUE(mentions(statusOf(topt_run(executable, nullptr, 0, nullptr, 0)),
                       "there is room for 0"));
  topt_executable_destroy(executable);
}

TEST(CApi, DescribesTheSignature) {
  Builder builder("rows");
  Op x = parameter(&builder, 0, {F32, {Shape::kDynamic, 3}});
  ToptExecutable *executable;
  ASSERT_TRUE(
      compileFromC(builder.build(isFinite(x))->text(), nullptr, &executable)
          .ok());
  ASSERT_EQ(topt_parameter_count(executable), 1U);
  ASSERT_EQ(topt_result_count(executable), 1U);
  ToptShape taken = topt_parameter_shape(executable, 0);
  ToptShape given = topt_result_shape(executable, 0);
  EXPECT_EQ(taken.element_type, TOPT_F32);
  EXPECT_EQ(given.element_type, TOPT_PRED);
  for (ToptShape shape : {taken, given})
    EXPECT_EQ(Dims(shape.sizes, shape.sizes + shape.rank), Dims({-1, 3}));
  topt_executable_destroy(executable);
}

TEST(CApi, TakesEstimatesAndSpecializes) {
  Builder builder("negate");
  std::string text =
      builder.build(-parameter(&builder, 0, {F32, {Shape::kDynamic}}))->text();
  int64_t sizes[] = {8, 9};
  ToptShape eight{TOPT_F32, 1, sizes}, nine{TOPT_F32, 1, sizes + 1},
      matrix{TOPT_F32, 2, sizes};
  ToptCompileOptions options{sizeof(options)};
  options.estimates = &matrix;
  options.estimate_count = 1;
  ToptExecutable *executable;
  EXPECT_TRUE(
      mentions(compileFromC(text, &options, &executable), "another rank"));
  options.struct_size = offsetof(ToptCompileOptions, estimates);
  ASSERT_TRUE(compileFromC(text, &options, &executable).ok());

  EXPECT_TRUE(statusOf(topt_executable_specialize(executable, &eight, 1)).ok());
  EXPECT_TRUE(
      mentions(statusOf(topt_executable_specialize(executable, &matrix, 1)),
               "received 8x9xf32"));
  EXPECT_TRUE(topt_executable_is_general(executable, nullptr, 0));
  EXPECT_FALSE(topt_executable_is_general(executable, &eight, 1));
  EXPECT_TRUE(topt_executable_is_general(executable, &nine, 1));
  topt_executable_destroy(executable);
}

TEST(CApi, BindsCustomCalls) {
  Builder builder("answer");
  customCall(&builder, "answer", {}, {{S32}}, {42});
  ToptCustomCall call{
      "answer", [](ToptContext *, void *const *buffers, const int64_t *given) {
        *static_cast<int32_t *>(buffers[0]) = int32_t(given[0]);
      }};
  ToptCompileOptions options{sizeof(options)};
  options.custom_calls = &call;
  options.custom_call_count = 1;
  ToptExecutable *executable;
  ASSERT_TRUE(
      compileFromC(builder.build()->bytecode(), &options, &executable).ok());
  ToptArray *result;
  ASSERT_TRUE(statusOf(topt_run(executable, nullptr, 0, &result, 1)).ok());
  EXPECT_EQ(*static_cast<int32_t *>(topt_array_data(result)), 42);
  topt_array_destroy(result);
  topt_executable_destroy(executable);
}

} // namespace
