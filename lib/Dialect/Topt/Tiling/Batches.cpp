//===- Batches.cpp - Ops whose tiles are the same op on slices ------------===//

#include "Dialect/Topt/Tiling/Plan.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt::tiling {

/// For an op that works on each point of its first `count` dimensions apart.
static Plan planBatch(Operation *op, int64_t count, StringRef reason) {
  Plan plan(op);
  plan.forbid(llvm::to_vector(llvm::seq(count, std::ssize(plan.obstacles))),
              reason);
  plan.alignAll();
  return plan;
}

template <typename Op>
static Plan planMatrices(Op op) {
  return planBatch(op, rankOf(op->getResult(0)) - 2,
                   "it takes each matrix whole");
}

template <typename Op>
static Plan planDiagonals(Op op) {
  return planBatch(op, op.getBatchDims(), "it takes each diagonal whole");
}

static Plan planFft(FftOp op) {
  return planBatch(op, rankOf(op) - std::ssize(op.getLengths()),
                   "each element depends on the whole signal");
}

static Plan planTopK(TopKOp op) {
  return planBatch(op, rankOf(op.getValues()) - 1,
                   "each element depends on the whole row");
}

static Plan planBitcast(BitcastOp op) {
  return planBatch(op, std::min(rankOf(op), rankOf(op.getOperand())),
                   "it runs over the bits of one element");
}

template <typename Op>
static Plan planRows(Op op) {
  Plan plan(op);
  plan.forbid(op.getDimension(), "an element depends on the rest of its row");
  plan.alignAll();
  return plan;
}

static Plan planTriangularSolve(TriangularSolveOp op) {
  Plan plan = planMatrices(op);
  int64_t systems = rankOf(op) - (op.getLeftSide() ? 1 : 2);
  plan.obstacles[systems] = {};
  plan.align(op.getBMutable().getOperandNumber());
  return plan;
}

static Plan planTranspose(TransposeOp op) {
  Plan plan(op);
  plan.operands[0] = invertPermutationVector(op.getPermutation());
  return plan;
}

static Plan planReduce(ReduceOp op) {
  Plan plan(op);
  Value first = op.getInputs().front();
  int64_t loop = 0;
  for (int64_t d : llvm::seq(rankOf(first)))
    if (llvm::is_contained(op.getDimensions(), d))
      plan.reduced.emplace_back(first, d);
    else
      plan.operands[0][d] = loop++;
  std::fill_n(plan.operands.begin() + 1, op.getInputs().size() - 1,
              plan.operands[0]);
  return plan;
}

static Plan planDotGeneral(DotGeneralOp op) {
  Plan plan(op);
  auto [lhs, rhs] = Factor::of(op);
  plan.operands = {lhs.places, rhs.places};
  for (int64_t d : lhs.contracting)
    plan.reduced.emplace_back(lhs.value, d);
  return plan;
}

void addBatchPlanners(Planners &planners) {
  planners.add(planBitcast);
  planners.add(planDiagonals<DiagOp>);
  planners.add(planDiagonals<DiagPartOp>);
  planners.add(planDotGeneral);
  planners.add(planFft);
  planners.add(planMatrices<BandPartOp>);
  planners.add(planMatrices<CholeskyOp>);
  planners.add(planMatrices<LuOp>);
  planners.add(planMatrices<TridiagonalSolveOp>);
  planners.add(planReduce);
  planners.add(planRows<ScanOp>);
  planners.add(planRows<SortOp>);
  planners.add(planTopK);
  planners.add(planTranspose);
  planners.add(planTriangularSolve);
}

} // namespace mlir::topt::tiling
