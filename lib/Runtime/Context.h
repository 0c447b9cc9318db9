//===- Context.h - The state of one call ----------------------------------===//

#ifndef TENSOROPT_RUNTIME_CONTEXT_H
#define TENSOROPT_RUNTIME_CONTEXT_H

#include "TensorOpt/Runtime/ABI.h"

#include <atomic>
#include <cstdint>

namespace tensor_opt::runtime {

/// The most threads that work on one call, the caller included.
inline constexpr int kMaxThreads = 1024;

/// What every `ToptContext *` points at.
class Context : public ToptContext {
public:
  /// `stopFlag` may be null.
  Context(int threads, const volatile int32_t *stopFlag);

  static Context &from(ToptContext *context) {
    return *static_cast<Context *>(context);
  }

  int getThreadCount() const { return threads; }

  /// Keeps the first message. Tasks may call this at the same time.
  void fail(const char *text);

  /// The first message, or null. Only for when the call has returned.
  const char *getFailure() const { return failed ? message : nullptr; }

private:
  int threads;
  std::atomic<bool> failed = false;
  char message[1024];
};

/// While it lives, this thread rounds to nearest, keeps subnormals and does not
/// trap. Libraries built with -ffast-math leave threads in other modes.
class IeeeModeScope {
public:
  IeeeModeScope();
  ~IeeeModeScope();
  IeeeModeScope(const IeeeModeScope &) = delete;
  IeeeModeScope &operator=(const IeeeModeScope &) = delete;

private:
  uint64_t saved;
};

} // namespace tensor_opt::runtime

/// What an object file from tensor-opt calls, so its signature never changes.
/// Gives null, or a message that lasts until this thread's next failed call.
extern "C" const char *topt_call(ToptEntry entry, void *const *buffers,
                                 void *workspace, int32_t threads);

#endif // TENSOROPT_RUNTIME_CONTEXT_H
