//===- FormSequences.cpp - Takes small steps off the host -----------------===//
//
// A scalar that is computed on the device stays there, in a cell. Until the
// end, a cast of the cell stands for it. Kernels that use such a cast get the
// cell, and only what the host still uses then is read back.
//
//===----------------------------------------------------------------------===//

#include "Support/DeadCode.h"
#include "Target/GPU/Passes.h"
#include "Target/GPU/Schedule/Arena.h"
#include "Target/GPU/Schedule/Schedules.h"
#include "Target/GPU/Schedule/SequencePolicy.h"
#include "Target/GPU/Schedule/TimedSteps.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::topt {
#define GEN_PASS_DEF_FORMGPUSEQUENCES
#include "Target/GPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::simt;
using kernel::LaunchOp;

/// A long kernel is slow to compile, and many parameters are slow to launch.
constexpr size_t kMostOperands = 256, kMostLaunches = 32;

/// The cell in which the scalar `value` lies, or null.
static Value getCell(Value value) {
  auto standIn = value.getDefiningOp<UnrealizedConversionCastOp>();
  return standIn ? standIn.getOperand(0) : Value();
}

static void replaceByCell(Emitter &e, Value value, Value cell) {
  value.replaceAllUsesWith(
      UnrealizedConversionCastOp::create(e, value.getType(), cell)
          .getResult(0));
}

namespace {

/// Ops of one block that will be one kernel.
struct Run {
  SmallVector<Operation *> ops;
  DenseSet<Value> results, operands;
  size_t launches = 0;
  /// Whether it ends in a large launch, of which the rest is the prologue.
  bool isPrologue = false;

  void add(Operation *op) {
    ops.push_back(op);
    results.insert_range(op->getResults());
    op->walk([&](Operation *nested) {
      launches += isa<LaunchOp>(nested);
      for (Value value : nested->getOperands())
        if (isa<MemRefType>(value.getType()) || getCell(value))
          operands.insert(value);
    });
  }
};

class SequenceFormer {
public:
  SequenceFormer(func::FuncOp function, SymbolTable &symbols, bool optimize)
      : function(function), symbols(symbols), arena(function),
        policy(symbols, optimize) {}

  void run();

private:
  void visit(Block &block, ArrayRef<Value> yieldedCells);
  void visitControlFlow(Operation *op, Run &run);
  SmallVector<Value> allocateCells(TypeRange types);
  void storeLastOperands(Operation *op, ArrayRef<Value> cells, Run &run);
  void finish(Run &run);
  void outline(const Run &run);

  func::FuncOp function;
  SymbolTable &symbols;
  Arena arena;
  SequencePolicy policy;
  /// Their uses are not all there until the end.
  DenseSet<Value> carryCells;
  unsigned sequenceCount = 0;
};

} // namespace

static bool fitsParameters(Operation *op) {
  Run whole;
  whole.add(op);
  return op->getNumRegions() == 0 || whole.operands.size() <= kMostOperands;
}

/// Whether the host can do `op` without looking at the device's memory.
static bool staysOnHost(Operation *op, const Run &run) {
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      isa<kernel::SizeOp, memref::AllocOp, memref::ViewOp, memref::GetGlobalOp,
          UnrealizedConversionCastOp>(op))
    return true;
  return isa<arith::ArithDialect>(op->getDialect()) &&
         op->getResult(0).getType().isIntOrIndex() &&
         llvm::all_of(op->getOperands(), [&](Value value) {
           return value.getType().isIntOrIndex() && !getCell(value) &&
                  !run.results.contains(value);
         });
}

static void passCells(LaunchOp launch) {
  for (OpOperand &use : launch->getOpOperands())
    if (Value cell = getCell(use.get()))
      use.set(cell);
}

/// A lone launch or copy needs no sequence around it.
static bool isLone(const Run &run) {
  return run.ops.size() == 1 && isa<LaunchOp, memref::CopyOp>(run.ops[0]);
}

void SequenceFormer::finish(Run &run) {
  if (!isLone(run) && !run.ops.empty())
    outline(run);
  else if (!run.ops.empty() && isa<LaunchOp>(run.ops[0]))
    passCells(cast<LaunchOp>(run.ops[0]));
  run = {};
}

