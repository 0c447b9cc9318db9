//===- Report.h - What the compiler made of a program, for its user -------===//

#ifndef TENSOROPT_COMPILER_EXPLAIN_REPORT_H
#define TENSOROPT_COMPILER_EXPLAIN_REPORT_H

#include "Runtime/Profile.h"

#include "llvm/Support/raw_ostream.h"

#include <optional>
#include <string>

namespace tensor_opt {

using Seconds = std::chrono::duration<double>;

/// Three digits and a unit, such as "1.25 ms".
std::string formatTime(Seconds time);

/// What was measured over some calls of a function.
struct Measurement {
  const runtime::Profile &profile;
  int64_t calls;
  Seconds time;
};

struct Report {
  /// A launch, a library call, a copy, a loop, a branch or some scalar code.
  struct Step {
    /// How many loops and branches are around it.
    unsigned depth = 0;
    std::string title;
    /// Empty unless it is a launch.
    std::string kernel;
    std::vector<std::string> details;
    /// Of one run, if they are known.
    std::optional<double> flops, bytes;
  };

  struct Temporary {
    std::string type;
    int64_t offset, bytes;
    size_t firstStep, lastStep;
  };

  /// Only a call knows the workspace of general code, so `callBytes` has it.
  void print(llvm::raw_ostream &os, std::optional<size_t> callBytes,
             const std::optional<Measurement> &measured = {}) const;

  /// Prints `text` as the part of a report that `sizes` is.
  static void printSizes(llvm::raw_ostream &os, llvm::StringRef text);

  /// If the program has open sizes: which kind of code this is, and why.
  std::string sizes;
  /// Then every size and count below is for the estimates.
  bool isGeneral = false;
  std::vector<std::string> remarks;
  std::vector<Step> steps;
  std::vector<Temporary> temporaries;
  /// The arena holds the temporaries. The workspace holds the arena and what
  /// the tasks of a kernel share, and is followed by each thread's scratch.
  int64_t arenaBytes = 0, workspaceBytes = 0, scratchBytes = 0;
};

} // namespace tensor_opt

#endif // TENSOROPT_COMPILER_EXPLAIN_REPORT_H
