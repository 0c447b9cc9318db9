//===- Rebuilder.h - Emits the body of a stage again, at other indices ----===//
//
// Unrolling, fusion and the schedules all come down to this. Index arithmetic
// stays symbolic until something needs its value, and a branch that the ranges
// of the indices settle leaves only its taken side.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_KERNELS_REBUILDER_H
#define TENSOROPT_KERNELS_REBUILDER_H

#include "Support/DeadCode.h"
#include "Support/Emitter.h"
#include "Support/IndexExpr.h"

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
  Point declareLoops(ValueRange indices, ArrayRef<int64_t> shape);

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
  void copy(Operation *op, Frame &frame);
  void copyRegions(Operation *op, Operation *copied, Frame &frame);
  void forward(ValueRange from, ValueRange to, Frame &frame);
  Scalar compute(const IndexExpr &expr);

  std::map<IndexExpr, Value> materialized;
};

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_REBUILDER_H
