//===- Block.cpp - The threads of one block -------------------------------===//
//
// Each thread is a fibre that runs until it must meet others: its warp at a
// shuffle or an mma, or its block at a barrier. A warp runs as far ahead as the
// barriers allow, and the order of warps and lanes changes at each barrier,
// so that a race on global memory gives wrong results.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Gpu/Simulator/Block.h"

#include "Runtime/Float16.h"
#include "Runtime/Gpu/Simulator/Fiber.h"
#include "Runtime/Gpu/Simulator/Races.h"
#include "Runtime/Memory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <span>

using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::simulator;
using std::to_string;

/// For spills, the hooks and the C library. It is no power of two, lest the
/// stacks all fall on the same lines of the cache.
static constexpr size_t kSpareStackBytes = (128 << 10) + 320;

namespace {

struct Stop {
  enum Kind : uint8_t { End, Barrier, Warp } kind = End;
  int32_t site = 0;

  bool operator==(const Stop &) const = default;
};

struct Copy {
  char *to;
  const char *from;
  size_t bytes;
};

struct Thread {
  Fiber fiber;
  Stop stop;
  /// They are done only when it waits for them.
  std::vector<Copy> copies;
};

/// What each lane gives the others: at most the 24 factors of an mma.
using Offers = std::array<std::array<float, 24>, kWarpSize>;

struct Block {
  void run(char *stacks, size_t stackBytes);
  void runWarp(std::span<Thread> warp);
  void report(const std::string &problem);
  void reportDivergence(std::span<Thread> group, const char *meeting);

  int getThread() const { return int(running - threads.data()); }
  int getLane() const { return getThread() % kWarpSize; }
  size_t inTurn(size_t i, size_t count) const {
    return isForward ? i : count - 1 - i;
  }
  void wait(Stop stop) {
    running->stop = stop;
    running->fiber.yield();
  }

  const KernelImage &kernel;
  const Launch &launch;
  Traffic *traffic;
  void *shared;
  std::vector<Thread> threads;
  int64_t number = 0;
  /// Seeded by the launch alone, so that a failure repeats.
  std::minstd_rand orders{uint32_t(launch.kernel + 1)};
  bool isForward = false;
  Thread *running = nullptr;
  Offers offered{}, exchanged{};
  Races races{size_t(kernel.sharedBytes)};
  Fault fault;
};

} // namespace

static Block *block = nullptr;

void Block::report(const std::string &problem) {
  fault = DeviceError{"block " + to_string(number) + ": " + problem};
}

void Block::reportDivergence(std::span<Thread> group, const char *meeting) {
  auto describe = [&](const Thread &thread) {
    const char *doing[] = {" has ended", " waits at the barrier at site ",
                           " waits for its warp at site "};
    return "thread " + to_string(&thread - threads.data()) +
           doing[thread.stop.kind] +
           (thread.stop.kind == Stop::End ? "" : to_string(thread.stop.site));
  };
  for (const Thread &thread : group)
    if (thread.stop != group.front().stop)
      return report(std::string("divergent ") + meeting + ": " +
                    describe(group.front()) + ", but " + describe(thread));
}

void Block::runWarp(std::span<Thread> warp) {
  while (!fault) {
    for (size_t i = 0; i < warp.size() && !fault; ++i) {
      running = &warp[inTurn(i, warp.size())];
      running->fiber.resume();
    }
    if (traffic)
      traffic->endRequests();
    if (fault || std::ranges::none_of(warp, [](const Thread &thread) {
          return thread.stop.kind == Stop::Warp;
        }))
      return;
    if (warp.size() < kWarpSize)
      return report("a shuffle or mma needs a whole warp, but has " +
                    to_string(warp.size()) + " threads");
    reportDivergence(warp, "warp");
    exchanged = offered;
  }
}

