//===- Packing.h - Brings the operands of a product to its registers ------===//
//
// Packing evaluates whatever was fused into an operand, be it a transpose, a
// conversion or a convolution's padding.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_PACKING_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_PACKING_H

#include "Target/CPU/Schedule/ProductPlan.h"
#include "Target/CPU/Schedule/TileEmitter.h"

namespace mlir::topt::cpu {

class Packer {
public:
  /// `block` is the product's box, which the caller narrows to each block of
  /// terms in turn.
  Packer(TileEmitter &t, const StageInfo &stage, const ProductPlan &plan,
         const Box &block);

  /// Into panels, each as wide as a register tile.
  void packColumns(const Axis &columns);
  /// Into strips, each as high as a register tile.
  void packRows(const Axis &rows);

  /// Where the term at the current point lies in its block.
  IndexExpr getTermPosition() const;
  /// The row operand at the current point, which is in the `row`th of a `strip`
  /// of the packed rows.
  Scalar readRow(const Span &strip, const IndexExpr &row);
  /// The column operand from the current point on, which is at `position` if it
  /// was packed. Else `mask` applies, unless it is null.
  Scalar readColumns(const IndexExpr &position, VectorType type, Value mask);
  /// The buffers and positions of those two, for operands that lie in strips
  /// and panels.
  std::pair<Value, Scalar> locatePackedRow(const Span &strip, int64_t row) {
    return {packedRows, t.materialize(locateRow(strip, row))};
  }
  std::pair<Value, Scalar> locateColumns(const IndexExpr &position);
  /// Asks the cache for the current term of the next strip, one row for each
  /// `panel`. The current point is in the first row of a strip.
  void prefetchNextStrip(const IndexExpr &panel);

private:
  Scalar evaluate(const Operand &operand) {
    return t.evaluateOnly(operand.value, stage.getBody(), t.point)[0];
  }
  /// A value of the column operand, in as many `lanes` from the current point
  /// on.
  Scalar evaluateVector(Value value, VectorType lanes, Value mask,
                        DenseMap<Value, Scalar> &vectors);
  /// `operand` where `index` is below `size`, and else 0.
  Scalar evaluateBelow(const Operand &operand, const IndexExpr &index,
                       const IndexExpr &size);
  Axes getTermAxes(const Operand &operand) const {
    return formAxes(stage, block, ~stage.getParallelLoops(), operand.accesses,
                    stage.getExposedLoops());
  }
  IndexExpr locateRow(const Span &strip, const IndexExpr &row) const;
  /// Asks the cache for a later term of `read`, unless that is null.
  void prefetchTerms(const Access *read, const Axis &lanes,
                     const IndexExpr &lane);
  /// Gives `body` each lane of `range`, which may reach past the end of `axis`.
  void forLanes(const Axis &axis, const Span &range, int64_t width,
                function_ref<void(const IndexExpr &)> body);
  /// Stores an `element` in each of the first `count` lanes of a panel of
  /// `columns`, for each of `terms`.
  void fillPanel(const Span &panel, const IndexExpr &count,
                 ArrayRef<Axis> terms, const Axis &columns,
                 function_ref<Scalar(const IndexExpr &)> element);
  void transposeColumns(const Axis &columns);
  /// For an operand that lies in panels already, but narrower.
  void widenPanels(const Axis &columns);
  void interleaveRows(const Axis &rows, ArrayRef<Axis> terms);

  TileEmitter &t;
  const StageInfo &stage;
  const ProductPlan &plan;
  const Box &block;
  /// Null for an operand that is read where it lies.
  Value packedRows, packedColumns;
};

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_PACKING_H
