//===- Tool.h - What the command-line tools share -------------------------===//

#ifndef TENSOROPT_TOOLS_TOOL_H
#define TENSOROPT_TOOLS_TOOL_H

#include "Compiler/Options.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tensor_opt {

/// Sets up the process. Make one first thing in `main`.
class Tool {
public:
  /// Rewrites the arguments so that `--a_flag` means `--a-flag`, and so that
  /// in `--flag @file` the file is the flag's value, not a list of more flags.
  Tool(llvm::StringRef name, int &argc, char **&argv);

  /// Prints `error`, if there is one, and gives the exit status.
  int finish(llvm::Error error) const;

private:
  llvm::InitLLVM initialization;
  llvm::StringRef name;
  std::vector<std::string> arguments;
  std::vector<char *> pointers;
};

/// The flags that choose how much the pipelines optimise.
struct OptimizationFlags {
  explicit OptimizationFlags(llvm::cl::OptionCategory &category);

  llvm::Error applyTo(CompileOptions &options) const;

  llvm::cl::opt<bool> plain, noStructure, assumeFinite, lineTables;
  llvm::cl::opt<std::string> schedules, estimates;
};

/// Frees `name` for a flag of ours, since the shared LLVM library comes with
/// flags of its own.
llvm::StringRef takeOverFlag(llvm::StringRef name);

/// The contents of a file, or of standard input for "-", and then a null.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path);

/// The same for a program. Warns if it is bytecode whose damage would not show.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readProgramFile(llvm::StringRef path);

/// Whether to write at one path would replace what was written at the other,
/// however each is spelt or linked. "-" is standard output.
bool isSameOutput(llvm::StringRef first, llvm::StringRef second);

/// Fails if `output`, which `flag` names, is the file that holds the program.
/// A "-" is standard input for the one, and standard output for the other.
llvm::Error checkSparesProgram(llvm::StringRef program, llvm::StringRef flag,
                               llvm::StringRef output);

/// The same for another `input`, which is empty if there is none.
llvm::Error checkSpares(llvm::StringRef input, llvm::StringRef flag,
                        llvm::StringRef output);

} // namespace tensor_opt

#endif // TENSOROPT_TOOLS_TOOL_H
