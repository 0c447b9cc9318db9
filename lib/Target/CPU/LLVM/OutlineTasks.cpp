//===- OutlineTasks.cpp - Tasks, and parts of kernels, as functions -------===//
//
// A task gets its buffers through a closure, and LLVM knows nothing of pointers
// that come from memory. As arguments of a function, they can be `noalias`.
//
// LLVM allocates the registers of several short functions faster and better
// than those of a long one, and can give each to another thread.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Target/CPU/Passes.h"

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
                isa<topt::kernel::SizeOp, memref::GetGlobalOp>(op));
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

/// Leaves a call, and the terminator, in the one block of `op`.
static func::FuncOp outline(Operation *op, StringRef suffix,
                            SymbolTable &symbols) {
  auto parent = op->getParentOfType<func::FuncOp>();
  Block *source = &op->getRegion(0).front();
  SetVector<Value> used;
  getUsedValuesDefinedAbove(op->getRegion(0), used);
  SmallVector<Value> operands(source->getArguments());
  llvm::append_range(
      operands, llvm::make_filter_range(used, std::not_fn(isRematerialized)));

  ImplicitLocOpBuilder builder(op->getLoc(), op->getContext());
  auto task = func::FuncOp::create(
      builder, (parent.getName() + suffix).str(),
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
  body->getOperations().splice(body->end(), source->getOperations(),
                               source->begin(), std::prev(source->end()));
  func::ReturnOp::create(builder);
  task.walk([&](Operation *inner) {
    for (OpOperand &operand : inner->getOpOperands())
      if (Value replacement = inside.lookupOrNull(operand.get()))
        operand.set(replacement);
  });

  builder.setInsertionPointToStart(source);
  func::CallOp::create(builder, task, operands);
  return task;
}

static int64_t countOps(Operation *op) {
  int64_t count = 0;
  op->walk([&](Operation *inner) {
    count += !inner->hasTrait<OpTrait::ConstantLike>();
  });
  return count;
}

/// Dissolves each `scf.execute_region`, into a call if that leaves two
/// functions that are worth compiling apart.
static void outlineParts(func::FuncOp function, SymbolTable &symbols) {
  constexpr int64_t kLeastOps = 80;
  int64_t rest = countOps(function);
  SmallVector<Operation *> pending{function};
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    auto part = dyn_cast<scf::ExecuteRegionOp>(op);
    if (int64_t size = part ? countOps(part) : 0;
        size >= kLeastOps && rest - size >= kLeastOps) {
      rest -= size;
      func::FuncOp outlined = outline(part, "_part", symbols);
      outlined.setNoInline(true);
      outlineParts(outlined, symbols);
    }
    op->walk<WalkOrder::PreOrder>([&](scf::ExecuteRegionOp inner) {
      if (inner == op)
        return WalkResult::advance();
      pending.push_back(inner);
      return WalkResult::skip();
    });
    if (part) {
      Block &body = part.getRegion().front();
      body.getTerminator()->erase();
      part->getBlock()->getOperations().splice(part->getIterator(),
                                               body.getOperations());
      part.erase();
    }
  }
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
      outline(loop, "_task", symbols);
    }
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      outlineParts(function, symbols);
  }
};

} // namespace
