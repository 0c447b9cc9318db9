//===- OutlineTasks.cpp - The body of each scf.forall as a function -------===//
//
// A task gets its buffers through a closure, and LLVM knows nothing of pointers
// that come from memory. As arguments of a function, they can be `noalias`.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/LLVM/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUOUTLINETASKS
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;

/// Whether a task is better off with its own copy of the op behind `value`.
static bool isRematerialized(Value value) {
  Operation *op = value.getDefiningOp();
  return op && (op->hasTrait<OpTrait::ConstantLike>() ||
                isa<memref::GetGlobalOp>(op));
}

/// The argument of `function` that `value` is, or null.
static BlockArgument asArgumentOf(func::FuncOp function, Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner() == &function.front() ? argument
                                                              : nullptr;
}

/// Passes on to `task` what `parent` knows about the buffers in `operands`.
static void markDistinctBuffers(func::FuncOp task, func::FuncOp parent,
                                ValueRange operands) {
  StringRef noAlias = LLVM::LLVMDialect::getNoAliasAttrName();
  SmallVector<unsigned> distinct;
  for (auto [position, operand] : llvm::enumerate(operands)) {
    if (!isa<MemRefType>(operand.getType()))
      continue;
    if (BlockArgument argument = asArgumentOf(parent, operand)) {
      if (parent.getArgAttr(argument.getArgNumber(), noAlias))
        distinct.push_back(position);
    } else if (operand.getDefiningOp<memref::AllocaOp>()) {
      distinct.push_back(position);
    } else {
      // A view or a choice of buffers may be another name for any of the rest.
      return;
    }
  }
  for (unsigned position : distinct)
    task.setArgAttr(position, noAlias, UnitAttr::get(task.getContext()));
}

static void outline(scf::ForallOp forall, SymbolTable &symbols) {
  auto parent = forall->getParentOfType<func::FuncOp>();
  SetVector<Value> used;
  getUsedValuesDefinedAbove(forall.getRegion(), used);
  SmallVector<Value> operands = forall.getInductionVars();
  llvm::append_range(
      operands, llvm::make_filter_range(used, std::not_fn(isRematerialized)));

  ImplicitLocOpBuilder builder(forall.getLoc(), forall.getContext());
  auto task = func::FuncOp::create(
      builder, (parent.getName() + "_task").str(),
      builder.getFunctionType(ValueRange(operands).getTypes(), {}));
  task.setPrivate();
  symbols.insert(task, parent->getIterator());
  markDistinctBuffers(task, parent, operands);

  Block *body = task.addEntryBlock();
  builder.setInsertionPointToStart(body);
  IRMapping inside;
  inside.map(operands, body->getArguments());
  for (Value value : llvm::make_filter_range(used, isRematerialized))
    builder.clone(*value.getDefiningOp(), inside);
  Block *source = forall.getBody();
  body->getOperations().splice(body->end(), source->getOperations(),
                               source->begin(), std::prev(source->end()));
  func::ReturnOp::create(builder);
  task.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (Value replacement = inside.lookupOrNull(operand.get()))
        operand.set(replacement);
  });

  builder.setInsertionPointToStart(source);
  func::CallOp::create(builder, task, operands);
}

namespace {

struct OutlineTasks : topt::impl::CpuOutlineTasksBase<OutlineTasks> {

  void runOnOperation() final {
    SmallVector<scf::ForallOp> loops;
    getOperation().walk([&](scf::ForallOp loop) { loops.push_back(loop); });
    SymbolTable symbols(getOperation());
    for (scf::ForallOp loop : loops) {
      if (loop.getRank() != 1 || !loop.isNormalized() ||
          loop.getNumResults() != 0 || loop->getParentOfType<scf::ForallOp>()) {
        loop.emitOpError("must count tasks from 0 in steps of 1, have no "
                         "results, and not be inside another");
        return signalPassFailure();
      }
      outline(loop, symbols);
    }
  }
};

} // namespace

std::unique_ptr<Pass> topt::createOutlineTasksPass() {
  return std::make_unique<OutlineTasks>();
}
