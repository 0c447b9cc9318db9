//===- BuildIdentity.h - What tells this build from any other -------------===//

#ifndef TENSOROPT_COMPILER_CACHE_BUILDIDENTITY_H
#define TENSOROPT_COMPILER_CACHE_BUILDIDENTITY_H

#include "llvm/ADT/StringRef.h"

namespace mlir::topt {

llvm::StringRef getBuildIdentity();

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_CACHE_BUILDIDENTITY_H
