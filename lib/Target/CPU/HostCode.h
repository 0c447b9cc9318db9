//===- HostCode.h - Machine code for this CPU, on several threads ---------===//

#ifndef TENSOROPT_TARGET_CPU_HOSTCODE_H
#define TENSOROPT_TARGET_CPU_HOSTCODE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::topt {

using Objects = std::vector<std::unique_ptr<llvm::MemoryBuffer>>;

/// Optimises `module`, and makes an object file of it for this CPU.
std::unique_ptr<llvm::MemoryBuffer> compileForHost(llvm::Module &module);

/// Uses up `program`, which is code on pointers, to make an object file on each
/// of up to `threads` threads. A failure comes with a diagnostic, unless the
/// compilation is stopping.
LogicalResult compileForHost(ModuleOp program, const llvm::TargetMachine &host,
                             int threads, bool verify, Objects &objects);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_HOSTCODE_H
