//===- Specialization.cpp - Machine code for one set of sizes -------------===//

#include "Execution/Specialization.h"

#include "Compiler/Compilation.h"
#include "Runtime/GuardPages.h"
#include "Runtime/HostFunctions.h"
#include "Runtime/Memory.h"

#include <mutex>

using namespace tensor_opt;
using Kind = Failure::Kind;

/// A larger workspace is a recycled buffer, so neither costs an allocation.
static constexpr size_t kStackWorkspaceBytes = 32 << 10;

struct Specialization::Times {
  void measure(llvm::function_ref<void()> call) {
    runtime::Profile steps;
    runtime::Profile::Scope scope(steps);
    auto start = runtime::Profile::Clock::now();
    call();
    Seconds elapsed = runtime::Profile::Clock::now() - start;
    std::lock_guard lock(mutex);
    profile.add(steps);
    measured.time += elapsed;
    ++measured.calls;
  }

  std::mutex mutex;
  runtime::Profile profile;
  Measurement measured{profile, 0, {}};
};

namespace {
/// Those of one call. It keeps all of a message, as a traceback is long.
struct CalledHost final : runtime::HostFunctions {
  explicit CalledHost(llvm::ArrayRef<mlir::topt::HostFunction> functions)
      : functions(functions) {}

  void call(runtime::Context &context, size_t position,
            void *const *buffers) override {
    if (llvm::Error error = functions[position](buffers)) {
      failure = llvm::toString(std::move(error));
      context.fail("");
    }
  }

  llvm::ArrayRef<mlir::topt::HostFunction> functions;
  std::optional<std::string> failure;
};
} // namespace

Specialization::Specialization(Signature signature,
                               mlir::topt::NativeFunction function, Place place,
                               int threads, bool profiles)
    : signature(std::move(signature)),
      native(std::make_unique<mlir::topt::NativeFunction>(std::move(function))),
      place(place), threads(threads), entry(native->code->getEntry()),
      workspaceBytes(native->entry.getWorkspaceBytes(threads)),
      times(profiles ? std::make_unique<Times>() : nullptr) {
  for (auto [argument, result] : native->entry.donations) {
    donors.resize(this->signature.results.size());
    donors[result] = argument;
  }
}

Specialization::~Specialization() = default;

bool Specialization::hasUnboundedLoop() const {
  return native->entry.hasUnboundedLoop;
}

void Specialization::printReport(llvm::raw_ostream &os) const {
  if (times)
    if (std::lock_guard lock(times->mutex); times->measured.calls > 0)
      return native->report->print(os, times->measured);
  if (native->report)
    native->report->print(os);
}

runtime::Profile Specialization::getProfile() const {
  if (!times)
    return {};
  std::lock_guard lock(times->mutex);
  return times->profile;
}

llvm::Error Specialization::copyDonors(void *const *buffers) const {
  for (auto [argument, result] : native->entry.donations)
    if (void *to = buffers[signature.arguments.size() + result];
        to != buffers[argument])
      if (llvm::Error error = place.copy(
              to, buffers[argument], *countBytes(signature.results[result])))
        return error;
  return llvm::Error::success();
}

llvm::Error Specialization::run(void *const *buffers,
                                const volatile int32_t *stop) const {
  if (place.device)
    return runStaged(buffers, stop);
  runtime::Context context(threads, stop);
  return call(context, buffers, stop);
}

llvm::Error Specialization::call(runtime::Context &context,
                                 void *const *buffers,
                                 const volatile int32_t *stop) const {
  alignas(TOPT_WORKSPACE_ALIGNMENT) char onStack[kStackWorkspaceBytes];
  runtime::Buffer recycled;
  if (workspaceBytes > sizeof(onStack) || runtime::usesGuardPages()) {
    recycled.reset(runtime::allocate(workspaceBytes));
    if (!recycled)
      return fail(Kind::OutOfMemory,
                  "not enough memory: @{0} needs {1:N} bytes for temporaries",
                  signature.name, workspaceBytes);
  }
  if (hasDonors())
    if (llvm::Error error = copyDonors(buffers))
      return error;

  CalledHost host(native->hostFunctions);
  context.hostFunctions = &host;
  runtime::IeeeModeScope ieee;
  auto enter = [&] {
    entry(&context, buffers, recycled ? recycled.get() : onStack);
  };
  if (times)
    times->measure(enter);
  else
    enter();
  if (host.failure)
    return fail(Kind::Execution, "{0}", *host.failure);
  if (stop && __atomic_load_n(stop, __ATOMIC_RELAXED))
    return fail(Kind::Stopped, "@{0} was stopped", signature.name);
  if (const char *message = context.getFailure())
    return fail(Kind::Execution, "{0}", message);
  return llvm::Error::success();
}
