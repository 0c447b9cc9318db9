//===- Schedules.h - How blocks compute each kind of stage ----------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_SCHEDULES_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_SCHEDULES_H

#include "Target/GPU/Schedule/Chain.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt::simt {

using kernel::GpuAttentionAttr;
using kernel::GpuMapAttr;
using kernel::GpuProductAttr;
using kernel::GpuReductionAttr;
using kernel::GpuTranspositionAttr;
using kernel::SequenceOp;

// Whole functions. Each emits the body of a `gpu.func` before its terminator
// `end`; the arguments of that function are the operands of a launch.

Launch emitKernel(KernelOp kernel, Operation *end);
Launch emitSequence(SequenceOp sequence, const SymbolTable &symbols,
                    Operation *end);

/// The threads of a block that runs the code in `host`.
int64_t countThreads(Operation *host, const SymbolTable &symbols);

// Kernels.

/// An operand of a launch. One without a placement is a scalar.
struct Operand {
  Value scalar;
  Placement placement;
};

/// Fails with an error unless `emitStages` can obey the kernel's schedule.
LogicalResult checkSchedule(KernelOp kernel);
void emitStages(BlockEmitter &b, KernelOp kernel, ArrayRef<Operand> operands);

// Chains. Each kind of schedule is chosen, checked and emitted by one file.

/// What a schedule is for. `box` has all the loops of the chain's leader.
struct Site {
  const Chain &chain;
  Box box;
  int64_t threads;
  bool ownsGrid;

  /// So many keep the GPU, or the one block, busy while they wait for memory.
  int64_t countWantedThreads() const {
    return threads * (ownsGrid ? 4 * kFillingBlocks : 1);
  }
};

GpuMapAttr chooseMap(const Site &site);
/// Null unless the map reads across its last loop.
GpuTranspositionAttr chooseTransposition(const Site &site);
GpuReductionAttr chooseReduction(const Site &site);
/// Null unless it is a product with some rows and columns.
GpuProductAttr chooseProduct(const Site &site);

// What the schedule needs and the site lacks, or else null.
const char *findLack(GpuMapAttr plan, const Site &site);
const char *findLack(GpuTranspositionAttr plan, const Site &site);
const char *findLack(GpuReductionAttr plan, const Site &site);
const char *findLack(GpuProductAttr plan, const Site &site);

void emitBox(BlockEmitter &b, GpuMapAttr plan, const Chain &chain,
             const Box &box);
void emitBox(BlockEmitter &b, GpuTranspositionAttr plan, const Chain &chain,
             const Box &box);
void emitBox(BlockEmitter &b, GpuReductionAttr plan, const Chain &chain,
             const Box &box);
void emitBox(BlockEmitter &b, GpuProductAttr plan, const Chain &chain,
             const Box &box);

/// Calls `visit` with `plan` as one of the four, if it is.
void visitPlan(Attribute plan, auto visit) {
  TypeSwitch<Attribute>(plan)
      .Case<GpuMapAttr, GpuTranspositionAttr, GpuReductionAttr, GpuProductAttr>(
          visit);
}

inline bool isPowerWithin(int64_t number, int64_t least, int64_t most) {
  return number >= least && number <= most &&
         number == roundDownToPower(number);
}

/// Steps of `length` terms, from `begin` to before `end`.
struct Steps {
  IndexExpr begin, end;
  Size count;
};

/// The steps through `terms` that the bounds of `stage` leave to the points
/// between two corners, at which `terms` must be 0.
Steps getNeededSteps(BlockEmitter &b, const StageInfo &stage, const Box &terms,
                     int64_t length, const Point &first, const Point &last);

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_SCHEDULES_H
