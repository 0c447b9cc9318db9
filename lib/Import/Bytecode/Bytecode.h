//===- Bytecode.h - Reading bytecode that may nest too deep -----*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_BYTECODE_BYTECODE_H
#define TENSOROPT_IMPORT_BYTECODE_BYTECODE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::topt {

/// Enough for MLIR's reader at several hundred thousand levels. Only the pages
/// that it touches take memory.
constexpr unsigned kBytecodeStackBytes = 256 << 20;

/// Reads and verifies the bytecode or portable artifact in `sources`. It is an
/// error for its regions or attributes to nest deeper than text may.
OwningOpRef<ModuleOp> parseBytecode(const llvm::SourceMgr &sources,
                                    MLIRContext *context);

/// That error alone, for bytecode that something else is about to read.
llvm::Error checkBytecodeDepth(llvm::MemoryBufferRef bytecode,
                               const DialectRegistry &registry);

/// Gives the program of a portable artifact as bytecode that MLIR can read.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
transcodeArtifact(llvm::MemoryBufferRef artifact,
                  const DialectRegistry &registry);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_BYTECODE_BYTECODE_H
