//===- Names.h - What a C program may call a function ---------------------===//

#ifndef TENSOROPT_AHEADOFTIME_NAMES_H
#define TENSOROPT_AHEADOFTIME_NAMES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace tensor_opt {

/// The only form in which text from the input reaches a header or a symbol.
std::string toWord(llvm::StringRef text);

bool isCIdentifier(llvm::StringRef name);

/// Fails unless C and C++ programs are free to have a function of this name.
llvm::Error checkEntryName(llvm::StringRef name);

/// A name that passes `checkEntryName`, after that of a file.
std::string suggestEntryName(llvm::StringRef path);

} // namespace tensor_opt

#endif // TENSOROPT_AHEADOFTIME_NAMES_H
