//===- DiskCache.h - Machine code that outlives its process ---------------===//

#ifndef TENSOROPT_COMPILER_CACHE_DISKCACHE_H
#define TENSOROPT_COMPILER_CACHE_DISKCACHE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::topt {

/// One file in a directory, which any number of processes may read and write
/// at once. It holds a list of byte strings.
class CacheEntry {
public:
  /// The entry for `program` under this build of the compiler. `settings` are
  /// all else that decides the code. Creates the directory if need be.
  static llvm::Expected<CacheEntry> find(StringRef directory, ModuleOp program,
                                         ArrayRef<std::string> settings);

  /// Empty if it is missing or damaged. Valid while this lives.
  SmallVector<StringRef> read();

  /// Replaces the file in one step. A full or read-only disk is no error, since
  /// the program can still run.
  void write(ArrayRef<StringRef> fields) const;

private:
  std::string key, path;
  std::unique_ptr<llvm::MemoryBuffer> contents;
};

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_CACHE_DISKCACHE_H
