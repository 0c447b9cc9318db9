//===- MachineCode.cpp - A function that is loaded in this process --------===//

#include "Execution/MachineCode.h"

#include "Compiler/Compilation.h"
#include "Runtime/GuardPages.h"
#include "Runtime/HostFunctions.h"
#include "Runtime/Memory.h"

#include <mutex>

using namespace tensor_opt;
using Kind = Failure::Kind;

/// A larger workspace is a recycled buffer, so neither costs an allocation.
static constexpr size_t kStackWorkspaceBytes = 32 << 10;

struct MachineCode::Times {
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

MachineCode::MachineCode(Signature signature,
                         mlir::topt::NativeFunction function, Place place,
                         int threads, bool profiles)
    : signature(std::move(signature)),
      native(std::make_shared<mlir::topt::NativeFunction>(std::move(function))),
      place(place), threads(threads), entry(native->code->getEntry()),
      computeSizes(native->code->getSizes()),
      times(profiles ? std::make_shared<Times>() : nullptr) {
  for (auto [argument, result] : native->entry.donations) {
    donors.resize(this->signature.results.size());
    donors[result] = argument;
  }
}

MachineCode::~MachineCode() = default;

bool MachineCode::hasUnboundedLoop() const {
  return native->entry.hasUnboundedLoop;
}

void MachineCode::printReport(llvm::raw_ostream &os,
                              std::optional<size_t> workspaceBytes) const {
  if (times)
    if (std::lock_guard lock(times->mutex); times->measured.calls > 0)
      return native->report->print(os, workspaceBytes, times->measured);
  if (native->report)
    native->report->print(os, workspaceBytes);
}

runtime::Profile MachineCode::getProfile() const {
  if (!times)
    return {};
  std::lock_guard lock(times->mutex);
  return times->profile;
}

llvm::Error MachineCode::call(runtime::Context &context, void *const *buffers,
                              size_t workspaceBytes,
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
