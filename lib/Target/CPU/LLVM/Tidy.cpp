//===- Tidy.cpp - Dead ops and equal constants, removed in one walk -------===//
//
// Emitters leave many of both, and each would be lowered and translated.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUTIDY
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;

/// One of each value, out of their blocks until the walk is over.
using Constants = llvm::MapVector<Attribute, arith::ConstantOp>;

static void tidy(Block &block, Constants &constants) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        tidy(nested, constants);
    if (op.getNumRegions() == 0 && isOpTriviallyDead(&op)) {
      op.erase();
    } else if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      auto [found, isNew] =
          constants.try_emplace(constant.getValue(), constant);
      if (isNew) {
        op.remove();
      } else {
        op.replaceAllUsesWith(found->second);
        op.erase();
      }
    }
  }
}

namespace {

struct Tidy : topt::impl::CpuTidyBase<Tidy> {
  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      Constants constants;
      for (Block &block : function)
        tidy(block, constants);
      for (arith::ConstantOp constant : llvm::make_second_range(constants))
        function.front().push_front(constant);
    }
  }
};

} // namespace
