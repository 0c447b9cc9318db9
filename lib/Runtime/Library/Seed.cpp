//===- Seed.cpp - Fresh states for random generators ----------------------===//

#include "TensorOpt/Runtime/ABI.h"

#include <atomic>

/// Writes two ui64, the key and counter of a stream that no earlier call gave.
extern "C" void topt_next_seed(ToptContext *context, void *const *buffers,
                               const int64_t *parameters) {
  static std::atomic<uint64_t> streams;
  auto *state = static_cast<uint64_t *>(buffers[0]);
  state[0] = streams++;
  state[1] = 0;
}
