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

/// The state of one call, which the runtime owns.
typedef struct ToptContext ToptContext;

/// A function from the CPU pipeline. `buffers` holds the arguments, then the
/// results. `workspace` has as many bytes as the function's attribute
/// `topt.arena_bytes`, plus its `topt.scratch_bytes` for each thread.
typedef void (*ToptEntry)(ToptContext *context, void *const *buffers,
                          void *workspace);

/// Comes with an entry whose arguments have `?` sizes. `given` has those, in
/// order. It fills `sizes`, of the length `topt.size_count`, which the entry
/// then takes as its last buffer. Gives null, or a constant message that says
/// why the entry must not run with such arguments.
typedef const char *(*ToptSizes)(const int64_t *given, int64_t *sizes);

/// What a caller reads in `sizes`. The first two replace the entry's
/// attributes. From the last on come all sizes of each result in turn.
enum {
  TOPT_ARENA_BYTES,
  TOPT_SCRATCH_BYTES,
  TOPT_DEVICE_ARENA_BYTES,
  TOPT_RESULT_SIZES
};

/// Runs `entry` on at most `threads` threads. Gives null, or a message that
/// lasts until this thread's next failed call.
const char *topt_call(ToptEntry entry, void *const *buffers, void *workspace,
                      int32_t threads);

/// One piece of a parallel loop. `worker` is below the call's thread count, and
/// no two tasks run on the same worker at once.
typedef void (*ToptTask)(void *closure, int64_t task, int64_t worker);

/// Runs tasks 0 to `count` - 1, and returns when all have finished.
void topt_parallel_for(ToptContext *context, ToptTask task, void *closure,
                       int64_t count);

/// The most threads that work on the call.
int64_t topt_thread_count(ToptContext *context);

/// What a `topt.custom_call` names. `buffers` holds its inputs, then its
/// results, and `parameters` is its attribute of that name. It must not throw.
typedef void (*ToptLibraryFunction)(ToptContext *context, void *const *buffers,
                                    const int64_t *parameters);

/// Makes the call end with an error. The first message is kept.
void topt_fail(ToptContext *context, const char *message);

#ifdef __cplusplus
}
#endif

#endif // TENSOROPT_RUNTIME_ABI_H
