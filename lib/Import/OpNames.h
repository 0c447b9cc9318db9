//===- OpNames.h - Errors that name the user's op -------------------------===//

#ifndef TENSOROPT_IMPORT_OPNAMES_H
#define TENSOROPT_IMPORT_OPNAMES_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlir::topt {

/// Whether importing must remove the ops of `dialect`.
bool isForeignDialect(llvm::StringRef dialect);

/// Puts `name`, which the user wrote, in the place of the ops that it has been
/// imported as, wherever `message` quotes one.
std::string nameSourceOp(llvm::StringRef message, llvm::StringRef name);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_OPNAMES_H
