//===- ClientTest.cpp - Compiling once, and running often -----------------===//

#include "Helpers.h"

#include "TensorOpt-c/Client.h"

#include <atomic>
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

TEST(CApi, ReturnsErrorsAndThrowsNothing) {
  auto messageOf = [](ToptError *error) {
    Status status(Status::Code::InvalidArgument,
                  error ? topt_error_message(error) : "");
    topt_error_destroy(error);
    return status;
  };
  ToptExecutable *executable;
  EXPECT_TRUE(mentions(
      messageOf(topt_compile("no", 2, nullptr, nullptr, 0, &executable)),
      ":1:1"));
  ToptArray *array;
  int64_t size = -5;
  EXPECT_TRUE(mentions(
      messageOf(topt_array_create({TOPT_F32, 1, &size}, nullptr, &array)),
      "[-5]"));

  std::string text = "func.func @f(%x: tensor<f32>) -> tensor<f32> {"
                     "  return %x : tensor<f32> }";
  ASSERT_FALSE(
      topt_compile(text.data(), text.size(), "f", "cpu", 1, &executable));
  EXPECT_TRUE(mentions(messageOf(topt_run(executable, nullptr, 0, &array, 1)),
                       "expects 1 argument"));
  EXPECT_TRUE(mentions(messageOf(topt_run(executable, nullptr, 0, nullptr, 0)),
                       "there is room for 0"));
  topt_executable_destroy(executable);
}

} // namespace
