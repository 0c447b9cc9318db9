//===- VectorRoutines.cpp - Chooses the width of vectors ------------------===//

#include "Runtime/Library/VectorRoutines.h"

#include "Runtime/Library/Tasks.h"

#if defined(__x86_64__)
// Written in C, whose boolean it uses.
#define _Bool bool // NOLINT(bugprone-reserved-identifier)
#include <sys/platform/x86.h>
#endif

using namespace tensor_opt::runtime;

const VectorRoutines &VectorRoutines::get() {
#if defined(__x86_64__)
  // The C library's answer, which GLIBC_TUNABLES can narrow.
  if (CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512DQ) &&
      CPU_FEATURE_ACTIVE(AVX512VL))
    return wide::kRoutines;
#endif
  return narrow::kRoutines;
}

void topt_fft(ToptContext *context, void *const *buffers,
              const int64_t *parameters) {
  reportingErrors(context, [&] {
    VectorRoutines::get().fft(context, buffers, parameters);
  });
}
