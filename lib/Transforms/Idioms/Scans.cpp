//===- Scans.cpp - Cumulative window reductions as scans ------------------===//

#include "Dialect/Topt/Shapes.h"
#include "Transforms/Passes.h"

namespace mlir::topt {
#define GEN_PASS_DEF_FORMSCANSPASS
#include "Transforms/Passes.h.inc"

/// The one dimension along which `op` does anything.
static std::optional<int64_t> findOnlyDimension(ReduceWindowOp op) {
  if (!isAll(op.getWindowStrides(), 1) || !isAll(op.getBaseDilations(), 1) ||
      !isAll(op.getWindowDilations(), 1))
    return std::nullopt;
  std::optional<int64_t> found;
  for (auto [d, window] : llvm::enumerate(op.getWindowDimensions())) {
    if (window == 1 && !op.getPaddingLow()[d] && !op.getPaddingHigh()[d])
      continue;
    if (found)
      return std::nullopt;
    found = d;
  }
  return found;
}

/// The scan combines the init once, and the window once more for each element
/// of padding. StableHLO leaves that count open, and XLA too skips the padding.
static void formScan(ReduceWindowOp op) {
  std::optional<int64_t> d = findOnlyDimension(op);
  if (!d)
    return;
  int64_t size = shapeOf(op.getInputs()[0])[*d];
  int64_t window = op.getWindowDimensions()[*d];
  int64_t low = op.getPaddingLow()[*d], high = op.getPaddingHigh()[*d];
  if (!ShapedType::isStatic(size) || window < size ||
      std::min(low, high) != 0 || std::max(low, high) != window - 1)
    return;

  OpBuilder builder(op);
  auto scan = ScanOp::create(builder, op.getLoc(), op.getResultTypes(),
                             op.getInputs(), op.getInits(), *d,
                             /*reverse=*/low == 0);
  scan.getCombiner().takeBody(op.getCombiner());
  op.replaceAllUsesWith(scan.getResults());
  op.erase();
}

namespace {
struct FormScans : impl::FormScansPassBase<FormScans> {
  void runOnOperation() override { getOperation().walk(formScan); }
};
} // namespace

} // namespace mlir::topt
