//===- Schedules.h - How blocks compute each kind of stage ----------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_SCHEDULES_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_SCHEDULES_H

#include "Target/GPU/Schedule/Chain.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt::simt {

// Whole functions. Each emits the body of a `gpu.func` before its terminator
// `end`; the arguments of that function are the operands of a launch.

Launch emitKernel(KernelOp kernel, Operation *end, bool optimize);
Launch emitSequence(func::FuncOp sequence, const SymbolTable &symbols,
                    Operation *end);

/// Marks a function of host code that one block runs.
inline constexpr StringLiteral kSequenceAttrName = "topt.sequence";
/// Marks a sequence of a little scalar code and then one large launch. It has
/// the blocks of that launch, and all of them repeat the scalar code.
inline constexpr StringLiteral kPrologueAttrName = "topt.prologue";
bool isHostFunction(func::FuncOp function);
/// The threads of a block that runs the code in `host`.
int64_t countThreads(Operation *host, const SymbolTable &symbols);

// Kernels.

/// An operand of a launch. One without a placement is a scalar.
struct Operand {
  Value scalar;
  Placement placement;
};

/// The threads that a block should have for `kernel`.
int64_t countThreads(KernelOp kernel, bool ownsGrid);
void emitStages(BlockEmitter &b, KernelOp kernel, ArrayRef<Operand> operands,
                bool optimize);

// Chains, by the kind of their leader. `box` has all of its loops.

/// A map with a thread for each few points in a row.
void emitMap(BlockEmitter &b, const Chain &chain, const Box &box);
/// A procedure or a map, with a thread for each point.
void emitInstances(BlockEmitter &b, const Chain &chain, const Box &box);
/// Emits nothing and fails unless the map reads across its last loop.
LogicalResult emitTransposition(BlockEmitter &b, const Chain &chain,
                                const Box &box);
void emitReduction(BlockEmitter &b, const Chain &chain, const Box &box,
                   bool optimize);
/// Emits nothing and fails if `box` has few rows or columns.
LogicalResult emitProduct(BlockEmitter &b, const Chain &chain, const Box &box);

/// Steps of `length` terms, from `begin` to before `end`.
struct Steps {
  IndexExpr begin, end;
  int64_t count;
};

/// The steps through `terms` that the bounds of `stage` leave to the points
/// between two corners, at which `terms` must be 0.
Steps getNeededSteps(BlockEmitter &b, const StageInfo &stage, const Box &terms,
                     int64_t length, const Point &first, const Point &last);

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_SCHEDULES_H
