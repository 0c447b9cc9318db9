//===- BlockedReduction.h - Long reductions with any combiner -------------===//

#ifndef TENSOROPT_CONVERSION_BLOCKEDREDUCTION_H
#define TENSOROPT_CONVERSION_BLOCKEDREDUCTION_H

#include "Conversion/Combiner.h"

namespace mlir::topt {

/// What is combined: `length` terms for each point of `shape`.
struct Terms {
  ArrayRef<int64_t> shape;
  int64_t length;
  function_ref<Scalars(const Scalars &point, Scalar position)> read;
  /// Whether the terms of neighbouring points lie side by side.
  bool arePointsNeighbours = false;
};

/// Combines blocks of neighbouring terms, and then the totals of the blocks. So
/// the terms keep their order and `inits` count once, which is all that an
/// unknown combiner allows. Gives nothing where one accumulator for each point
/// is as accurate and as fast, or the schedules can cut it up themselves.
Values reduceInBlocks(Lowering &l, const CombinerRegion &combine,
                      ValueRange inits, const Terms &terms);

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_BLOCKEDREDUCTION_H
