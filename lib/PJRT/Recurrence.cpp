//===- Recurrence.cpp - Weights that come back call after call ------------===//

#include "PJRT/Recurrence.h"

#include "Compiler/Compilation.h"
#include "PJRT/Buffer.h"
#include "PJRT/Client.h"
#include "PJRT/Hooks.h"
#include "PJRT/Serve.h"
#include "Runtime/Machine.h"
#include "Support/FatalErrors.h"
#include "Support/Stop.h"

#include <atomic>

namespace tensor_opt::pjrt {

/// A buffer is taken for a weight from this many calls on.
constexpr int kLeastCalls = 3;
/// The first compilation waits for this part of its time, and each later one
/// for so many times as long as the last.
constexpr int kPatienceFactor = 16;

static int64_t getBindingLimit() {
  static const int64_t limit = [] {
    int64_t bytes = runtime::getMemoryLimit() / 4;
    llvm::StringRef given = std::getenv("TOPT_BIND_BYTES");
    require(given.empty() || (!given.getAsInteger(10, bytes) && bytes >= 0),
            "TOPT_BIND_BYTES must be a number of bytes, but is '{0}'", given);
    return bytes;
  }();
  return limit;
}

static std::atomic<int64_t> bytesBound;

std::shared_ptr<Binding> Binding::reserve(int64_t bytes) {
  std::shared_ptr<Binding> binding(new Binding(bytes));
  return (bytesBound += bytes) <= getBindingLimit() ? binding : nullptr;
}

void Binding::begin(SizedCode prepared) {
  std::lock_guard lock(mutex);
  if (hasEnded)
    return;
  code = std::move(prepared);
  MemoryUse::get().add(bytes);
}

std::optional<SizedCode> Binding::getCode() {
  std::lock_guard lock(mutex);
  return code;
}

void Binding::end() {
  std::lock_guard lock(mutex);
  if (std::exchange(hasEnded, true))
    return;
  if (code)
    MemoryUse::get().remove(bytes);
  code.reset();
  bytesBound -= bytes;
}

Recurrence::Recurrence(const Executable &executable,
                       llvm::MemoryBufferRef source, Duration compileTime)
    : executable(executable), source(source),
      patience(compileTime / kPatienceFactor) {
  // A client's callbacks can be found only while it compiles.
  const auto &native = executable.getFixed()->getCode().getNative();
  if (native.hostFunctions.empty() && !executable.getOptions().profile &&
      getBindingLimit() > 0)
    packable = native.entry.packable;
}

std::vector<int>
Recurrence::findRecurring(llvm::ArrayRef<PJRT_Buffer *> buffers) {
  std::vector<int> numbers;
  for (int64_t number : packable) {
    if (number < 0 || executable.getSignature().annotations[number].isDonor)
      continue;
    PJRT_Buffer &buffer = *buffers[number];
    std::lock_guard lock(buffer.mutex);
    buffer.packings = std::min(buffer.packings + 1, kLeastCalls);
    if (buffer.packings == kLeastCalls && !buffer.mayChange())
      numbers.push_back(int(number));
  }
  return numbers;
}

/// What `work` gives, or null if it fails. The call can do without it.
template <typename Work>
static auto attempt(const Work &work) {
  typename decltype(work())::value_type result;
  Hooks::get().runStoppably([&](const volatile int32_t *stop) {
    mlir::topt::StopScope stopping(stop);
    llvm::consumeError(mlir::topt::survive(work).moveInto(result));
    check(mlir::topt::orStopped());
  });
  return result;
}

void Recurrence::compileFor(std::vector<int> numbers) {
  CompileOptions options = executable.getOptions();
  options.boundArguments = std::move(numbers);
  options.keepsCode = options.explain = false;
  options.storedCode = {};
  options.resolveCall = nullptr;
  lost = {};
  patience *= kPatienceFactor;
  bindings.clear();
  bound = attempt([&] { return Executable::compile(source, options); });
}

std::vector<uint64_t>
Recurrence::getSerials(llvm::ArrayRef<PJRT_Buffer *> buffers) const {
  std::vector<uint64_t> serials;
  for (int number : *bound->getOptions().boundArguments)
    serials.push_back(buffers[number]->serial);
  return serials;
}

std::optional<SizedCode>
Recurrence::bind(llvm::ArrayRef<PJRT_Buffer *> buffers) {
  const MachineCode &code = bound->getFixed()->getCode();
  std::shared_ptr<Binding> binding =
      Binding::reserve(llvm::sum_of(code.getNative().entry.prepared));
  if (!binding)
    return std::nullopt;
  llvm::SmallVector<void *> values;
  for (int number : *bound->getOptions().boundArguments) {
    PJRT_Buffer &buffer = *buffers[number];
    std::lock_guard lock(buffer.mutex);
    if (buffer.isDeleted || buffer.mayChange())
      return std::nullopt;
    std::erase_if(buffer.bindings, [](auto &old) { return old.expired(); });
    buffer.bindings.push_back(binding);
    values.push_back(buffer.elements.get());
  }
  auto prepared = attempt([&] { return code.prepare(values); });
  if (!prepared)
    return std::nullopt;
  binding->begin(SizedCode(std::move(prepared)));
  std::erase_if(bindings, [](auto &old) { return !old.second->getCode(); });
  bindings[getSerials(buffers)] = binding;
  return binding->getCode();
}

std::optional<SizedCode>
Recurrence::find(llvm::ArrayRef<PJRT_Buffer *> buffers) {
  if (packable.empty())
    return std::nullopt;
  std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock)
    return std::nullopt;
  if (bound)
    if (auto found = bindings.find(getSerials(buffers));
        found != bindings.end())
      if (std::optional<SizedCode> code = found->second->getCode())
        return code;

  std::vector<int> recurring = findRecurring(buffers);
  calls = std::min(calls + 1, kLeastCalls);
  auto isServed = [&] {
    return bound && std::ranges::includes(recurring,
                                          *bound->getOptions().boundArguments);
  };
  isLosing = !isServed() &&
             (!recurring.empty() ||
              (llvm::is_contained(packable, -1) && calls == kLeastCalls));
  if (isLosing && lost >= patience)
    compileFor(recurring);
  return isServed() ? bind(buffers) : std::nullopt;
}

void Recurrence::addTime(Duration elapsed) {
  if (packable.empty())
    return;
  if (std::unique_lock lock(mutex, std::try_to_lock); lock && isLosing)
    lost += elapsed;
}

} // namespace tensor_opt::pjrt