void SequenceFormer::outline(const Run &run) {
  Location loc = run.ops.back()->getLoc();
  Emitter host(loc, run.ops.back()->getNextNode());
  // The name becomes a symbol of PTX, so it has nothing of the program's.
  OpBuilder detached(loc.getContext());
  auto sequence = SequenceOp::create(
      detached, loc, "sequence" + std::to_string(sequenceCount++),
      run.isPrologue);
  symbols.insert(sequence);
  Block *body = &sequence.getRegion().emplaceBlock();
  for (Operation *op : run.ops)
    op->moveBefore(body, body->end());
  auto launch = LaunchOp::create(host, TypeRange(), sequence.getName(), {});
  mergeMarks(sequence, launch);

  Emitter device(loc, body, body->end());
  auto isOutside = [&](OpOperand &use) {
    return !sequence->isAncestor(use.getOwner());
  };
  for (Operation *op : run.ops) {
    for (Value value : op->getResults()) {
      if (llvm::none_of(value.getUses(), isOutside))
        continue;
      Value cell = arena.allocate(getCellType(value.getType()));
      auto standIn =
          UnrealizedConversionCastOp::create(host, value.getType(), cell);
      value.replaceUsesWithIf(standIn.getResult(0), isOutside);
      storeCell(cell, device.wrap(value));
    }
  }

  auto forEachCapture = [&](function_ref<Value(Value)> bringIn) {
    SetVector<Value> captures;
    sequence->walk([&](Operation *op) {
      for (Value value : op->getOperands())
        if (!sequence.getRegion().isAncestor(value.getParentRegion()))
          captures.insert(value);
    });
    device.setInsertionPointToStart(body);
    for (Value outer : captures)
      if (Value inner = bringIn(outer))
        outer.replaceUsesWithIf(inner, std::not_fn(isOutside));
  };
  forEachCapture([&](Value outer) -> Value {
    if (Value cell = getCell(outer))
      return loadCell(device, cell, outer.getType());
    if (matchPattern(outer, m_Constant()) || getSize(outer))
      return device.clone(*outer.getDefiningOp())->getResult(0);
    // What only this sequence touches, and only once, can stay in its block.
    if (outer.getDefiningOp<memref::ViewOp>() &&
        !hasOpenSize(outer.getType()) && !run.isPrologue &&
        !carryCells.contains(outer) && launch->getParentOp() == function &&
        llvm::none_of(outer.getUses(), isOutside))
      return memref::AllocaOp::create(device,
                                      cast<MemRefType>(outer.getType()));
    return {};
  });
  forEachCapture([&](Value outer) {
    launch.getInputsMutable().append(outer);
    return body->addArgument(outer.getType(), loc);
  });
}

SmallVector<Value> SequenceFormer::allocateCells(TypeRange types) {
  SmallVector<Value> cells = llvm::map_to_vector(
      types, [&](Type type) { return arena.allocate(getCellType(type)); });
  carryCells.insert_range(cells);
  return cells;
}

/// Stores the last operands of `op`, which loses them.
void SequenceFormer::storeLastOperands(Operation *op, ArrayRef<Value> cells,
                                       Run &run) {
  Block stores;
  Emitter e(op->getLoc(), op->getContext());
  e.setInsertionPointToEnd(&stores);
  unsigned first = op->getNumOperands() - cells.size();
  for (auto [cell, value] :
       llvm::zip(cells, op->getOperands().drop_front(first)))
    storeCell(cell, e.wrap(value));
  op->eraseOperands(first, cells.size());
  for (Operation &store : llvm::make_early_inc_range(stores)) {
    store.moveBefore(op);
    run.add(&store);
  }
}

/// For a loop or a branch that the host runs. Its scalars go through cells.
void SequenceFormer::visitControlFlow(Operation *op, Run &run) {
  SmallVector<Value> results = allocateCells(op->getResultTypes());
  bool isWhile = isa<scf::WhileOp>(op);
  SmallVector<Value> inits = isWhile ? allocateCells(op->getOperandTypes())
                             : isa<scf::ForOp>(op) ? results
                                                   : SmallVector<Value>();
  storeLastOperands(op, inits, run);
  finish(run);

  Emitter e(op->getLoc(), op);
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), {},
                       op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *bare = e.OpBuilder::create(state);
  for (auto [result, cell] : llvm::zip_equal(op->getResults(), results))
    replaceByCell(e, result, cell);
  op->erase();

  for (Region &region : bare->getRegions()) {
    bool isLoopBody = isWhile && region.getRegionNumber() == 1;
    ArrayRef<Value> taken = isLoopBody ? results : inits;
    for (Block &block : region) {
      e.setInsertionPointToStart(&block);
      for (auto [carry, cell] :
           llvm::zip(block.getArguments().take_back(taken.size()), taken))
        replaceByCell(e, carry, cell);
      block.eraseArguments(block.getNumArguments() - taken.size(),
                           taken.size());
      visit(block, isLoopBody ? inits : results);
    }
  }
}

void SequenceFormer::visit(Block &block, ArrayRef<Value> yieldedCells) {
  Run run;
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    if (staysOnHost(&op, run)) {
      if (!run.ops.empty())
        op.moveBefore(run.ops.front());
    } else if (fitsParameters(&op) && policy.isSmall(&op)) {
      bool standsAlone = policy.isLongScalarLoop(&op);
      if ((standsAlone && run.launches != 0) || run.launches >= kMostLaunches ||
          run.operands.size() >= kMostOperands / 2)
        finish(run);
      run.add(&op);
      if (standsAlone)
        finish(run);
    } else if (op.getNumRegions() != 0) {
      visitControlFlow(&op, run);
    } else {
      auto launch = dyn_cast<LaunchOp>(op);
      run.isPrologue = launch && policy.canLeadInto(run.ops, launch);
      if (!run.isPrologue)
        finish(run);
      if (launch) {
        run.add(launch);
        finish(run);
      }
    }
  }
  storeLastOperands(block.getTerminator(), yieldedCells, run);
  finish(run);
}

void SequenceFormer::run() {
  hideMarks(function);
  visit(function.front(), {});
  showMarks(function);
  function.walk([](UnrealizedConversionCastOp standIn) {
    Value value = standIn.getResult(0);
    Emitter e(standIn.getLoc(), standIn);
    if (!value.use_empty())
      value.replaceAllUsesWith(loadCell(e, getCell(value), value.getType()));
    standIn.erase();
  });
  eraseDeadCode(function.front());
}

namespace {
struct FormGpuSequences : topt::impl::FormGpuSequencesBase<FormGpuSequences> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (!function.isExternal())
        SequenceFormer(function, symbols, optimize).run();
  }
};
} // namespace
