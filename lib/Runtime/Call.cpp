//===- Call.cpp - Calls of code that was compiled ahead of time -----------===//

#include "Runtime/Context.h"

#include <algorithm>
#include <cstdio>

#include <sched.h>

using namespace tensor_opt::runtime;

const char *topt_call(ToptEntry entry, void *const *buffers, void *workspace,
                      int32_t threads) {
  // Read once, as a system call takes longer than a small program.
  static std::atomic<int> cpus;
  if (cpus.load(std::memory_order_relaxed) == 0) {
    cpu_set_t mask;
    bool known = sched_getaffinity(0, sizeof(mask), &mask) == 0;
    cpus = known ? std::min(CPU_COUNT(&mask), kMaxThreads) : kMaxThreads;
  }

  Context context(std::min<int>(threads, cpus), /*stopFlag=*/nullptr);
  IeeeModeScope ieee;
  entry(&context, buffers, workspace);
  if (!context.getFailure())
    return nullptr;
  static thread_local char message[1024];
  std::snprintf(message, sizeof(message), "%s", context.getFailure());
  return message;
}
