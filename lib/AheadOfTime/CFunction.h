//===- CFunction.h - What a C program sees of a compiled one --------------===//

#ifndef TENSOROPT_AHEADOFTIME_CFUNCTION_H
#define TENSOROPT_AHEADOFTIME_CFUNCTION_H

#include "Execution/Signature.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <set>

namespace tensor_opt {

/// `const char *name(arguments..., results..., void *workspace)`.
struct CFunction {
  /// Whether it needs the runtime; if not, libc and libm will do.
  bool needsRuntime() const { return threads > 1 || !callees.empty(); }

  /// Adds the function to `module`, where it calls the `ToptEntry` `entry`, and
  /// hides all else. On a CPU that cannot run code for `machine`, it fails.
  void define(llvm::Module &module, llvm::Function &entry,
              const llvm::TargetMachine &machine) const;

  void writeHeader(llvm::raw_ostream &os,
                   const llvm::TargetMachine &machine) const;

  /// Has passed `checkEntryName`.
  std::string name;
  Signature signature;
  int threads = 1;
  uint64_t workspaceBytes = 0;
  /// The library functions that it calls, which are C identifiers.
  std::set<std::string> callees;
  /// For each donated argument, the result that may be the same array.
  std::map<size_t, size_t> resultsByDonor;
};

bool isCIdentifier(llvm::StringRef name);

/// Fails unless C and C++ programs are free to have a function of this name.
llvm::Error checkEntryName(llvm::StringRef name);

/// A name that passes `checkEntryName`, after that of a file.
std::string suggestEntryName(llvm::StringRef path);

} // namespace tensor_opt

#endif // TENSOROPT_AHEADOFTIME_CFUNCTION_H
