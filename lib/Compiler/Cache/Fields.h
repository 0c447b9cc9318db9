//===- Fields.h - A list of byte strings, stored as one -------------------===//

#ifndef TENSOROPT_COMPILER_CACHE_FIELDS_H
#define TENSOROPT_COMPILER_CACHE_FIELDS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

namespace mlir::topt {

void writeFields(llvm::raw_ostream &os, llvm::StringRef key,
                 llvm::ArrayRef<llvm::StringRef> fields);

/// Empty if `bytes` are damaged, or were written with another key.
llvm::SmallVector<llvm::StringRef> readFields(llvm::StringRef bytes,
                                              llvm::StringRef key);

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_CACHE_FIELDS_H
