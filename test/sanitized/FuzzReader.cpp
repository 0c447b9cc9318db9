//===- FuzzReader.cpp - Any text as a program -----------------------------===//

#include "Compiler/Compilation.h"

#include "mlir/Bytecode/BytecodeReader.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  auto source = llvm::MemoryBuffer::getMemBufferCopy({data, size}, "input");
  // MLIR reads bytecode, and trusts it.
  if (mlir::isBytecode(*source))
    return -1;
  tensor_opt::CompileOptions options;
  mlir::topt::Compilation compilation(options);
  llvm::consumeError(compilation.load(*source));
  return 0;
}
