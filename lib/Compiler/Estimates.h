//===- Estimates.h - The sizes that general code is scheduled for ---------===//

#ifndef TENSOROPT_COMPILER_ESTIMATES_H
#define TENSOROPT_COMPILER_ESTIMATES_H

#include "mlir/IR/TypeRange.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace mlir::topt {

/// As users give them: the sizes of each argument that has a `?`, or of all.
using Estimates = std::vector<std::vector<int64_t>>;

/// From and to text such as "32x128,32".
llvm::Expected<Estimates> parseEstimates(StringRef text);
std::string formatEstimates(const Estimates &estimates);

/// The estimate of each `?` of `arguments`, or none if there are no
/// `estimates`.
llvm::Expected<SmallVector<int64_t>> matchEstimates(const Estimates &estimates,
                                                    TypeRange arguments);

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_ESTIMATES_H
