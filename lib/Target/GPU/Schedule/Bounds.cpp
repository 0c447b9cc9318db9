//===- Bounds.cpp - Skips the terms that are not needed -------------------===//

#include "Target/GPU/Schedule/Schedules.h"

namespace mlir::topt::simt {

/// The greatest slack of `bound` between the corners, at the first term.
static IndexExpr getMostSlack(BlockEmitter &b, const StageInfo &stage,
                              Bound bound, const Point &first,
                              const Point &last) {
  bound.slack = b.scalars.lookup_or(bound.slack, bound.slack);
  IndexExpr slack = b.getSlack(stage, bound, first);
  for (size_t loop : llvm::seq(stage.getShape().size()))
    slack +=
        (bound.factors[loop] > 0 ? last : first)[loop] * bound.factors[loop];
  return slack;
}

Steps getNeededSteps(BlockEmitter &b, const StageInfo &stage, const Box &terms,
                     int64_t length, const Point &first, const Point &last) {
  Size count = terms.countPoints().ceilDiv(length);
  Steps steps{0, count, count};
  if (count.isAtMost(1) || stage.getBounds().empty())
    return steps;
  // Bounds on an inner loop of the terms leave no whole step out.
  size_t outer = terms.spans[0].loop;
  int64_t inner = terms.size() / terms.spans[0].size.getKnown();
  auto toStep = [&](const IndexExpr &index, int64_t rounding) {
    IndexExpr within =
        b.pin(b.getMinimum(b.getMaximum(index, 0), terms.spans[0].size),
              terms.spans[0].size + 1);
    return b.algebra.floorDiv(within * inner + rounding, length);
  };
  for (const Bound &bound : stage.getBounds()) {
    if (llvm::any_of(llvm::drop_begin(bound.factors, outer + 1),
                     [](int64_t factor) { return factor != 0; }))
      continue;
    IndexExpr slack = getMostSlack(b, stage, bound, first, last);
    if (bound.factors[outer] > 0)
      steps.begin = b.getMaximum(steps.begin, toStep(slack * -1, 0));
    else if (bound.factors[outer] < 0)
      steps.end = b.getMinimum(steps.end, toStep(slack + 1, length - 1));
    else
      steps.end = b.getMinimum(
          steps.end, b.getMinimum(b.getMaximum(slack + 1, 0), 1) * count);
  }
  return steps;
}

} // namespace mlir::topt::simt
