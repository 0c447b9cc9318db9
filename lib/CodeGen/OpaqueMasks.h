//===- OpaqueMasks.h - Decides which accesses are masked on AVX -----------===//

#ifndef TENSOROPT_CODEGEN_OPAQUEMASKS_H
#define TENSOROPT_CODEGEN_OPAQUEMASKS_H

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::topt {

/// When LLVM 22 finds only during instruction selection that no lane of a
/// `vmaskmov` is active, it may emit a plain load, past the end of the buffer.
/// So each mask goes through an empty `asm`, which it cannot see into. And LLVM
/// is kept from making a masked store of a plain one.
void makeMasksOpaque(llvm::Module &module, const llvm::TargetMachine &machine);

} // namespace mlir::topt

#endif // TENSOROPT_CODEGEN_OPAQUEMASKS_H
