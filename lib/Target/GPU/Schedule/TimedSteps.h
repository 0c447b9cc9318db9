//===- TimedSteps.h - Keeps a profile's marks out of sequences ------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_TIMEDSTEPS_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_TIMEDSTEPS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt::simt {

/// Turns the calls that mark the steps of `function` into attributes, which
/// travel with those steps and so change no schedule.
void hideMarks(func::FuncOp function);

/// Gives `launch` the time of all the steps in `sequence`.
void mergeMarks(Operation *sequence, Operation *launch);

/// Puts the device's marks around the steps that are left.
void showMarks(func::FuncOp function);

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_TIMEDSTEPS_H
