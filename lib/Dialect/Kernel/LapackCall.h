//===- LapackCall.h - Describes a call of topt_lapack ---------------------===//

#ifndef TENSOROPT_DIALECT_KERNEL_LAPACKCALL_H
#define TENSOROPT_DIALECT_KERNEL_LAPACKCALL_H

#include "Runtime/Library/Library.h"

#include "mlir/IR/TypeRange.h"

namespace mlir::topt {

using tensor_opt::runtime::Element;
using tensor_opt::runtime::LapackRoutine;
namespace LapackFlags = tensor_opt::runtime::LapackFlags;

inline constexpr StringLiteral kLapackCallee = "topt_lapack";

/// LAPACK's letter for `element`, if it has one.
std::optional<Element> getLapackElement(Type element);

/// The parameters of the call. After `batchRank` dimensions, which they share,
/// the operands and results are matrices, vectors or scalars.
SmallVector<int64_t> getLapackParameters(LapackRoutine routine, int64_t flags,
                                         size_t batchRank, TypeRange operands,
                                         TypeRange results);

/// Whether a call with these parameters, which `getLapackParameters` gave, has
/// the operands and results that its routine reads and writes.
bool suitsRoutine(ArrayRef<int64_t> parameters, size_t numOperands);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_KERNEL_LAPACKCALL_H
