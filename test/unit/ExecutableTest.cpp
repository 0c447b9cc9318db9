//===- ExecutableTest.cpp - Compiling and calling from C++ ----------------===//

#include "Testing.h"

#include "Execution/Executable.h"
#include "Execution/Specializations.h"

#include <thread>

using namespace tensor_opt;
using namespace tensor_opt::testing;
using ::testing::HasSubstr;

static llvm::Expected<std::unique_ptr<Executable>>
compile(const std::string &text, CompileOptions options = {}) {
  options.verifyPasses = true;
  return Executable::compile({text, "test.mlir"}, options);
}

static std::string squareOf(llvm::StringRef type,
                            llvm::StringRef name = "main") {
  return llvm::formatv(R"(
    func.func @{1}(%x: tensor<{0}>) -> tensor<{0}> {{
      %y = stablehlo.multiply %x, %x : tensor<{0}>
      return %y : tensor<{0}>
    })",
                       type, name);
}

static std::string call(const Executable &executable,
                        const std::string &argument) {
  auto results = executable.run(literal(argument));
  return results ? print(results->front()) : messageOf(results.takeError());
}

TEST(Executable, RunsAndChecksItsArguments) {
  auto square = valueOf(compile(squareOf("2xf32")));
  EXPECT_EQ(square->getSignature().str(), "@main(2xf32) -> (2xf32)");
  EXPECT_EQ(call(*square, "2xf32=2 3"), "2xf32=4 9");
  EXPECT_EQ(call(*square, "3xf32"),
            "argument 0 of @main: expected 2xf32, but received 3xf32");
  EXPECT_THAT(call(*square, "2xf64"), HasSubstr(".astype(np.float32)"));
  EXPECT_EQ(messageOf(square->run({})),
            "@main(2xf32) expects 1 argument, but received 0");
}

TEST(Executable, ChoosesItsFunction) {
  std::string two = squareOf("i32", "exp") + squareOf("f32", "other");
  EXPECT_THAT(messageOf(compile(two)), HasSubstr("@exp, @other"));
  EXPECT_THAT(messageOf(compile(two, {{.function = "f"}})),
              HasSubstr("no function @f"));
  EXPECT_EQ(call(*valueOf(compile(two, {{.function = "exp"}})), "i32=3"),
            "i32=9");
  EXPECT_EQ(call(*valueOf(compile(squareOf("i32", "f"))), "i32=3"), "i32=9");
}

TEST(Executable, GivesThePlaceOfAnError) {
  Failure failure = Failure::from(compile("\n  nonsense").takeError());
  EXPECT_EQ(failure.place.file, "test.mlir");
  EXPECT_EQ(failure.place.line, 2U);
  EXPECT_EQ(failure.place.column, 3U);
  EXPECT_THAT(failure.text, HasSubstr("\n  nonsense\n  ^"));
}

static Shape integers(int64_t size) { return {client::S32, {size}}; }

TEST(Executable, ServesEverySizeWithOneCode) {
  auto square = valueOf(compile(squareOf("?xi32")));
  ASSERT_NE(square->getGeneral(), nullptr);
  for (int64_t size : {1, 7, 1000}) {
    SizedCode sized = valueOf(square->prepare(integers(size)));
    EXPECT_EQ(&sized.getCode(), square->getGeneral());
    EXPECT_EQ(sized.getResults().front(), integers(size));
  }
  EXPECT_EQ(call(*square, "3xi32=1 2 3"), "3xi32=1 4 9");

  SizedCode own = valueOf(square->specialize(integers(3)));
  EXPECT_FALSE(own.getCode().isGeneral());
  EXPECT_EQ(&valueOf(square->prepare(integers(3))).getCode(), &own.getCode());
  EXPECT_TRUE(square->runsGeneral(integers(4)));
}

TEST(Executable, TakesStoredGeneralCodeOnlyForItsEstimates) {
  CompileOptions options{{.estimates = {{100}}}};
  options.keepsCode = true;
  std::string stored;
  llvm::raw_string_ostream os(stored);
  valueOf(compile(squareOf("?xi32"), options))->storeCode(os);

  // Stored code is taken on trust, so another program shows whose code runs.
  std::string twice = squareOf("?xi32");
  twice.replace(twice.find("multiply"), strlen("multiply"), "add");
  options.storedCode = stored;
  EXPECT_EQ(call(*valueOf(compile(twice, options)), "2xi32=3 4"), "2xi32=9 16");
  options.estimates = {{200}};
  EXPECT_EQ(call(*valueOf(compile(twice, options)), "2xi32=3 4"), "2xi32=6 8");
}

TEST(Executable, KeepsTheRequestedAndTheMostRecentSpecializations) {
  CompileOptions options{{.optimize = false}};
  options.alwaysSpecializes = true;
  auto square = valueOf(compile(squareOf("?xi32"), options));
  auto has = [&](int64_t size) {
    return square->findCompiled(size).has_value();
  };
  valueOf(square->specialize(integers(1000)));
  SizedCode evicted = valueOf(square->prepare(integers(1)));
  valueOf(square->prepare(integers(0)));
  for (size_t size = 2; size <= Specializations::kMaxRecent; ++size) {
    valueOf(square->prepare(integers(int64_t(size))));
    EXPECT_TRUE(has(0));
  }
  EXPECT_FALSE(has(1));
  EXPECT_TRUE(has(2));
  EXPECT_TRUE(has(1000));

  // Code lives for as long as somebody holds it.
  int32_t argument = 5, result = 0;
  void *buffers[] = {&argument, &result};
  square.reset();
  EXPECT_EQ(messageOf(evicted.run(buffers)), "");
  EXPECT_EQ(result, 25);
}

TEST(Executable, IsSharedByThreadsWhileOthersCompile) {
  auto shared = valueOf(compile(squareOf("?xi32")));
  std::vector<std::jthread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&, i] {
      std::string shape = std::to_string(i % 2 ? 3 : 100'000) + "xi32=";
      Literal argument = literal(shape + std::to_string(i));
      Literal expected = literal(shape + std::to_string(i * i));
      for (int round = 0; round < 50; ++round)
        EXPECT_TRUE(getBytes(valueOf(shared->run(argument))[0]) ==
                    getBytes(expected));
    });
    threads.emplace_back([] {
      EXPECT_EQ(call(*valueOf(compile(squareOf("i32"))), "i32=4"), "i32=16");
    });
  }
}

TEST(Executable, StopsAnEndlessLoop) {
  auto endless = valueOf(compile(R"(
    func.func @main(%x: tensor<f32>) -> tensor<f32> {
      %y = topt.while (%x) : (tensor<f32>) -> tensor<f32> cond(%c: tensor<f32>) {
        %more = topt.compare eq %c, %c : (tensor<f32>, tensor<f32>) -> tensor<i1>
        topt.yield %more : tensor<i1>
      } body(%c: tensor<f32>) {
        %next = topt.add %c, %c : tensor<f32>
        topt.yield %next : tensor<f32>
      }
      return %y : tensor<f32>
    })"));
  EXPECT_TRUE(endless->getFixed()->getCode().hasUnboundedLoop());
  EXPECT_EQ(call(*endless, "f32=nan"), "f32=nan");

  volatile int32_t stop = 0;
  std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
  });
  EXPECT_EQ(messageOf(endless->run(literal("f32=1"), &stop)),
            "@main was stopped");
}
