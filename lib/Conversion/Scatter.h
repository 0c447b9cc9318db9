//===- Scatter.h - Where the updates of a scatter go ----------------------===//

#ifndef TENSOROPT_CONVERSION_SCATTER_H
#define TENSOROPT_CONVERSION_SCATTER_H

#include "Conversion/Lowering.h"

namespace mlir::topt {

Values lowerScatter(Lowering &l, ScatterOp op);

/// The most updates that can meet in one element, as far as shapes tell.
int64_t countMeetingUpdates(ScatterOp op);

/// Emits `update` for the indices that the updates at `point` go to, unless
/// the op drops them.
void whereUpdateLands(Lowering &l, ScatterOp op, const Scalars &point,
                      function_ref<void(const Scalars &)> update);

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_SCATTER_H
