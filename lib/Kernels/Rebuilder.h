//===- Rebuilder.h - Emits the body of a stage again, at other indices ----===//
//
// Unrolling, fusion and the schedules all come down to this. Index arithmetic
// stays symbolic until something needs its value, and a branch that the ranges
// of the indices settle leaves only its taken side.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_KERNELS_REBUILDER_H
#define TENSOROPT_KERNELS_REBUILDER_H

#include "Kernels/Analysis/StageInfo.h"
#include "Support/DeadCode.h"
#include "Support/Emitter.h"

namespace mlir::topt {

/// Must only move forwards in a block, and outlive no op that it has seen.
class Rebuilder : public Emitter {
public:
  explicit Rebuilder(Operation *before) : Emitter(before->getLoc(), before) {}
  virtual ~Rebuilder() = default;

  /// Emits `body` at `point`, with `others` for its remaining arguments, and
  /// gives what it yields.
  Scalars evaluate(Block &body, ArrayRef<IndexExpr> point,
                   ArrayRef<Scalar> others = {});
  /// Emits only what the values `wanted` of `body` need, and gives those.
  Scalars evaluateOnly(ValueRange wanted, Block &body,
                       ArrayRef<IndexExpr> point);

  /// Repeats the `topt_kernel.needed_if`s of `body`, which the others leave
  /// out.
  void copyBounds(Block &body, ArrayRef<IndexExpr> point);

  Scalar materialize(const IndexExpr &expr);
  IndexExpr getMinimum(const IndexExpr &lhs, const IndexExpr &rhs);
  IndexExpr getMaximum(const IndexExpr &lhs, const IndexExpr &rhs) {
    return getMinimum(lhs * -1, rhs * -1) * -1;
  }
  /// The indices of new loops, given their block arguments.
  Point declareLoops(ValueRange indices, ArrayRef<Size> shape);

  IndexAlgebra algebra;

protected:
  /// What the values of one emission of a body have become.
  struct Frame {
    DenseMap<Value, Value> scalars;
    DenseMap<Value, IndexExpr> indices;
  };

  /// Lets a subclass emit an op that touches a tensor or a memref. Returns
  /// false to have it copied.
  virtual bool emitAccess(Operation *op, Frame &frame) { return false; }

  Scalar get(Value value, Frame &frame);
  IndexExpr getIndex(Value value, Frame &frame);
  Point getPoint(ValueRange values, Frame &frame);
  /// Whether a value emitted earlier, or null, can be used here.
  bool isInScope(Value value) const;

private:
  void emitOps(Block &block, Frame &frame);
  void emitOp(Operation *op, Frame &frame);
  bool emitSettled(Operation *op, Frame &frame);
  bool emitCounting(Operation *op, Frame &frame);
  void copy(Operation *op, Frame &frame);
  void copyRegions(Operation *op, Operation *copied, Frame &frame);
  void forward(ValueRange from, ValueRange to, Frame &frame);
  Scalar compute(const IndexExpr &expr);

  std::map<IndexExpr, Value> materialized;
  /// The emitted integers that are known to hold an index, which is not
  /// negative.
  DenseMap<Value, IndexExpr> counts;
};

/// Where a tensor or a memref, or the current tile of one, lies.
struct Placement {
  Value buffer;
  /// Where it starts, in elements of the buffer.
  IndexExpr start;
  /// A position is multiplied by `stride`. It then moves by `offset`, and by
  /// `corrections` for each step of the loops that a kernel's stages share.
  IndexExpr offset;
  Size stride = 1;
  Extents corrections;
};

/// Emits stages on buffers. The schedules of each target build on it.
class StageEmitter : public Rebuilder {
public:
  using Rebuilder::Rebuilder;

  /// The indices of the loops of the stage being emitted.
  Point point;

  void place(Value array, Placement placement) {
    placements[array] = std::move(placement);
  }
  /// Keeps in `memory` only the tile of `result` that spans `sizes` from
  /// `origin` in the first loops of `stage`.
  void placeTile(Value result, Placement memory, const StageInfo &stage,
                 ArrayRef<IndexExpr> origin, ArrayRef<Size> sizes);
  Placement getPlacement(Value array) const { return placements.at(array); }
  /// The placement at `point`, which needs no corrections.
  Placement locate(Value array) const;

  /// The slack of `bound` where all loops are at 0. If that is known only at
  /// run time, it is worked out from the one at `corner`.
  IndexExpr getSlack(const StageInfo &stage, const Bound &bound,
                     const Point &corner);

protected:
  /// Of a `memref.load` or a `memref.store`, in row-major order.
  IndexExpr getPosition(auto access, Frame &frame) {
    return linearize(getPoint(access.getIndices(), frame),
                     getExtents(access.getMemRefType()));
  }

private:
  DenseMap<Value, Placement> placements;
};

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_REBUILDER_H
