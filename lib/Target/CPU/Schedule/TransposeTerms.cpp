//===- TransposeTerms.cpp - Lays a much-read operand along the terms ------===//

#include "Kernels/Rebuilder.h"
#include "Support/DeadCode.h"
#include "Target/CPU/Passes.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUTRANSPOSETERMS
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using kernel::ReadOp;
using kernel::StageOp;

/// The loops that move `read`, if it alone keeps the lanes of `stage` from
/// running along its last loop, and a copy would be used many times.
static std::optional<SmallVector<size_t>>
findLoopsToCopy(const StageInfo &stage, const Access &read) {
  constexpr double kLeastUses = 32;
  if (!isa<ReadOp>(read.op) || read.op->getBlock() != &stage.getBody() ||
      read.irregular || std::abs(read.strides.back()) <= 1)
    return std::nullopt;
  SmallVector<size_t> loops;
  LoopSet unused = 0;
  for (auto [loop, stride] : llvm::enumerate(read.strides)) {
    if (stride != 0)
      loops.push_back(loop);
    else
      unused |= loopBit(loop);
  }
  if (loops.size() != read.position.getTerms().size() ||
      stage.countPoints(unused) < kLeastUses)
    return std::nullopt;
  return loops;
}

static void readCopy(StageOp stage, const Access &access,
                     ArrayRef<size_t> loops) {
  auto read = cast<ReadOp>(access.op);
  Extents all = stage.getLoops(), extents;
  SmallVector<Value> indices;
  for (size_t loop : loops) {
    extents.push_back(all[loop]);
    indices.push_back(stage.getIndices()[loop]);
  }
  Rebuilder before(stage);
  auto copy = StageOp::create(
      before, Type(getTensorType(extents, read.getType())), extents);
  before.setInsertionPointToStart(copy.getBody());
  IndexExpr position = access.position.getOffset();
  for (auto [index, loop] :
       llvm::zip_equal(before.declareLoops(copy.getIndices(), extents), loops))
    position += index * access.exactStrides[loop];
  kernel::YieldOp::create(
      before, Value(ReadOp::create(before, read.getType(), read.getSource(),
                                   before.materialize(position))));

  Rebuilder inside(read);
  read->setOperands({copy.getResult(0),
                     inside.materialize(linearize(
                         inside.declareLoops(indices, extents), extents))});
  eraseDeadCode(*stage.getBody());
}

static void transposeTerms(StageOp stage) {
  constexpr int64_t kLeastTerms = 64;
  if (stage.getReduced().empty())
    return;
  StageInfo info(stage);
  ArrayRef<Access> reads = info.getAccesses();
  // Otherwise its lanes have better loops to run along.
  if (info.getProduct() || info.getCombiners().empty() || info.sumsInOrder() ||
      info.isCompared() || !info.getBounds().empty() ||
      info.getLoops().back() < kLeastTerms || reads.size() != 2 ||
      !multiplyAll(info.getExtents()).isAtLeast(1))
    return;
  for (size_t strided : {0, 1})
    if (reads[1 - strided].strides.back() == 1)
      if (auto loops = findLoopsToCopy(info, reads[strided]))
        return readCopy(stage, reads[strided], *loops);
}

namespace {
struct TransposeTerms : topt::impl::CpuTransposeTermsBase<TransposeTerms> {
  void runOnOperation() override { getOperation().walk(transposeTerms); }
};
} // namespace
