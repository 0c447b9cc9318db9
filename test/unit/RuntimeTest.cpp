//===- RuntimeTest.cpp - Threads, buffers, limits and symbols -------------===//

#include "Runtime/Context.h"
#include "Runtime/Float16.h"
#include "Runtime/GuardPages.h"
#include "Runtime/Machine.h"
#include "Runtime/Memory.h"
#include "Runtime/Symbols.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <gmock/gmock.h>

#include <cfenv>
#include <fstream>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

using namespace tensor_opt::runtime;

template <typename Body>
static void parallelFor(int threads, int64_t count, Body body) {
  Context context(threads, nullptr);
  auto task = [](void *closure, int64_t task, int64_t worker) {
    (*static_cast<Body *>(closure))(task, worker);
  };
  topt_parallel_for(&context, task, &body, count);
}

/// Each task runs once, on a worker in range that runs no other just then.
static bool runsEachTaskOnce(int threads, int64_t count) {
  std::vector<std::atomic<uint8_t>> runs(count), busy(threads);
  std::atomic<bool> good = true;
  parallelFor(threads, count, [&](int64_t task, int64_t worker) {
    if (worker >= threads || busy[worker].exchange(1)) {
      good = false;
      return;
    }
    ++runs[task];
    busy[worker] = 0;
  });
  return good && std::ranges::all_of(runs, [](auto &n) { return n == 1; });
}

