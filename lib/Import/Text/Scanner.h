//===- Scanner.h - A look at the text before it is parsed -------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_TEXT_SCANNER_H
#define TENSOROPT_IMPORT_TEXT_SCANNER_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::topt {

inline llvm::Error errorAt(StringRef name, unsigned line, size_t column,
                           const Twine &what) {
  return llvm::createStringError(name + ":" + Twine(line) + ":" +
                                 Twine(column) + ": error: " + what);
}

/// Does the part of `prepareSource` that concerns UTF-8 text.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
scanText(std::unique_ptr<llvm::MemoryBuffer> source);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_TEXT_SCANNER_H
