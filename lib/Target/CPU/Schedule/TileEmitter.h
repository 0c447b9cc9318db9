//===- TileEmitter.h - Loops over tiles, and stages on buffers ------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_TILEEMITTER_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_TILEEMITTER_H

#include "Kernels/Rebuilder.h"
#include "Target/CPU/Schedule/Axis.h"

namespace mlir::topt::cpu {

/// What every schedule is written with.
class TileEmitter : public StageEmitter {
public:
  TileEmitter(Operation *before, const CpuModel &target)
      : StageEmitter(before), target(target) {}

  const CpuModel &target;
  /// Whether a schedule was refused. What was emitted is then of no use.
  bool hasRefused = false;

  void refuse(const StageInfo &stage, const Twine &reason) {
    stage.getOp()->emitOpError("cannot follow its schedule: ") << reason;
    hasRefused = true;
  }
  /// Which of `axes` runs `loop` in lanes. Refuses if none can.
  std::optional<size_t> findLaneAxis(const StageInfo &stage,
                                     ArrayRef<Axis> axes, unsigned loop);

  /// `expr` as a variable of its own, with a tighter `range` than the algebra
  /// finds.
  IndexExpr assumeWithin(const IndexExpr &expr, const Bounds &range) {
    return expr.getSize() ? expr : algebra.declare(materialize(expr), range);
  }

  // Memory.

  /// The buffer, and the position there, of a result's element at `point`.
  std::pair<Value, Scalar> locateResult(const StageInfo &stage,
                                        unsigned result = 0);
  /// The same for the element that `read` gives.
  std::pair<Value, Scalar> locateRead(const StageInfo &stage,
                                      kernel::ReadOp read,
                                      const IndexExpr &distance = 0);
  Scalars loadResults(const StageInfo &stage);
  void storeResults(const StageInfo &stage, ArrayRef<Scalar> elements);

  // Bodies, at `point`.

  /// Runs an instance of a procedure, or computes and stores a map's element.
  void emitInstance(const StageInfo &stage);
  /// The element that `read` gives and those after it. `mask` may be null.
  Scalar readVector(const StageInfo &stage, kernel::ReadOp read,
                    VectorType type, Value mask);
  /// Asks the cache for what lies `distance` elements past what `read` gives.
  /// What is not needed soon goes to the second cache.
  void prefetch(const StageInfo &stage, kernel::ReadOp read,
                const IndexExpr &distance, bool isNeededSoon = true);
  Scalar loadVector(Value buffer, Scalar position, VectorType type, Value mask);

  // Loops. Those over axes set `point`.

  using Body = function_ref<void()>;
  using Step = function_ref<Scalars(const Scalars &carried)>;

  /// Moves `point` to the `index`th position of the range of `axis`.
  void moveTo(const Axis &axis, const IndexExpr &index);
  /// Cuts the iterations of `range` into blocks, counted from its beginning.
  Scalars foldBlocks(const Span &range, int64_t blockSize,
                     const Scalars &initial,
                     function_ref<Scalars(const Span &, const Scalars &)> step);
  void forBlocks(const Span &range, int64_t blockSize,
                 function_ref<void(const Span &)> body);
  /// The last axis takes steps of `granule`.
  Scalars foldAxes(ArrayRef<Axis> axes, const Scalars &initial, Step step,
                   int64_t granule = 1);
  void forAxes(ArrayRef<Axis> axes, Body body);
  /// The same with no loop, and so with constant indices, for a short axis.
  void forAxesUnrolled(ArrayRef<Axis> axes, Body body);
  /// A `topt_kernel.lanes`. `body` gives what it contributes to each result.
  Scalars foldLanes(const Axis &axis, int64_t width, const Scalars &initial,
                    ArrayRef<Combiner> combiners, function_ref<Scalars()> body);
  void forLanes(const Axis &axis, int64_t width, Body body);
  /// Independent points, in the order that `plan` asks for.
  void forNest(ArrayRef<Axis> axes, const LanePlan &plan, Body body);
  void forTasks(const Size &count, function_ref<void(const IndexExpr &)> body);
  void forTasks(Scalar count, const Size &most,
                function_ref<void(const IndexExpr &)> body);
  /// Lets `body` become a function of its own, if a call costs nothing beside
  /// the `work` that goes with it.
  void apart(double work, Body body);

private:
  bool emitAccess(Operation *op, Frame &frame) override;
  std::pair<Value, Scalar> locateElement(Value tensor,
                                         const IndexExpr &position);
  std::pair<Value, Scalar> locateElement(kernel::ReadOp read,
                                         const IndexExpr &position);

  /// By their buffers of bytes.
  DenseMap<Value, Value> nibbleViews;
  /// During `readVector`.
  struct {
    Operation *read = nullptr;
    VectorType type;
    Value mask;
  } widened;
};

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_TILEEMITTER_H
