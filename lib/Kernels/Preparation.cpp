//===- Preparation.cpp - What follows from bound arguments alone ----------===//

#include "Kernels/Preparation.h"

#include "Dialect/Marks.h"
#include "Kernels/Buffers/Storage.h"
#include "Support/DeadCode.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::topt {

static constexpr StringLiteral kPureCallees[] = {"topt_fft", "topt_lapack"};

static SetVector<Value> findInputs(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

static int64_t countAllBytes(ValueRange values) {
  int64_t bytes = 0;
  for (Type type : values.getTypes())
    bytes += isa<TensorType>(type) ? getByteSize(type) : 0;
  return bytes;
}

/// A call reads a broadcast, or widened weights, faster from their source.
static bool isWorthKeeping(Operation *op) {
  constexpr int64_t kLittleBytes = 64 << 10;
  return countAllBytes(op->getResults()) <=
         kLittleBytes + countAllBytes(findInputs(op).getArrayRef()) * 3 / 2;
}

/// Whether it may run earlier, and with no sizes of a call.
static bool canRunOnce(Operation *op, SymbolTable &symbols) {
  auto look = [&](Operation *inner) {
    auto launch = dyn_cast<kernel::LaunchOp>(inner);
    // A custom call may give other results each time, whatever it says.
    auto call = dyn_cast<kernel::LibraryCallOp>(inner);
    return isa<kernel::SizeOp>(inner) ||
                   llvm::any_of(inner->getResultTypes(), hasOpenSize) ||
                   (call &&
                    !llvm::is_contained(kPureCallees, call.getCallee())) ||
                   (launch &&
                    symbols.lookup<KernelOp>(launch.getKernel()).hasOpenSizes())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return isMemoryEffectFree(op) && !op->walk(look).wasInterrupted();
}

bool Preparation::readsOnlyFixed(Operation *op) const {
  return llvm::all_of(findInputs(op), [&](Value x) { return isFixed(x); });
}

Preparation::Preparation(func::FuncOp function, ArrayRef<int64_t> bound,
                         bool takesKernels)
    : function(function), bound(bound) {
  for (int64_t number : bound)
    fixed.insert(function.getArgument(number));
  SymbolTable symbols(function->getParentOp());
  for (Operation &op : function.front().without_terminator()) {
    if (!readsOnlyFixed(&op) || !canRunOnce(&op, symbols))
      continue;
    if (op.getNumRegions() != 0 ||
        isa<kernel::LaunchOp, kernel::LibraryCallOp>(op)) {
      if (!takesKernels || !isWorthKeeping(&op) ||
          llvm::any_of(op.getResults(), [](Value result) {
            return !isa<TensorType>(result.getType()) && !result.use_empty();
          }))
        continue;
      moved.insert(&op);
    }
    fixed.insert_range(op.getResults());
  }
}

void Preparation::add(kernel::LaunchOp launch) {
  moved.insert(launch);
  fixed.insert_range(launch.getResults());
}

/// Each function has kernels of its own, since only one may have open sizes.
static void copyKernels(func::FuncOp function, SymbolTable &symbols) {
  DenseMap<Operation *, StringAttr> copies;
  function.walk([&](kernel::LaunchOp launch) {
    Operation *kernel = symbols.lookup(launch.getKernel());
    StringAttr &name = copies[kernel];
    if (!name)
      name = symbols.insert(kernel->clone());
    launch.setKernel(name);
  });
}

static void eraseUnusedKernels(ModuleOp module) {
  DenseSet<StringRef> used;
  module.walk(
      [&](kernel::LaunchOp launch) { used.insert(launch.getKernel()); });
  for (auto kernel : llvm::make_early_inc_range(module.getOps<KernelOp>()))
    if (!used.contains(kernel.getName()))
      kernel.erase();
}

void Preparation::split() {
  if (moved.empty())
    return;
  Block &body = function.front();
  ImplicitLocOpBuilder b(function.getLoc(), function.getContext());
  auto once = func::FuncOp::create(
      b, (function.getName() + marks::kPreparationSuffix).str(),
      b.getFunctionType({}, {}));
  b.setInsertionPointToStart(once.addEntryBlock());
  IRMapping copies;
  for (int64_t number : bound) {
    Value argument = body.getArgument(number);
    copies.map(argument,
               once.front().addArgument(argument.getType(), argument.getLoc()));
  }
  // For each result of a moved op, what takes its place and what fills that.
  SmallVector<std::pair<BlockArgument, Value>> offered;
  for (Operation &op : body)
    if (op.getNumResults() != 0 && isFixed(op.getResult(0)))
      b.clone(op, copies);
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (!moved.contains(&op))
      continue;
    for (Value result : op.getResults()) {
      offered.emplace_back(body.addArgument(result.getType(), result.getLoc()),
                           copies.lookup(result));
      result.replaceAllUsesWith(offered.back().first);
    }
    op.erase();
  }
  eraseDeadCode(body);

  SmallVector<Value> results;
  SmallVector<int64_t> bytes;
  for (auto [argument, value] : offered) {
    if (argument.use_empty())
      continue;
    results.push_back(value);
    bytes.push_back(getByteSize(value.getType()));
  }
  body.eraseArguments([&](BlockArgument argument) {
    return argument.getArgNumber() >= function.getNumArguments() &&
           argument.use_empty();
  });
  function.setType(
      b.getFunctionType(body.getArgumentTypes(), function.getResultTypes()));
  marks::prepared.set(function, b.getDenseI64ArrayAttr(bytes));
  func::ReturnOp::create(b, results);
  eraseDeadCode(once.front());
  once.setType(b.getFunctionType(once.front().getArgumentTypes(),
                                 ValueRange(results).getTypes()));

  auto module = cast<ModuleOp>(function->getParentOp());
  SymbolTable symbols(module);
  symbols.insert(once, function->getIterator());
  copyKernels(once, symbols);
  eraseUnusedKernels(module);
}

} // namespace mlir::topt
