//===- ObjectCode.h - A compiled function that is not yet linked ----------===//

#ifndef TENSOROPT_COMPILER_CACHE_OBJECTCODE_H
#define TENSOROPT_COMPILER_CACHE_OBJECTCODE_H

#include "CodeGen/Constants.h"
#include "Compiler/Cache/DiskCache.h"

namespace mlir::topt {

/// It holds no address of this process but those of its constants, so another
/// process can link it too.
struct ObjectCode {
  /// None if `entry` is missing or damaged, or there is no room for it.
  static std::optional<ObjectCode> read(CacheEntry &entry, ConstantPool &pool);
  /// `pool` is the one that holds its constants.
  void write(const CacheEntry &entry, const ConstantPool &pool) const;

  std::string symbol;
  int64_t arenaBytes = 0;
  int64_t scratchBytes = 0;
  bool hasUnboundedLoop = false;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> objects;
  BoundConstants constants;
};

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_CACHE_OBJECTCODE_H
