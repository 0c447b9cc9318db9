//===- Context.h - The state of one call ----------------------------------===//

#ifndef TENSOROPT_RUNTIME_CONTEXT_H
#define TENSOROPT_RUNTIME_CONTEXT_H

#include "TensorOpt/Runtime/ABI.h"

#include <atomic>
#include <cstdint>

/// The part of a context that compiled code reads. Object files from every
/// release rely on its layout.
struct ToptContext {
  /// While it points at a value other than 0, every `while` ends early.
  const volatile int32_t *stop;
};

namespace tensor_opt::runtime {

/// The most threads that work on one call, the caller included.
inline constexpr int kMaxThreads = 1024;

class HostFunctions;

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

  HostFunctions *hostFunctions = nullptr;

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

#endif // TENSOROPT_RUNTIME_CONTEXT_H
