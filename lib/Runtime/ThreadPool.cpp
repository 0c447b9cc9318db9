//===- ThreadPool.cpp - The workers behind topt_parallel_for --------------===//
//
// Each thread gets the same contiguous share of a loop every time, so its data
// stays in its cache. It claims tasks from the front of its share, then from
// the back of the others'. The caller waits only for claimed tasks, never for a
// worker as such, so one that is asleep or descheduled delays nothing.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Context.h"
#include "Runtime/ShortLoops.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <new>
#include <optional>

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace tensor_opt::runtime;
using namespace std::chrono_literals;

/// CPUs fetch cache lines in pairs.
static constexpr size_t kFalseSharingBytes = 128;
static constexpr size_t kStackBytes = size_t(8) << 20;
/// Longer loops are claimed in chunks of several tasks.
static constexpr int64_t kMaxChunks = 1 << 20;
/// Waking a worker takes tens of microseconds, so it stays up well beyond that.
static constexpr auto kSpinTime = 500us;

/// As steady_clock, which is in the C++ library that C programs do not link.
static std::chrono::nanoseconds readClock() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1s * time.tv_sec + 1ns * time.tv_nsec;
}

/// Polls `isReady` for a few microseconds.
template <typename Predicate>
static bool spinBriefly(Predicate isReady) {
  for (int i = 0; i < 512; ++i) {
    if (isReady())
      return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("isb");
#endif
  }
  // The thread that we wait for may need this very CPU.
  sched_yield();
  return false;
}

namespace {

/// The unclaimed chunks of one thread's share. It includes the number of
/// threads, so that a worker still looking for the last loop's tasks cannot
/// claim one from a loop that it has no part in.
struct alignas(uint64_t) Share {
  uint64_t begin : 24;
  uint64_t end : 24;
  uint64_t threads : 16;
};

struct Loop {
  ToptTask task;
  void *closure;
  int64_t count;
  int64_t chunkSize;

  void runChunk(int64_t chunk, int worker) const {
    int64_t begin = chunk * chunkSize;
    int64_t end = begin + std::min(chunkSize, count - begin);
    for (int64_t i = begin; i < end; ++i)
      task(closure, i, worker);
  }
};

enum class End : uint8_t { Front, Back };

/// All that a worker needs to start is in the cache line that it polls.
struct alignas(kFalseSharingBytes) Mailbox {
  std::atomic<Share> share;
  /// Valid for whoever has claimed a chunk and not yet reported it.
  Loop loop;

  bool hasWork() const {
    Share seen = share.load();
    return seen.begin != seen.end;
  }

  /// Runs one chunk as `worker`. False if there was nothing to claim.
  bool runOne(End from, int worker) {
    Share seen = share.load(std::memory_order_relaxed), rest;
    do {
      if (seen.begin == seen.end || worker >= int(seen.threads))
        return false;
      rest = seen;
      if (from == End::Front)
        ++rest.begin;
      else
        --rest.end;
    } while (!share.compare_exchange_weak(seen, rest));
    loop.runChunk(from == End::Front ? seen.begin : rest.end, worker);
    return true;
  }
};

class alignas(kFalseSharingBytes) Sleeper {
public:
  void sleepUnless(const Mailbox &mailbox) {
    asleep = 1;
    if (!mailbox.hasWork())
      futex(FUTEX_WAIT_PRIVATE);
    asleep = 0;
  }

  void wake() {
    if (asleep && asleep.exchange(0))
      futex(FUTEX_WAKE_PRIVATE);
  }

private:
  // std::atomic::wait keeps state of its own, which a fork leaves wrong.
  void futex(int operation) {
    syscall(SYS_futex, &asleep, operation, 1, nullptr);
  }

  std::atomic<uint32_t> asleep;
};

/// One for the process, as the cores are. Worker 0 is the calling thread.
class ThreadPool {
public:
  /// False, with nothing done, if the workers are busy with another's loop.
  bool tryRun(ToptTask task, void *closure, int64_t count, int threads) {
    if (busy.exchange(true, std::memory_order_acquire))
      return false;
    int64_t done = 0;
    if (count <= ShortLoops::kMostTasks && shortLoops.shouldRunAlone(readClock))
      done = runWhileShort(task, closure, count);
    if (done < count)
      share(task, closure, done, count, startWorkers(threads));
    busy.store(false, std::memory_order_release);
    return true;
  }

private:
  /// Gives the number of tasks that it ran.
  int64_t runWhileShort(ToptTask task, void *closure, int64_t count) {
    std::chrono::nanoseconds start = readClock();
    for (int64_t done = 1;; ++done) {
      task(closure, done - 1, 0);
      if (readClock() - start > ShortLoops::kMostTime)
        shortLoops.forget();
      else if (done < count)
        continue;
      return done;
    }
  }

