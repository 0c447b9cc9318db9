//===- Borders.cpp - Where pads, rolls and concatenations change sides ----===//

#include "Target/CPU/Schedule/Schedules.h"

#include <set>

namespace mlir::topt::cpu {

namespace {
class CutFinder {
public:
  CutFinder(const StageInfo &stage, size_t loop)
      : stage(stage), loop(loop), extent(stage.getLoops()[loop]),
        index(algebra.declare(stage.getBody().getArgument(loop),
                              Interval::below(extent))) {}

  /// Gives the cost of the longest way through `block`, tests of indices aside.
  double visit(Block &block);

  std::set<int64_t> cuts;
  bool hasOtherUse = false;

private:
  bool cutAt(arith::CmpIOp test);

  const StageInfo &stage;
  size_t loop;
  int64_t extent;
  IndexAlgebra algebra;
  IndexExpr index;
};
} // namespace

/// False unless `test` compares the index with a constant.
bool CutFinder::cutAt(arith::CmpIOp test) {
  IndexExpr difference = algebra.of(test.getLhs()) - algebra.of(test.getRhs());
  for (int64_t sign : {1, -1}) {
    std::optional<int64_t> root = (index - difference * sign).getConstant();
    if (!root)
      continue;
    auto holdsAt = [&](int64_t at) {
      return algebra.decide(test.getPredicate(), (at - *root) * sign, 0);
    };
    for (int64_t cut : {*root, *root + 1})
      if (cut > 0 && cut < extent && holdsAt(cut - 1) != holdsAt(cut))
        cuts.insert(cut);
    return true;
  }
  return false;
}

double CutFinder::visit(Block &block) {
  auto followsLoop = [&](Value value) {
    return value.getType().isIndex() &&
           (stage.getLoopsOf(value) & loopBit(loop));
  };
  double cost = 0;
  for (Operation &op : block) {
    if (algebra.follow(&op))
      continue;
    if (!isa<kernel::ReadOp>(op) &&
        llvm::any_of(op.getOperands(), followsLoop)) {
      auto test = dyn_cast<arith::CmpIOp>(op);
      hasOtherUse |= !test || !cutAt(test);
      continue;
    }
    double longest = op.getNumRegions() == 0 ? estimateCost(&op) : 0;
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        longest = std::max(longest, visit(nested));
    cost += longest;
  }
  return cost;
}

SmallVector<int64_t> findBorders(const StageInfo &stage, size_t loop) {
  constexpr double kMostCost = 160;
  if (!(stage.getExposedLoops() & loopBit(loop)) ||
      llvm::any_of(stage.getAccesses(), [&](const Access &access) {
        return access.irregular & loopBit(loop);
      }))
    return {};
  CutFinder finder(stage, loop);
  double cost = finder.visit(stage.getBody());
  if (finder.hasOtherUse || finder.cuts.empty() ||
      cost * static_cast<double>(finder.cuts.size()) > kMostCost)
    return {};
  return llvm::to_vector(finder.cuts);
}

} // namespace mlir::topt::cpu