/// Two tasks that each wait for the other need two threads.
static bool runsTasksAtOnce() {
  std::atomic<int> started = 0, met = 0;
  auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  parallelFor(2, 2, [&](int64_t, int64_t) {
    ++started;
    while (started < 2 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
    met += started == 2;
  });
  return met == 2;
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (int threads : {7, 1, 2, 3})
    for (int64_t count : {0, 1, 2, 6, 7, 8, 1000})
      EXPECT_TRUE(runsEachTaskOnce(threads, count)) << threads << " " << count;
}

TEST(ThreadPool, RunsALongLoopInChunks) {
  EXPECT_TRUE(runsEachTaskOnce(3, (1 << 20) + 3));
}

TEST(ThreadPool, WakesSleepingWorkers) {
  EXPECT_TRUE(runsTasksAtOnce());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_TRUE(runsTasksAtOnce());
}

TEST(ThreadPool, ServesManyCallers) {
  std::vector<std::jthread> callers;
  for (int threads = 1; threads <= 4; ++threads)
    callers.emplace_back([threads] {
      for (int count = 0; count < 200; ++count)
        EXPECT_TRUE(runsEachTaskOnce(threads, count));
    });
}

TEST(ThreadPool, WorksAfterAFork) {
  ASSERT_TRUE(runsTasksAtOnce());
  pid_t child = fork();
  if (child == 0)
    _exit(runsTasksAtOnce() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Context, KeepsTheFirstFailureAndStopsLoops) {
  Context context(1, nullptr);
  EXPECT_EQ(context.getFailure(), nullptr);
  EXPECT_FALSE(*context.stop);
  topt_fail(&context, "first");
  topt_fail(&context, "second");
  EXPECT_STREQ(context.getFailure(), "first");
  EXPECT_TRUE(*context.stop);
}

TEST(Context, RoundsToNearestWhateverTheCallerDoes) {
  volatile float one = 1, tiny = 1e-20F, inside, outside;
  std::fesetround(FE_UPWARD);
  {
    IeeeModeScope ieee;
    inside = one + tiny;
  }
  outside = one + tiny;
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(float(inside), 1);
  EXPECT_GT(float(outside), 1);
}

TEST(Memory, BuffersAreAlignedAndWhole) {
  for (size_t bytes : {0, 1, 100, 32 << 10, 100'001, 3 << 20}) {
    Buffer buffer(allocate(bytes));
    ASSERT_TRUE(buffer);
    EXPECT_EQ(uintptr_t(buffer.get()) % TOPT_WORKSPACE_ALIGNMENT, 0U);
    std::memset(buffer.get(), 1, bytes);
  }
}

TEST(Memory, ReusesOnlyWhatWasReleased) {
  constexpr size_t kBytes = 1 << 20;
  Buffer held(allocate(kBytes));
  void *released = allocate(kBytes);
  EXPECT_NE(released, held.get());
  release(released);
  EXPECT_GE(getRecycledBytes(), kBytes);
  EXPECT_NE(Buffer(allocate(kBytes / 8)).get(), released);
  EXPECT_EQ(Buffer(allocate(kBytes)).get(), released);
}

TEST(Memory, KeepsABoundedAmount) {
  std::vector<Buffer> buffers;
  for (int i = 0; i < 64; ++i)
    buffers.emplace_back(allocate(getMemoryLimit() / 256));
  buffers.clear();
  EXPECT_LE(getRecycledBytes(), size_t(getMemoryLimit() / 8));
}

TEST(Memory, RefusesMoreThanThereIs) {
  EXPECT_EQ(allocate(getMemoryLimit() + 1), nullptr);
  EXPECT_EQ(allocate(SIZE_MAX), nullptr);
}

static CgroupLimits
readLimits(std::initializer_list<std::pair<std::string, std::string>> files) {
  llvm::SmallString<64> directory;
  EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("cgroup", directory));
  std::string root = directory.str().str() + "/";
  for (const auto &[name, contents] : files) {
    EXPECT_FALSE(llvm::sys::fs::create_directories(
        llvm::sys::path::parent_path(root + name)));
    std::ofstream(root + name) << contents;
  }
  CgroupLimits limits = readCgroupLimits(root + "self", root);
  EXPECT_FALSE(llvm::sys::fs::remove_directories(directory));
  return limits;
}

TEST(GuardPagesDeathTest, AStrayWriteOnEitherSideIsFatal) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto writeAt = [](ptrdiff_t offset) {
    void *buffer = allocateGuarded(100);
    static_cast<volatile char *>(buffer)[offset] = 0;
    releaseGuarded(buffer);
  };
  writeAt(0);
  writeAt(99);
  EXPECT_DEATH(writeAt(-1), "");
  EXPECT_DEATH(writeAt(100), "wrote outside a buffer of 100 bytes");
}

TEST(Machine, TakesTheTightestLimitOfCgroupV2) {
  CgroupLimits limits = readLimits({{"self", "0::/a/b\n"},
                                    {"a/cpu.max", "250000 100000\n"},
                                    {"a/memory.max", "2000\n"},
                                    {"a/b/cpu.max", "max 100000\n"},
                                    {"a/b/memory.max", "1000\n"}});
  EXPECT_EQ(limits.cpus, 3);
  EXPECT_EQ(limits.memoryBytes, 1000);
}

TEST(Machine, ReadsCgroupV1) {
  CgroupLimits limits =
      readLimits({{"self", "5:cpuset:/\n4:cpu,cpuacct:/docker/x\n"},
                  {"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                  {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(limits.cpus, 1);
  EXPECT_EQ(limits.memoryBytes, std::nullopt);
}

TEST(Machine, ThreadCountFollowsTheAffinityMask) {
  std::jthread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(getDefaultThreadCount(), 1);
  });
}

static void expectSameAsAPFloat(Float16Format format,
                                const llvm::fltSemantics &semantics) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    double value =
        llvm::APFloat(semantics, llvm::APInt(16, bits)).convertToDouble();
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(format.widen(format.narrow(format.widen(bits)))));
      continue;
    }
    ASSERT_EQ(format.widen(bits), value);
    ASSERT_EQ(format.narrow(value), bits);
    if (bits % 0x8000 == 0 || std::isinf(value))
      continue;
    double tie = (value + format.widen(bits - 1)) / 2;
    ASSERT_EQ(format.narrow(tie), bits & ~1U);
    ASSERT_EQ(format.narrow(std::nextafter(tie, value)), bits);
  }
}

TEST(Float16, ConvertsEveryValueAndTie) {
  expectSameAsAPFloat(kF16, llvm::APFloat::IEEEhalf());
  expectSameAsAPFloat(kBF16, llvm::APFloat::BFloat());
  EXPECT_EQ(kF16.widen(kF16.narrow(65519.99)), 65504);
  EXPECT_EQ(kF16.widen(kF16.narrow(65520)), INFINITY);
}

TEST(Symbols, FindsWhatCompiledCodeCalls) {
  EXPECT_EQ(findSymbol("topt_fail"), reinterpret_cast<void *>(&topt_fail));
  for (const char *name : {"sinf", "memcpy", "__truncdfbf2", "__truncdfhf2"})
    EXPECT_NE(findSymbol(name), nullptr) << name;
  EXPECT_EQ(findSymbol("no_such_function"), nullptr);
}
