//===- AffineRange.h - The values that an affine expression takes ---------===//

#ifndef TENSOROPT_KERNELS_ANALYSIS_AFFINERANGE_H
#define TENSOROPT_KERNELS_ANALYSIS_AFFINERANGE_H

#include "Kernels/Analysis/IndexExpr.h"

namespace mlir::topt {

/// `operands` are the ranges of the `dimensions`, then of the symbols. Gives
/// nothing unless each factor is a constant, and each divisor a positive one.
std::optional<Interval> getRange(AffineExpr expr, size_t dimensions,
                                 ArrayRef<Interval> operands);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_ANALYSIS_AFFINERANGE_H
