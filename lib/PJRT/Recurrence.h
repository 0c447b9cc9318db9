//===- Recurrence.h - Weights that come back call after call --------------===//

#ifndef TENSOROPT_PJRT_RECURRENCE_H
#define TENSOROPT_PJRT_RECURRENCE_H

#include "Execution/Executable.h"

#include <chrono>
#include <mutex>

struct PJRT_Buffer;

namespace tensor_opt::pjrt {

/// Code with the packed copies of some buffers. All of them together keep
/// within a limit on memory.
class Binding {
public:
  /// Null if the `bytes` would pass the limit.
  static std::shared_ptr<Binding> reserve(int64_t bytes);
  ~Binding() { end(); }

  void begin(SizedCode prepared);
  /// None once it has ended.
  std::optional<SizedCode> getCode();
  void end();

private:
  explicit Binding(int64_t bytes) : bytes(bytes) {}

  const int64_t bytes;
  std::mutex mutex;
  bool hasEnded = false;
  std::optional<SizedCode> code;
};

/// Watches the calls of one program. Any number of threads may share it.
class Recurrence {
public:
  using Duration = std::chrono::steady_clock::duration;

  /// `executable` took `compileTime` to make of `source`. Both outlive this.
  Recurrence(const Executable &executable, llvm::MemoryBufferRef source,
             Duration compileTime);

  /// Code that is faster on these `buffers`, which the caller holds, and gives
  /// the same bits. This may compile it. Throws only if that is stopped.
  std::optional<SizedCode> find(llvm::ArrayRef<PJRT_Buffer *> buffers);
  /// For a call that `find` had no code for.
  void addTime(Duration elapsed);

private:
  std::vector<int> findRecurring(llvm::ArrayRef<PJRT_Buffer *> buffers);
  void compileFor(std::vector<int> numbers);
  std::optional<SizedCode> bind(llvm::ArrayRef<PJRT_Buffer *> buffers);
  std::vector<uint64_t> getSerials(llvm::ArrayRef<PJRT_Buffer *> buffers) const;

  const Executable &executable;
  llvm::MemoryBufferRef source;
  /// As `marks::packable`. Empty if there is nothing to watch.
  llvm::ArrayRef<int64_t> packable;

  /// Guards the rest. No call waits for it.
  std::mutex mutex;
  /// The time of the calls that other code would have served, and how much of
  /// that repays compiling it.
  Duration lost{}, patience;
  bool isLosing = false;
  int calls = 0;
  std::unique_ptr<Executable> bound;
  std::map<std::vector<uint64_t>, std::shared_ptr<Binding>> bindings;
};

} // namespace tensor_opt::pjrt

#endif // TENSOROPT_PJRT_RECURRENCE_H
