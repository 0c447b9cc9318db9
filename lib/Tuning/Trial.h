//===- Trial.h - A program with some schedules, run and timed -------------===//

#ifndef TENSOROPT_TUNING_TRIAL_H
#define TENSOROPT_TUNING_TRIAL_H

#include "Compiler/Explain/Report.h"
#include "Execution/Executable.h"

#include "llvm/ADT/StringMap.h"

namespace tensor_opt {

class Trial {
public:
  /// Compiles and runs it once. `arguments` must outlive it.
  static llvm::Expected<Trial> run(llvm::MemoryBufferRef source,
                                   CompileOptions options,
                                   llvm::ArrayRef<Literal> arguments);

  /// Fails if the results differ by more than another order of sums explains.
  llvm::Error checkAgainst(const Trial &reference) const;

  /// Forgets the times so far, and measures both in turns, so that whatever
  /// disturbs the machine meets both. Each runs for at least about `time`.
  static llvm::Error race(Trial &first, Trial &second, Seconds time);

  /// What a call typically spends in the launches of `kernel`.
  Seconds getTime(llvm::StringRef kernel) const;
  /// The same for the whole call.
  Seconds getTime() const { return getTime(kWholeCall); }

private:
  static constexpr llvm::StringLiteral kWholeCall = "";

  llvm::Error measureCall();

  std::optional<SizedCode> code;
  std::vector<Literal> results;
  std::vector<void *> buffers;
  /// In each call, by the kernel's name.
  llvm::StringMap<std::vector<Seconds>> samples;
};

} // namespace tensor_opt

#endif // TENSOROPT_TUNING_TRIAL_H
