//===- DeadCode.h - Erases what emitters leave unused ---------------------===//

#ifndef TENSOROPT_SUPPORT_DEADCODE_H
#define TENSOROPT_SUPPORT_DEADCODE_H

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::topt {

/// Erases the ops in `block`, at any depth, that have no use and no effect.
inline void eraseDeadCode(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op)) {
      op.erase();
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        eraseDeadCode(nested);
  }
}

} // namespace mlir::topt

#endif // TENSOROPT_SUPPORT_DEADCODE_H
