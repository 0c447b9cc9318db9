//===- Candidates.h - The schedules that a search tries for one kernel ----===//

#ifndef TENSOROPT_TUNING_CANDIDATES_H
#define TENSOROPT_TUNING_CANDIDATES_H

#include "Dialect/Kernel/KernelOps.h"
#include "Target/CPU/Model.h"

#include <deque>

namespace mlir::topt {

/// Climbs from a kernel's own schedule, one change at a time.
class Candidates {
public:
  Candidates(kernel::KernelOp kernel, const CpuModel &model);

  /// One change away from the best so far, new, and sure to be obeyed. Null if
  /// there is none left.
  kernel::ScheduleAttr next();

  kernel::ScheduleAttr getBest() const { return best; }
  void setBest(kernel::ScheduleAttr schedule);

private:
  /// `schedule` with its stages chosen if it has none, or null if it is
  /// refused.
  kernel::ScheduleAttr complete(kernel::ScheduleAttr schedule);

  kernel::KernelOp kernel;
  CpuModel model;
  kernel::ScheduleAttr best;
  std::deque<kernel::ScheduleAttr> waiting;
  DenseSet<Attribute> seen;
};

} // namespace mlir::topt

#endif // TENSOROPT_TUNING_CANDIDATES_H
