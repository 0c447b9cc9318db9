//===- WideAccesses.h - Joins neighbouring loads and stores ---------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_WIDEACCESSES_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_WIDEACCESSES_H

#include "Dialect/Kernel/IndexExpr.h"

namespace mlir::topt::simt {

/// Schedules emit every element on its own. This notes their positions, and at
/// the end makes one vector access of those that fill an aligned span.
class WideAccesses {
public:
  /// `op` is a `memref.load` or `memref.store`, and the latest to be emitted.
  void add(Operation *op, Value buffer, const IndexExpr &position);
  /// No access is moved past this point.
  void fence() { open.clear(); }
  void join();

private:
  /// Accesses of one kind and one block to one span, in order.
  struct Group {
    int64_t width;
    SmallVector<std::pair<Operation *, int64_t>, 4> members;
  };
  static void join(const Group &group, int64_t first, int64_t width);

  std::vector<Group> groups;
  /// By buffer and start.
  std::map<std::pair<const void *, IndexExpr>, size_t> open;
  bool isStoring = false;
};

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_WIDEACCESSES_H
