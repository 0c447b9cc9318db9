//===- BaseTwo.h - Complex powers and logarithms in base 2 ----------------===//

#ifndef TENSOROPT_MATH_BASETWO_H
#define TENSOROPT_MATH_BASETWO_H

#include "Math/Complex.h"

namespace mlir::topt::scalar {

// Zeros, infinities and the branch cut are as for `exp` and `log`.
Complex exp2(Complex z);
Complex log2(Complex z);

} // namespace mlir::topt::scalar

#endif // TENSOROPT_MATH_BASETWO_H