void Block::run(char *stacks, size_t stackBytes) {
  std::memset(shared, kPoison, kernel.sharedBytes);
  for (Thread &thread : threads)
    thread.fiber.reset(stacks += stackBytes, [] {
      block->kernel.thread(block->launch.arguments);
      if (!block->running->copies.empty())
        block->report("a thread has ended with copies under way");
      block->wait({Stop::End});
    });

  size_t warps = (threads.size() + kWarpSize - 1) / kWarpSize;
  do {
    races.order();
    isForward = orders() & 0x100;
    for (size_t i = 0; i < warps; ++i) {
      auto rest = std::span(threads).subspan(inTurn(i, warps) * kWarpSize);
      runWarp(rest.first(std::min<size_t>(rest.size(), kWarpSize)));
    }
    if (!fault)
      reportDivergence(threads, "barrier");
  } while (!fault && threads.front().stop.kind != Stop::End);
}

Fault simulator::runBlocks(const KernelImage &kernel, const Launch &launch,
                           Traffic *traffic) {
  size_t stackBytes = kSpareStackBytes + (kernel.localBytes + 63) / 64 * 64;
  // Kept from launch to launch, since fresh pages cost more than a small one.
  static char *stacks = nullptr;
  static size_t capacity = 0;
  if (size_t needed = stackBytes * launch.threads; needed > capacity) {
    std::free(stacks);
    stacks = static_cast<char *>(std::aligned_alloc(64, needed));
    capacity = stacks ? needed : 0;
  }
  Buffer shared(allocate(kernel.sharedBytes));
  if (!stacks || !shared)
    return DeviceError{"not enough memory for its threads", true};

  Block state{kernel, launch, traffic, shared.get(),
              std::vector<Thread>(launch.threads)};
  block = &state;
  for (state.number = launch.blocks - 1; state.number >= 0 && !state.fault;
       --state.number) {
    state.run(stacks, stackBytes);
    if (traffic)
      traffic->endBlock();
  }
  block = nullptr;
  return state.fault;
}

static int32_t readRegister(int32_t which) {
  int64_t values[] = {block->getThread(), block->number, block->launch.threads,
                      block->launch.blocks};
  return int32_t(values[which]);
}

static void *getShared() { return block->shared; }

static void checkAccess(uintptr_t address, size_t bytes, uintptr_t buffer,
                        size_t size, uint64_t packed) {
  auto access = std::bit_cast<Access>(packed);
  bool isInside = bytes <= size && address - buffer <= size - bytes;
  bool isValid = isInside && (address & (access.alignment - 1)) == 0;
  if (isValid && block->traffic && access.space == Space::Global)
    block->traffic->add(block->getLane(), access, address, bytes);
  std::optional<std::string> race;
  if (isValid && access.space == Space::Shared)
    race = block->races.add(
        block->getThread(), access.kind,
        address - reinterpret_cast<uintptr_t>(block->shared), bytes);
  if (isValid && !race)
    return;
  const char *spaces[] = {"global", "shared", "local"};
  block->report((race       ? "race: thread "
                 : isInside ? "misaligned access: thread "
                            : "out of bounds: thread ") +
                to_string(block->getThread()) +
                (access.kind == Access::Read ? " reads " : " writes ") +
                to_string(bytes) + " bytes at offset " +
                to_string(int64_t(address - buffer)) + " of a " +
                spaces[int(access.space)] + " buffer of " + to_string(size) +
                " bytes" +
                (race ? ", which " + *race + " with no barrier between" : ""));
  block->wait({Stop::End});
}

static void waitAtBarrier(int32_t site) { block->wait({Stop::Barrier, site}); }

static uint64_t shuffle(int32_t site, int32_t mode, uint32_t members,
                        uint32_t value, uint32_t operand, uint32_t control) {
  if (members != ~0U)
    block->report("only shuffles of a whole warp are simulated");
  int lane = block->getLane();
  std::memcpy(block->offered[lane].data(), &value, sizeof(value));
  block->wait({Stop::Warp, site});

  int distance = int(operand % kWarpSize);
  int segment = int((control >> 8) % kWarpSize);
  int limit = (lane & segment) | (int(control % kWarpSize) & ~segment);
  int sources[] = {lane - distance, lane + distance, lane ^ distance,
                   (lane & segment) | (distance & ~segment)};
  int source = sources[mode];
  bool isValid = Shuffle(mode) == Shuffle::Up ? source >= limit //
                                              : source <= limit;
  std::memcpy(&value, block->exchanged[isValid ? source : lane].data(),
              sizeof(value));
  return uint64_t(isValid) << 32 | value;
}

