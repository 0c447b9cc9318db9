//===- ScoreBounds.h - What scores may be, without computing them ---------===//
//
// Each of these looks through the arithmetic between a tensor of floats and the
// products that go into it, and reads only their factors. Unless something
// overflows, which `boundMagnitude` rules out, an element is then not finite
// only because one of theirs is not.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_STRUCTURE_REWRITES_SCOREBOUNDS_H
#define TENSOROPT_STRUCTURE_REWRITES_SCOREBOUNDS_H

#include "Structure/Rewrites/BandBuilder.h"

namespace mlir::topt::structure {

/// Whether no product with these rows and columns is hidden from the others.
bool canEstimate(Value x, const Band &axes);

/// An f64 scalar, which is infinite if something may overflow. So it is if an
/// input is not finite, unless `skipsNonFinite`.
Value boundMagnitude(BandBuilder &b, Value x, bool skipsNonFinite);

/// Taints that hold just where `x` is not finite, if there are such.
std::optional<Taints> findNonFiniteCauses(Value x);

/// A stand-in for `x` with two columns, or null. A row has a NaN or plus
/// infinity if that of `x` has, and else only if nothing in that row of `x` is
/// finite.
Value findExtremes(BandBuilder &b, Value x, int64_t column);

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_REWRITES_SCOREBOUNDS_H
