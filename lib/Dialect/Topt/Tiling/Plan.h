//===- Plan.h - How the tiles of an op are computed -----------------------===//

#ifndef TENSOROPT_DIALECT_TOPT_TILING_PLAN_H
#define TENSOROPT_DIALECT_TOPT_TILING_PLAN_H

#include "Dialect/Topt/Queries.h"

#include "mlir/Interfaces/TilingInterface.h"

namespace mlir::topt::tiling {

using Mixed = SmallVector<OpFoldResult>;

struct Box {
  Mixed offsets, sizes;
};

/// What `topt.pad` does to each dimension.
struct Paddings {
  explicit Paddings(int64_t rank) : low(rank), high(rank), interior(rank) {}

  Sizes low, high, interior;
};

class Tiler;

/// The loops of an op are the dimensions of its first result, and then those
/// that it reduces. Its other results have the same loops in the same places.
struct Plan {
  static constexpr int64_t kWhole = -1;

  /// Every dimension of the result may be cut, and no operand is.
  explicit Plan(Operation *op);

  /// Has each dimension of `operand` that a loop may cut follow that loop.
  void align(unsigned operand);
  void alignAll();
  void forbid(ArrayRef<int64_t> loops, StringRef reason);
  bool mayCut(int64_t loop) const {
    return loop < std::ssize(obstacles) && obstacles[loop].empty();
  }

  /// For each dimension of the result, why it cannot be cut, or nothing.
  SmallVector<StringRef> obstacles;
  SmallVector<std::pair<Value, int64_t>> reduced;
  /// For each dimension of each operand, the loop that cuts it, or `kWhole`.
  SmallVector<Sizes> operands;
  /// Gives the op that makes the tile, or what `Tiler::refuse` gives. Without
  /// it, that is a copy of the op on the tiles of its operands.
  std::function<Operation *(Tiler &)> emit;
};

/// Emits one tile. A size is static in the types wherever it is an attribute.
class Tiler : public ImplicitLocOpBuilder {
public:
  Tiler(OpBuilder &builder, Operation *op, const Plan &plan);

  /// Of a result, in terms of what precedes the op.
  Box getWholeResult(unsigned result);
  Box getWhole(Value tensor);
  /// The part of a result that `tile` stands for.
  Box getResultTile(unsigned result);
  RankedTensorType getTileType(unsigned result = 0);
  /// The `i64` scalars for the `?`s of that type, as `topt` ops take them.
  SmallVector<Value> getOpenSizes();

  /// Each has `s0`, `s1` and so on stand for `operands`.
  OpFoldResult apply(AffineExpr expr, ArrayRef<OpFoldResult> operands);
  OpFoldResult min(ArrayRef<AffineExpr> exprs, ArrayRef<OpFoldResult> operands);
  OpFoldResult max(ArrayRef<AffineExpr> exprs, ArrayRef<OpFoldResult> operands);
  /// `expr`, brought into [0, limit].
  OpFoldResult clamp(AffineExpr expr, ArrayRef<OpFoldResult> operands,
                     OpFoldResult limit);

  /// The part of an operand that the plan's loops give.
  Box getOperandTile(unsigned operand);
  /// A part of an operand, into which its producer may be fused.
  Value take(Value operand, const Box &box);
  Value takeOperand(unsigned operand) {
    return take(op->getOperand(operand), getOperandTile(operand));
  }
  SmallVector<Value> takeOperands();
  /// A part of what padding `operand` with `value` would give.
  Value takePadded(Value operand, Value value, const Paddings &paddings,
                   const Box &box);
  /// A part of a value that this has made. `strides` are 1 if not given.
  Operation *slice(Value tensor, const Box &box,
                   ArrayRef<int64_t> strides = {});
  /// A copy of the op, with the types of its tiles.
  Operation *copyOn(ValueRange operands);
  /// Repeats `operand` to fill the tile.
  Operation *broadcast(Value operand, ArrayRef<int64_t> dimensions);
  Operation *refuse(StringRef reason) {
    refusal = reason;
    return nullptr;
  }

  Operation *const op;
  const Plan &plan;
  const AffineExpr s0, s1, s2, s3;
  /// Of the first result.
  Box tile;
  /// For each of its dimensions, whether `tile` may hold less than all.
  SmallVector<bool> isCut;
  SmallVector<Operation *> taken;
  StringRef refusal;
};

/// The plan of each op, by name.
class Planners {
public:
  Planners();

  template <typename Op>
  void add(Plan (*plan)(Op)) {
    byName[Op::getOperationName()] = [plan](Operation *op) {
      return plan(cast<Op>(op));
    };
  }

  llvm::StringMap<std::function<Plan(Operation *)>> byName;
};

// One for each family of ops.
void addBatchPlanners(Planners &planners);
void addIndexingPlanners(Planners &planners);
void addMovementPlanners(Planners &planners);
void addWindowPlanners(Planners &planners);

} // namespace mlir::topt::tiling

#endif // TENSOROPT_DIALECT_TOPT_TILING_PLAN_H
