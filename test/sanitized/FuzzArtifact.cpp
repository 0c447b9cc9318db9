//===- FuzzArtifact.cpp - Damaged portable artifacts as programs ----------===//

#include "Compiler/Compilation.h"
#include "Import/Bytecode/Vhlo/Artifact.h"

#include <random>

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t maxSize);

/// Every part of a file states its size, so most changes of length are found at
/// once. This mostly puts one small number, an odd byte, in place of another.
extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  std::mt19937 random(seed);
  if (size == 0 || random() % 3 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  char &byte = data[random() % size];
  byte = static_cast<char>(random() % 2 ? random() % 96 | 1
                                        : byte + 2 * (random() % 7) - 6);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  auto source = llvm::MemoryBuffer::getMemBufferCopy({data, size}, "input");
  if (!mlir::topt::isPortableArtifact(*source))
    return -1;
  tensor_opt::CompileOptions options;
  mlir::topt::Compilation compilation(options);
  llvm::consumeError(compilation.load(*source));
  return 0;
}
