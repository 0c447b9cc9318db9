//===- ProductPlan.h - The loops of a product, and its schedule -----------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_PRODUCTPLAN_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_PRODUCTPLAN_H

#include "Target/CPU/Schedule/Axis.h"
#include "Target/CPU/Schedule/RegisterTile.h"

namespace mlir::topt::cpu {

struct Operand {
  Value value;
  SmallVector<Access> accesses;
  bool isPacked = false;

  /// The read that it is, if it is nothing more.
  const Access *getPlainRead() const;
};

struct ProductPlan {
  /// Finds the loops, and decides nothing. None if `stage` is no product, or if
  /// `box` has a single row or column.
  static std::optional<ProductPlan> make(const StageInfo &stage,
                                         const Box &box);
  /// Takes the decisions of `schedule`, with no block larger than the box.
  void follow(kernel::ProductScheduleAttr schedule, int64_t lanes);

  /// Even blocks of at most about so many terms.
  SmallVector<int64_t> fitTerms(int64_t most) const;
  /// The blocks of terms that every copy of a sum in order has.
  SmallVector<int64_t> getOrderedDepth() const;
  /// If vectors of the column operand can be loaded from where it lies, and
  /// then converted or scaled in registers: the read that takes most memory.
  const Access *findColumnsInOrder(const StageInfo &stage) const;
  /// The read of the column operand that lies in panels, or null.
  const Access *findPanels(const StageInfo &stage) const;
  /// The reads of the column operand whose next block can be prefetched.
  SmallVector<const Access *> findStreams(const StageInfo &stage) const;
  /// Whether one instruction loads a part of a vector of the column operand.
  bool hasFastMasks(const CpuModel &target) const;
  /// The loops that a vector of columns runs along.
  LoopSet getLaneLoops() const {
    return loopBit(columnAxis.getLastLoop() + 1) -
           loopBit(columnAxis.firstLoop);
  }
  /// The step of a loop that packs or stores, and would take `width` lanes.
  int64_t limitLanes(int64_t width) const {
    return copyLanes == 0 ? width : std::min(width, copyLanes);
  }
  /// The register tiles down the rows that share a block of columns.
  int64_t countStrips() const;
  int64_t countTerms() const { return ShapedType::getNumElements(termSizes); }

  Operand row, column;
  Axis rowAxis, columnAxis;
  /// The loops around everything, and the rows that share a packed block.
  Axes outerAxes, outerRowAxes;
  RegisterTile tile{};
  /// Whether the column operand already lies in panels.
  bool isPrepacked = false;
  /// Whether a packed strip has the rows of a term together, as its source has.
  bool interleavesRows = false;
  /// Whether the next strip is fetched while this one is summed.
  bool prefetchesRows = false;
  /// The same for the next block of the column operand.
  bool prefetchesColumns = false;
  /// The sizes of the reduced loops in the box, and in a block.
  Extents terms;
  SmallVector<int64_t> termSizes;
  int64_t rowBlock = 0, columnBlock = 0, copyLanes = 0;
};

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_PRODUCTPLAN_H
