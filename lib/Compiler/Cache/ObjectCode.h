//===- ObjectCode.h - A compiled function that is not yet linked ----------===//

#ifndef TENSOROPT_COMPILER_CACHE_OBJECTCODE_H
#define TENSOROPT_COMPILER_CACHE_OBJECTCODE_H

#include "CodeGen/Constants.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::topt {

/// What the caller of a `ToptEntry` must know.
struct EntryPoint {
  size_t getWorkspaceBytes(int threads) const {
    return llvm::SaturatingMultiplyAdd<size_t>(scratchBytes, threads,
                                               arenaBytes);
  }
  size_t getPreparationWorkspaceBytes(int threads) const {
    return llvm::SaturatingMultiplyAdd<size_t>(preparationBytes[1], threads,
                                               preparationBytes[0]);
  }
  bool isGeneral() const { return sizeCount > 0; }
  /// That of its `ToptSizes`. Empty unless it is general.
  std::string getSizesSymbol() const;
  /// That of the entry which fills the prepared buffers. Empty without any.
  std::string getPreparationSymbol() const;

  std::string symbol;
  int64_t arenaBytes = 0;
  int64_t scratchBytes = 0;
  /// The length of the table of sizes, which then has the two above.
  int64_t sizeCount = 0;
  /// Whether the data decides how many times a loop runs.
  bool hasUnboundedLoop = false;
  /// The buffer of each such result must hold its argument on entry.
  struct Donation {
    uint32_t argument, result;
  };
  std::vector<Donation> donations;
  /// As the marks of these names have them.
  std::vector<int64_t> packable, prepared;
  /// The arena and the scratch of the preparation.
  std::array<int64_t, 2> preparationBytes{};
};

/// It holds no address of this process but those of its constants, so another
/// process can link it too.
struct ObjectCode {
  /// None if `bytes` are damaged or have another key, or there is no room.
  static std::optional<ObjectCode> read(StringRef bytes, StringRef key,
                                        ConstantPool &pool);
  /// `pool` is the one that holds its constants.
  void write(raw_ostream &os, StringRef key, const ConstantPool &pool) const;

  SmallVector<StringRef> getDeviceParts(const ConstantPool &pool) const;

  /// It shares the constants.
  ObjectCode clone() const;

  EntryPoint entry;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> objects;
  BoundConstants constants;
  /// What `TargetBackend::compileForDevice` gave. They are in the pool too.
  std::vector<std::shared_ptr<void>> deviceParts;
};

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_CACHE_OBJECTCODE_H
