//===- ProductPlan.h - How a product is blocked, and what it packs --------===//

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
  /// None if `box` has a single row or column.
  static std::optional<ProductPlan> make(const StageInfo &stage, const Box &box,
                                         const CpuModel &target);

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
  /// Of a block.
  SmallVector<int64_t> termSizes;
  int64_t rowBlock = 0, columnBlock = 0;
};

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_PRODUCTPLAN_H
