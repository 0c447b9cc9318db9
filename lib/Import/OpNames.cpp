//===- OpNames.cpp - Errors that name the user's op -----------------------===//

#include "Import/OpNames.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using llvm::StringRef;

bool topt::isForeignDialect(StringRef dialect) {
  return llvm::is_contained<StringRef>(
      {"stablehlo", "chlo", "mhlo", "sdy", "check", "tf"}, dialect);
}

std::string topt::nameSourceOp(StringRef message, StringRef name) {
  llvm::SmallVector<StringRef> parts;
  message.split(parts, '\'');
  for (StringRef &part : llvm::drop_begin(parts))
    if (part.starts_with("topt.") || part == "func.call" ||
        part == "func.return")
      part = name;
  // MLIR's verifier of branches names a terminator without quotes.
  std::string renamed = llvm::join(parts, "'");
  parts.clear();
  StringRef(renamed).split(parts, "topt.yield");
  return llvm::join(parts, "stablehlo.return");
}
