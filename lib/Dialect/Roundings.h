//===- Roundings.h - Marks that keep the bits of a value the same ---------===//

#ifndef TENSOROPT_LIB_DIALECT_ROUNDINGS_H
#define TENSOROPT_LIB_DIALECT_ROUNDINGS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::topt {

/// On a `topt.mul` whose one reader is a sum, which may take it unrounded. Its
/// number is the op's alone, so a copy gives itself away.
constexpr llvm::StringLiteral contractibleAttrName = "topt.contractible";

/// On a `topt.dot_general` that is computed more than once, and then on the
/// addition in its body. Each schedule of a target adds its terms in one order:
/// one by one, and on a CPU in blocks of `kSumBlock`.
constexpr llvm::StringLiteral inOrderAttrName = "topt.in_order";

/// On a sum that is set against another of its size, and then on the addition
/// in its body. It is a kernel of its own, so both add in the same order.
constexpr llvm::StringLiteral comparedAttrName = "topt.compared";

/// The most terms that an accumulator of a reduction takes before it joins
/// another.
constexpr int64_t kSumBlock = 1024;

} // namespace mlir::topt

#endif // TENSOROPT_LIB_DIALECT_ROUNDINGS_H
