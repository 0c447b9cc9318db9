//===- Context.cpp - The state of one call --------------------------------===//

#include "Runtime/Context.h"

#include <cstdio>
#include <cstdlib>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

using namespace tensor_opt::runtime;

static constexpr int32_t kKeepGoing = 0;
static constexpr int32_t kStop = 1;

Context::Context(int threads, const volatile int32_t *stopFlag)
    : ToptContext{stopFlag ? stopFlag : &kKeepGoing}, threads(threads) {}

void Context::fail(const char *text) {
  if (failed.exchange(true))
    return;
  std::snprintf(message, sizeof(message), "%s", text);
  // A loop that waits for a result that never came might not end.
  stop = &kStop;
}

void topt_fail(ToptContext *context, const char *message) {
  if (context)
    return Context::from(context).fail(message);
  std::fprintf(stderr, "error: %s\n", message);
  std::abort();
}

#if defined(__x86_64__)
static constexpr uint64_t kIeeeMode = _MM_MASK_MASK;
static uint64_t getMode() { return _mm_getcsr() & ~_MM_EXCEPT_MASK; }
static void setMode(uint64_t mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
static constexpr uint64_t kIeeeMode = 0;
static uint64_t getMode() {
  uint64_t mode;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
static void setMode(uint64_t mode) { asm volatile("msr fpcr, %0" ::"r"(mode)); }
#else
#error "TensorOpt's runtime supports x86-64 and AArch64"
#endif

// Writing the mode stalls the pipeline, and is seldom needed.
IeeeModeScope::IeeeModeScope() : saved(getMode()) {
  if (saved != kIeeeMode)
    setMode(kIeeeMode);
}

IeeeModeScope::~IeeeModeScope() {
  if (saved != kIeeeMode)
    setMode(saved);
}
