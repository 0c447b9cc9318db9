//===- DiskCache.h - Machine code that outlives its process ---------------===//

#ifndef TENSOROPT_COMPILER_CACHE_DISKCACHE_H
#define TENSOROPT_COMPILER_CACHE_DISKCACHE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::topt {

/// One file in a directory, which any number of processes may read and write
/// at once.
class CacheEntry {
public:
  /// The entry for `program`. `settings` are all else that decides the code.
  /// Creates the directory if need be.
  static llvm::Expected<CacheEntry> find(StringRef directory, ModuleOp program,
                                         StringRef settings);

  StringRef getKey() const { return key; }

  /// Null if it is missing.
  std::unique_ptr<llvm::MemoryBuffer> read() const;

  /// Replaces the file in one step. A full or read-only disk is no error, since
  /// the program can still run.
  void write(function_ref<void(raw_ostream &)> fill) const;

private:
  std::string key, path;
};

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_CACHE_DISKCACHE_H
