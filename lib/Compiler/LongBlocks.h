//===- LongBlocks.h - Keeps LLVM's time linear in a program's length ------===//

#ifndef TENSOROPT_COMPILER_LONGBLOCKS_H
#define TENSOROPT_COMPILER_LONGBLOCKS_H

#include "llvm/IR/Module.h"

namespace mlir::topt {

/// Moves each piece of a very long block of an entry into a function of its
/// own. LLVM's instruction selection and scheduling are superlinear in the
/// length of a block, and threads share out whole functions.
void outlineLongBlocks(llvm::Module &module);

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_LONGBLOCKS_H
