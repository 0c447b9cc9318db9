//===- LongBlocks.h - Keeps LLVM's time linear in a program's length ------===//

#ifndef TENSOROPT_CODEGEN_LONGBLOCKS_H
#define TENSOROPT_CODEGEN_LONGBLOCKS_H

#include "llvm/IR/Module.h"

namespace mlir::topt {

/// Moves each piece of a very long block of an entry, or of a very long row of
/// loops and branches, into a function of its own. LLVM's back end is
/// superlinear in both.
void outlineLongBlocks(llvm::Module &module);

} // namespace mlir::topt

#endif // TENSOROPT_CODEGEN_LONGBLOCKS_H
