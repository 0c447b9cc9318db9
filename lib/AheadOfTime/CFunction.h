//===- CFunction.h - What a C program sees of a compiled one --------------===//

#ifndef TENSOROPT_AHEADOFTIME_CFUNCTION_H
#define TENSOROPT_AHEADOFTIME_CFUNCTION_H

#include "Compiler/Cache/ObjectCode.h"
#include "Execution/Signature.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <set>

namespace tensor_opt {

/// `const char *name(arguments..., results..., void *workspace)`. With open
/// sizes those come first, the workspace's bytes come last, and two more
/// functions give what follows from the sizes. With `bound` arguments, it takes
/// a block in their place, which another function has filled.
struct CFunction {
  /// Whether it needs the runtime; if not, libc and libm will do.
  bool needsRuntime() const { return threads > 1 || !callees.empty(); }

  std::string getWorkspaceFunction() const { return name + "_workspace_bytes"; }
  std::string getResultsFunction() const { return name + "_result_sizes"; }
  std::string getBindFunction() const { return name + "_bind"; }

  /// The block has the address of each bound argument, then each prepared
  /// buffer. Gives the offsets of those, and then the size of the block.
  std::vector<int64_t> layOutBlock() const;

  /// Adds the functions to `module`, which has the `entry`, and hides all else.
  /// On a CPU that cannot run code for `machine`, a call fails.
  void define(llvm::Module &module, const llvm::TargetMachine &machine) const;

  void writeHeader(llvm::raw_ostream &os,
                   const llvm::TargetMachine &machine) const;

  /// Has passed `checkEntryName`.
  std::string name;
  Signature signature;
  int threads = 1;
  mlir::topt::EntryPoint entry;
  /// The library functions that it calls, which are C identifiers.
  std::set<std::string> callees;
  /// For each donated argument, the result that may be the same array.
  std::map<size_t, size_t> resultsByDonor;
  /// In increasing order.
  std::vector<int> bound;
};

} // namespace tensor_opt

#endif // TENSOROPT_AHEADOFTIME_CFUNCTION_H
