//===- FatalErrors.cpp - Surviving what LLVM holds to be fatal ------------===//
//
// This jumps as llvm::CrashRecoveryContext does, which works only once it has
// taken over the process's handlers for SIGSEGV and the like.
//
//===----------------------------------------------------------------------===//

#include "Support/FatalErrors.h"

#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cfenv>
#include <csetjmp>

using namespace mlir;

static thread_local std::jmp_buf *landing;
static thread_local std::string lastReason;

static void leave(void *, const char *reason, bool) {
  if (landing) {
    lastReason = reason;
    std::longjmp(*landing, 1);
  }
  // LLVM ends the process once this returns.
  llvm::errs() << "LLVM ERROR: " << reason << '\n';
}

void topt::enableFatalErrorRecovery() {
  llvm::install_fatal_error_handler(leave);
}

std::optional<std::string>
topt::catchFatalError(llvm::function_ref<void()> work) {
  // The state of this thread that abandoned frames would have put back.
  const void *prettyStack = llvm::SavePrettyStackState();
  std::fenv_t arithmetic;
  std::fegetenv(&arithmetic);

  std::jmp_buf here;
  llvm::SaveAndRestore innermost(landing, &here);
  if (setjmp(here) == 0) {
    work();
    return std::nullopt;
  }
  llvm::RestorePrettyStackState(prettyStack);
  std::fesetenv(&arithmetic);
  return lastReason;
}