static float readFactor(Factor kind, uint32_t word, int position) {
  switch (kind) {
  case Factor::F16:
    return float(kF16.widen(word >> (16 * position)));
  case Factor::BF16:
    return float(kBF16.widen(word >> (16 * position)));
  case Factor::S8:
    return int8_t(word >> (8 * position));
  default:
    return uint8_t(word >> (8 * position));
  }
}

/// Lane 4g + t has the words t and t + 4 of the rows g and g + 8 and of the
/// column g, and the sums of those rows in the columns 2t and 2t + 1.
static void multiplyFragments(int32_t site, int32_t rowKind, int32_t columnKind,
                              uint32_t *words) {
  constexpr int kRowWords = 4, kFactorWords = 6;
  bool isInteger = Factor(rowKind) >= Factor::S8;
  int lane = block->getLane(), perWord = isInteger ? 4 : 2;
  for (int word = 0; word < kFactorWords; ++word)
    for (int i = 0; i < perWord; ++i)
      block->offered[lane][word * perWord + i] = readFactor(
          Factor(word < kRowWords ? rowKind : columnKind), words[word], i);
  block->wait({Stop::Warp, site});

  for (int i = 0; i < 4; ++i) {
    int column = lane % 4 * 2 + i % 2;
    double sum = 0;
    for (int word = 0; word < 8; ++word) {
      int t = word % 4, high = word / 4;
      for (int term = 0; term < perWord; ++term)
        sum += double(block->exchanged[lane / 4 * 4 + t]
                                      [(high * 2 + i / 2) * perWord + term]) *
               block->exchanged[column * 4 + t]
                               [(kRowWords + high) * perWord + term];
    }
    uint32_t &total = words[kFactorWords + i];
    total =
        isInteger
            ? total + int32_t(sum)
            : std::bit_cast<uint32_t>(float(std::bit_cast<float>(total) + sum));
  }
}

/// Lane 8m + r names row r of matrix m. Lane 4g + t gets the elements 2t and
/// 2t + 1 of the row g of each, or of its column g.
static void loadMatrices(int32_t site, int32_t transposes, const void *row,
                         uint16_t *results) {
  using Row = std::array<uint16_t, 8>;
  int lane = block->getLane();
  std::memcpy(block->offered[lane].data(), row, sizeof(Row));
  block->wait({Stop::Warp, site});
  for (int i = 0; i < 8; ++i) {
    int line = lane / 4, place = lane % 4 * 2 + i % 2;
    if (transposes)
      std::swap(line, place);
    Row named;
    std::memcpy(&named, block->exchanged[i / 2 * 8 + line].data(), sizeof(Row));
    results[i] = named[place];
  }
}

static void startCopy(char *to, const char *from, int32_t bytes) {
  std::memset(to, kPoison, bytes);
  block->running->copies.push_back({to, from, size_t(bytes)});
}

static void finishCopies() {
  auto shared = reinterpret_cast<uintptr_t>(block->shared);
  for (auto [to, from, bytes] : block->running->copies) {
    checkAccess(
        reinterpret_cast<uintptr_t>(to), bytes, shared,
        block->kernel.sharedBytes,
        std::bit_cast<uint64_t>(Access{0, 1, Space::Shared, Access::Write}));
    std::memcpy(to, from, bytes);
  }
  block->running->copies.clear();
}

/// The hardware flushes the subnormals of this instruction in any mode.
static float addAtomically(float *address, float value) {
  auto flush = [](float x) {
    return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x;
  };
  float old = *address;
  *address = flush(flush(old) + flush(value));
  return old;
}

std::vector<Symbol> hooks::getSymbols() {
  auto bind = [](const char *name, auto *function) {
    return Symbol{name, reinterpret_cast<void *>(function)};
  };
  return {bind(kRead, readRegister),         bind(kShared, getShared),
          bind(kAccess, checkAccess),        bind(kBarrier, waitAtBarrier),
          bind(kShuffle, shuffle),           bind(kMma, multiplyFragments),
          bind(kLoadMatrices, loadMatrices), bind(kStartCopy, startCopy),
          bind(kFinishCopies, finishCopies), bind(kAtomicAdd, addAtomically)};
}
