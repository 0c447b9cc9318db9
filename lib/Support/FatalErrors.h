//===- FatalErrors.h - Surviving what LLVM holds to be fatal --------------===//

#ifndef TENSOROPT_SUPPORT_FATALERRORS_H
#define TENSOROPT_SUPPORT_FATALERRORS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>

namespace mlir::topt {

/// Makes the functions below take effect. LLVM has one handler for the whole
/// process, so this is only for a program whose LLVM serves nobody else.
void enableFatalErrorRecovery();

/// Runs `work`. If LLVM reports a fatal error on this thread meanwhile, gives
/// its reason. What `work` had made is then in no state to be destroyed, and is
/// abandoned: so `work` must own all the IR that it changes, and hold no lock.
std::optional<std::string> catchFatalError(llvm::function_ref<void()> work);

/// The same, for work that gives an `Expected`.
template <typename Work>
auto survive(const Work &work) -> decltype(work()) {
  std::optional<decltype(work())> result;
  if (auto reason = catchFatalError([&] { result.emplace(work()); }))
    return llvm::createStringError("internal error in LLVM: " + *reason);
  return std::move(*result);
}

} // namespace mlir::topt

#endif // TENSOROPT_SUPPORT_FATALERRORS_H
