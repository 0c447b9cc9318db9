//===- ABI.h - What compiled code and the runtime agree on --------*- C -*-===//
//
// Buffers are dense and row-major, aligned to their element's real part. A
// boolean is one byte, 0 or 1. Results overlap neither arguments nor each
// other.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_ABI_H
#define TENSOROPT_RUNTIME_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TOPT_WORKSPACE_ALIGNMENT = 64 };

/// The state of one call. The runtime keeps more behind these fields.
typedef struct ToptContext {
  /// While it points at a value other than 0, every `while` ends early.
  const volatile int32_t *stop;
} ToptContext;

/// A compiled function. `buffers` holds the arguments, then the results.
/// `workspace` holds the function's `topt.arena_bytes`, followed by its
/// `topt.scratch_bytes` once for each thread.
typedef void (*ToptEntry)(ToptContext *context, void *const *buffers,
                          void *workspace);

/// One piece of a parallel loop. `worker` is below the call's thread count, and
/// no two tasks run on the same worker at once.
typedef void (*ToptTask)(void *closure, int64_t task, int64_t worker);

/// Runs tasks 0 to `count` - 1, and returns when all have finished.
void topt_parallel_for(ToptContext *context, ToptTask task, void *closure,
                       int64_t count);

/// What a library call names. `buffers` holds the operands, then the results;
/// `parameters` holds constants, such as sizes, that the compiler chose.
typedef void (*ToptLibraryFunction)(ToptContext *context, void *const *buffers,
                                    const int64_t *parameters);

/// Makes the call end with an error. The first message is kept.
void topt_fail(ToptContext *context, const char *message);

#ifdef __cplusplus
}
#endif

#endif // TENSOROPT_RUNTIME_ABI_H
