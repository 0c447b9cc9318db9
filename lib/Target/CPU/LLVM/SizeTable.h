//===- SizeTable.h - The open sizes that a program reads ------------------===//

#ifndef TENSOROPT_TARGET_CPU_LLVM_SIZETABLE_H
#define TENSOROPT_TARGET_CPU_LLVM_SIZETABLE_H

#include "Dialect/Kernel/Extents.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace mlir::topt {

/// What a `ToptSizes` of Runtime/ABI.h fills in for one entry.
class SizeTable {
public:
  explicit SizeTable(kernel::OpenSizesAttr open);

  /// For one of the positions that ABI.h names.
  void set(unsigned position, const Size &size) { entries[position] = size; }
  /// Where `size` is, from now on.
  unsigned add(const Size &size);

  /// Adds the `ToptSizes` of `entry` to `symbols`, in place of its attributes.
  void finish(func::FuncOp entry, SymbolTable &symbols);

private:
  void emitFunction(Location loc, const Twine &name,
                    SymbolTable &symbols) const;

  kernel::OpenSizesAttr open;
  Extents entries;
  std::map<Size, unsigned, Size::Less> positions;
};

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_LLVM_SIZETABLE_H