  /// Only a short loop can have a `first` other than 0.
  void share(ToptTask task, void *closure, int64_t first, int64_t count,
             int threads) {
    int64_t chunkSize = count <= kMaxChunks ? 1 : (count - 1) / kMaxChunks + 1;
    int64_t chunks =
        count <= kMaxChunks ? count - first : (count - 1) / chunkSize + 1;
    unfinished.store(chunks, std::memory_order_relaxed);
    for (int i = threads; i-- > 0;) {
      mailboxes[i].loop = {task, closure, count, chunkSize};
      mailboxes[i].share.store({uint64_t(first + chunks * i / threads),
                                uint64_t(first + chunks * (i + 1) / threads),
                                uint64_t(threads)},
                               std::memory_order_release);
    }
    // Either a worker about to sleep sees its share, or we see it asleep.
    std::atomic_thread_fence(std::memory_order_seq_cst);

    takePart(0, threads);
    while (!spinBriefly([&] { return unfinished == 0; }))
      continue;
  }

  void takePart(int worker, int threads) {
    // As a tree, so that no thread makes more than two system calls.
    for (int child : {2 * worker + 1, 2 * worker + 2})
      if (child < threads)
        sleepers[child].wake();

    for (int i = 0; i < threads; ++i) {
      Mailbox &mailbox = mailboxes[(worker + i) % threads];
      int64_t finished = 0;
      while (mailbox.runOne(i == 0 ? End::Front : End::Back, worker))
        ++finished;
      if (finished)
        unfinished -= finished;
    }
  }

  [[noreturn]] void work(int worker) {
    IeeeModeScope ieee;
    Mailbox &mailbox = mailboxes[worker];
    auto hasWork = [&] { return mailbox.hasWork(); };
    while (true) {
      std::optional<std::chrono::nanoseconds> idleSince;
      while (!spinBriefly(hasWork)) {
        std::chrono::nanoseconds now = readClock();
        if (!idleSince) {
          idleSince = now;
        } else if (now - *idleSince > kSpinTime) {
          sleepers[worker].sleepUnless(mailbox);
          idleSince.reset();
        }
      }
      takePart(worker, mailbox.share.load().threads);
    }
  }

  /// Gives the number of threads to be had, which is at most `wanted`.
  int startWorkers(int wanted) {
    while (workers + 1 < wanted && startWorker())
      ++workers;
    return std::min(wanted, workers + 1);
  }

  bool startWorker();

  alignas(kFalseSharingBytes) std::atomic<bool> busy;
  ShortLoops shortLoops;
  int workers = 0;
  std::atomic<int> lastNumber;
  alignas(kFalseSharingBytes) std::atomic<int64_t> unfinished;
  std::array<Mailbox, kMaxThreads> mailboxes{};
  std::array<Sleeper, kMaxThreads> sleepers;
};

} // namespace

/// It has no destructor to run, so workers may outlive `main`.
static constinit ThreadPool pool;

bool ThreadPool::startWorker() {
  // Threads do not survive a fork, so the child starts afresh.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    pthread_atfork(nullptr, nullptr, [] { new (&pool) ThreadPool; });
  });

  sigset_t signals;
  sigfillset(&signals);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setsigmask_np(&attributes, &signals);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  auto start = [](void *) -> void * {
    pthread_setname_np(pthread_self(), "tensor-opt");
    pool.work(++pool.lastNumber);
  };
  pthread_t thread;
  bool started = pthread_create(&thread, &attributes, start, nullptr) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

int64_t topt_thread_count(ToptContext *context) {
  return context ? Context::from(context).getThreadCount() : 1;
}

void topt_parallel_for(ToptContext *context, ToptTask task, void *closure,
                       int64_t count) {
  int64_t threads = std::min(topt_thread_count(context), count);
  if (threads > 1 && pool.tryRun(task, closure, count, int(threads)))
    return;
  for (int64_t i = 0; i < count; ++i)
    task(closure, i, 0);
}
