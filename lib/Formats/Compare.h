//===- Compare.h - Whether a result is as expected ------------------------===//

#ifndef TENSOROPT_FORMATS_COMPARE_H
#define TENSOROPT_FORMATS_COMPARE_H

#include "Execution/Literal.h"

namespace tensor_opt {

/// A float may be off by `absolute + relative * |expected|`.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  /// Whether -0 differs from +0.
  bool signedZeros = false;
};

/// An error that shows the `shown` worst elements, if the two differ. Integers,
/// booleans and infinities must be equal. NaN equals NaN.
llvm::Error checkClose(const Literal &actual, const Literal &expected,
                       Tolerance tolerance, size_t shown = 1);

} // namespace tensor_opt

#endif // TENSOROPT_FORMATS_COMPARE_H
