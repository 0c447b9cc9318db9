//===- BindRuntime.cpp - The calling conventions of Runtime/ABI.h ---------===//
//
// The workspace starts with the stack of large temporaries for code outside
// tasks: the arena, then whatever kernels share with their tasks. One such
// stack for each worker follows.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Marks.h"
#include "Runtime/Context.h"
#include "Target/CPU/LLVM/Pointers.h"
#include "Target/CPU/LLVM/SizeTable.h"
#include "Target/CPU/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUBINDRUNTIME
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

namespace {

/// What a function may need besides its operands. Those that it does need come
/// first among its arguments, in this order.
enum Hidden : uint8_t {
  Context,
  OpenSizes,
  WorkerStacks,
  Scratch,
  HiddenCount
};
using HiddenValues = std::array<Value, HiddenCount>;

struct Needs {
  SmallVector<Hidden, HiddenCount> arguments;
  Size scratchBytes;
};

class RuntimeBinding {
public:
  explicit RuntimeBinding(ModuleOp module)
      : module(module), symbols(module),
        b(module.getLoc(), module.getContext()), pointer(b.getPointerType()) {}

  void run();

private:
  /// Binds `function`, once, after its callees.
  Needs bind(func::FuncOp function);
  Needs bindCallee(func::CallOp call) {
    return bind(symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr()));
  }
  /// Ends the binding of the entries among `functions`.
  void setScratchBytes(ArrayRef<func::FuncOp> functions);
  void makeInterruptible(scf::WhileOp loop, Value context);
  void launch(scf::ForallOp loop, HiddenValues hidden);
  /// A `ToptTask` that unpacks `closureType` and makes `call`.
  func::FuncOp createTask(func::CallOp call, const Needs &needs,
                          LLVM::LLVMStructType closureType);
  void makeEntry(func::FuncOp function, HiddenValues hidden,
                 const Size &arenaBytes);
  Value loadSize(Value sizes, unsigned position) {
    return LLVM::LoadOp::create(
        b, b.getI64Type(), b.advance(sizes, b.getI64Type(), int32_t(position)));
  }
  void loadSizes(func::FuncOp function, Value sizes);
  func::FuncOp createFunction(const Twine &name, TypeRange inputs);
  Value getField(Value closure, LLVM::LLVMStructType type, int32_t field) {
    return LLVM::GEPOp::create(b, pointer, type, closure,
                               ArrayRef<LLVM::GEPArg>{0, field},
                               LLVM::GEPNoWrapFlags::inbounds);
  }

  ModuleOp module;
  SymbolTable symbols;
  PointerBuilder b;
  Type pointer;
  DenseMap<Operation *, Needs> bound;
  func::FuncOp parallelFor;
  /// The size of a worker's stack, and the constants that will hold it.
  Size workerBytes;
  SmallVector<LLVM::ConstantOp> workerBytesUses;
  /// None if all sizes are known.
  std::optional<SizeTable> table;
};

} // namespace

func::FuncOp RuntimeBinding::createFunction(const Twine &name,
                                            TypeRange inputs) {
  auto function = func::FuncOp::create(b.getLoc(), name.str(),
                                       b.getFunctionType(inputs, {}));
  function.setPrivate();
  symbols.insert(function);
  return function;
}

/// `op` is an `scf.while` or an `scf.for`, which has no way to end early.
static scf::WhileOp toWhileLoop(Operation *op) {
  auto counted = dyn_cast<scf::ForOp>(op);
  if (!counted)
    return cast<scf::WhileOp>(op);
  ImplicitLocOpBuilder b(op->getLoc(), op);
  SmallVector<Value> inits{counted.getLowerBound()};
  llvm::append_range(inits, counted.getInitArgs());
  auto test = [&](OpBuilder &before, Location loc, ValueRange carried) {
    Value hasMore = arith::CmpIOp::create(
        before, loc,
        counted.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                 : arith::CmpIPredicate::slt,
        carried.front(), counted.getUpperBound());
    scf::ConditionOp::create(before, loc, hasMore, carried);
  };
  auto loop = scf::WhileOp::create(b, ValueRange(inits).getTypes(), inits, test,
                                   /*afterBuilder=*/nullptr);
  Operation *yield = counted.getBody()->getTerminator();
  b.setInsertionPoint(yield);
  yield->insertOperands(0, {arith::AddIOp::create(b, counted.getInductionVar(),
                                                  counted.getStep())});
  loop.getAfter().takeBody(counted.getRegion());
  counted.replaceAllUsesWith(loop.getResults().drop_front());
  counted.erase();
  return loop;
}

void RuntimeBinding::makeInterruptible(scf::WhileOp loop, Value context) {
  scf::ConditionOp condition = loop.getConditionOp();
  b.setLoc(loop.getLoc());
  b.setInsertionPoint(condition);
  // A call in the loop that fails points the context at another flag.
  static_assert(offsetof(ToptContext, stop) == 0);
  Value flag = LLVM::LoadOp::create(b, pointer, context);
  Value stop = LLVM::LoadOp::create(b, b.getI32Type(), flag, /*alignment=*/0,
                                    /*isVolatile=*/true);
  Value goesOn = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, stop,
                                       arith::ConstantIntOp::create(b, 0, 32));
  condition.getConditionMutable().assign(
      arith::AndIOp::create(b, condition.getCondition(), goesOn));
}

func::FuncOp RuntimeBinding::createTask(func::CallOp call, const Needs &needs,
                                        LLVM::LLVMStructType closureType) {
  OpBuilder::InsertionGuard guard(b);
  func::FuncOp task = createFunction(call.getCallee() + "_start",
                                     {pointer, b.getI64Type(), b.getI64Type()});
  b.setInsertionPointToStart(task.addEntryBlock());
  SmallVector<Value> operands;
  for (auto [field, type] : llvm::enumerate(closureType.getBody()))
    operands.push_back(LLVM::LoadOp::create(
        b, type, getField(task.getArgument(0), closureType, field)));

  size_t hiddenCount = needs.arguments.size();
  if (llvm::is_contained(needs.arguments, Scratch)) {
    Value stride;
    if (table) {
      bool hasContext = needs.arguments.front() == Context;
      stride = loadSize(operands[hasContext], TOPT_SCRATCH_BYTES);
    } else {
      stride = b.constant(0);
      workerBytesUses.push_back(stride.getDefiningOp<LLVM::ConstantOp>());
    }
    workerBytes = Size::max(workerBytes, needs.scratchBytes);
    Value &scratch = operands[hiddenCount - 1];
    Value offset = LLVM::MulOp::create(b, task.getArgument(2), stride);
    scratch = b.advance(scratch, b.getI8Type(), offset);
  }
  operands.insert(operands.begin() + hiddenCount, task.getArgument(1));
  for (auto [operand, type] : llvm::zip_equal(
           llvm::drop_begin(operands, hiddenCount), call.getOperandTypes()))
    operand = b.castTo(type, operand);
  func::CallOp::create(b, call.getCalleeAttr(), TypeRange(), operands);
  func::ReturnOp::create(b);
  return task;
}

void RuntimeBinding::launch(scf::ForallOp loop, HiddenValues hidden) {
  auto call = cast<func::CallOp>(loop.getBody()->front());
  Needs needs = bindCallee(call);
  b.setLoc(loop.getLoc());
  b.setInsertionPoint(loop);

  SmallVector<Value> captured;
  for (Hidden kind : needs.arguments)
    captured.push_back(hidden[kind == Scratch ? WorkerStacks : kind]);
  for (Value operand : call.getOperands().drop_front())
    captured.push_back(b.toStorage(operand));
  auto closureType = LLVM::LLVMStructType::getLiteral(
      b.getContext(), llvm::to_vector(ValueRange(captured).getTypes()));
  Value closure = b.allocate(closureType);
  for (auto [field, value] : llvm::enumerate(captured))
    LLVM::StoreOp::create(b, value, getField(closure, closureType, field));

  func::FuncOp task = createTask(call, needs, closureType);
  SmallVector<Value> operands{
      hidden[Context],
      func::ConstantOp::create(b, task.getFunctionType(), task.getName()),
      closure, b.toStorage(loop.getUpperBound(b)[0])};
  if (!parallelFor)
    parallelFor = createFunction("topt_parallel_for", ValueRange(operands));
  func::CallOp::create(b, parallelFor, operands);
  loop.erase();
}

/// Repeats `op` before each of its users, and so the casts among those.
static void repeatAtUses(Operation *op) {
  for (Operation *user : llvm::to_vector(op->getUsers()))
    if (auto cast = dyn_cast<LLVM::GEPOp>(user);
        cast && cast.getDynamicIndices().empty())
      repeatAtUses(cast);
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
    use.set(OpBuilder(use.getOwner()).clone(*op)->getResult(0));
  op->erase();
}

/// Replaces each `topt_kernel.size`.
void RuntimeBinding::loadSizes(func::FuncOp function, Value sizes) {
  b.setLoc(function.getLoc());
  for (kernel::SizeOp size : poolSizes(function.front())) {
    b.setInsertionPoint(size);
    size.replaceAllUsesWith(
        b.castTo(size.getType(), loadSize(sizes, table->add(size.getValue()))));
    size.erase();
  }
}

void RuntimeBinding::makeEntry(func::FuncOp function, HiddenValues hidden,
                               const Size &arenaBytes) {
  Block &entry = function.front();
  unsigned oldCount = entry.getNumArguments();
  b.setLoc(function.getLoc());
  b.setInsertionPointToStart(&entry);
  Value context = entry.addArgument(pointer, b.getLoc());
  Value buffers = entry.addArgument(pointer, b.getLoc());
  Value workspace = entry.addArgument(pointer, b.getLoc());

  hidden[Context].replaceAllUsesWith(context);
  hidden[Scratch].replaceAllUsesWith(workspace);
  Value sizes;
  if (table) {
    sizes = LLVM::LoadOp::create(
        b, pointer,
        b.advance(buffers, pointer, int32_t(oldCount - HiddenCount)));
    hidden[OpenSizes].replaceAllUsesWith(sizes);
    table->set(TOPT_ARENA_BYTES, arenaBytes);
  }
  if (!hidden[WorkerStacks].use_empty())
    hidden[WorkerStacks].replaceAllUsesWith(
        table ? b.advance(workspace, b.getI8Type(),
                          loadSize(sizes, TOPT_ARENA_BYTES))
              : b.advanceBytes(workspace, arenaBytes));

  SmallVector<Operation *> slots;
  for (auto [position, buffer] : llvm::enumerate(
           entry.getArguments().slice(HiddenCount, oldCount - HiddenCount))) {
    if (buffer.use_empty())
      continue;
    Value slot = b.advance(buffers, pointer, int32_t(position));
    buffer.replaceAllUsesWith(LLVM::LoadOp::create(b, pointer, slot));
    slots.push_back(slot.getDefiningOp());
  }
  // LLVM would take quadratic time to spill the addresses of many buffers.
  constexpr size_t kMostHeld = 32;
  if (slots.size() > kMostHeld)
    for (Operation *slot : slots) {
      repeatAtUses(*slot->user_begin());
      repeatAtUses(slot);
    }

  entry.eraseArguments(0, oldCount);
  function.removeArgAttrsAttr();
  function.setType(b.getFunctionType(entry.getArgumentTypes(), {}));
  marks::arenaBytes.set(function,
                        b.getI64IntegerAttr(table ? 0 : arenaBytes.getKnown()));
}

Needs RuntimeBinding::bind(func::FuncOp function) {
  if (auto known = bound.find(function); known != bound.end())
    return known->second;
  Needs needs;
  auto prepend = [&](DictionaryAttr attributes = {}) {
    (void)function.insertArgument(0, pointer, attributes, function.getLoc());
  };
  if (function.isDeclaration()) {
    if (marks::takesContext.take(function)) {
      prepend();
      needs.arguments.push_back(Context);
    }
    return bound[function] = needs;
  }

  prepend(b.getDictionaryAttr(
      {{LLVM::LLVMDialect::getNoAliasAttrName(), b.getUnitAttr()},
       {LLVM::LLVMDialect::getAlignAttrName(),
        b.getI64IntegerAttr(TOPT_WORKSPACE_ALIGNMENT)}}));
  prepend();
  prepend(b.getDictionaryAttr(
      {{LLVM::LLVMDialect::getNoAliasAttrName(), b.getUnitAttr()}}));
  prepend();
  HiddenValues hidden;
  llvm::copy(function.getArguments().take_front(HiddenCount), hidden.begin());

  function.walk([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForallOp>(op))
      launch(loop, hidden);
    else if (marks::interruptible.take(op))
      makeInterruptible(toWhileLoop(op), hidden[Context]);
  });
  auto passHidden = [&](func::CallOp call, const Size &scratchOffset) {
    Needs callee = bindCallee(call);
    b.setLoc(call.getLoc());
    b.setInsertionPoint(call);
    for (Hidden kind : llvm::reverse(callee.arguments))
      call->insertOperands(0, b.advanceBytes(hidden[kind], kind == Scratch
                                                               ? scratchOffset
                                                               : Size()));
    return callee.scratchBytes;
  };
  needs.scratchBytes = placeTemporaries(function, hidden[Scratch], passHidden);
  if (table)
    loadSizes(function, hidden[OpenSizes]);

  if (function.isPublic()) {
    makeEntry(function, hidden, needs.scratchBytes);
    return bound[function] = needs;
  }
  BitVector unused(function.getNumArguments());
  for (Hidden kind : {Context, OpenSizes, WorkerStacks, Scratch}) {
    // A task finds its stack by the table.
    if (hidden[kind].use_empty() &&
        !(kind == OpenSizes && table && !hidden[Scratch].use_empty()))
      unused.set(kind);
    else
      needs.arguments.push_back(kind);
  }
  (void)function.eraseArguments(unused);
  return bound[function] = needs;
}

static bool isPreparation(func::FuncOp function) {
  return function.getName().ends_with(marks::kPreparationSuffix) &&
         llvm::any_of(function->getBlock()->getOps<func::FuncOp>(),
                      [&](func::FuncOp other) {
                        return other != function && marks::prepared.get(other);
                      });
}

void RuntimeBinding::setScratchBytes(ArrayRef<func::FuncOp> functions) {
  IntegerAttr bytes =
      b.getI64IntegerAttr(std::exchange(workerBytes, 0).getKnown());
  for (LLVM::ConstantOp constant : std::exchange(workerBytesUses, {}))
    constant.setValueAttr(bytes);
  for (func::FuncOp function : functions)
    if (function.isPublic())
      marks::scratchBytes.set(function, bytes);
}

void RuntimeBinding::run() {
  auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
  // It shares no function with the rest, and has no open sizes.
  if (auto *once = llvm::find_if(functions, isPreparation);
      once != functions.end()) {
    bind(*once);
    setScratchBytes(*once);
    functions.erase(once);
  }
  auto *open = llvm::find_if(functions, kernel::OpenSizesAttr::of);
  if (open != functions.end())
    table.emplace(kernel::OpenSizesAttr::of(*open));
  for (func::FuncOp function : functions)
    bind(function);

  if (table) {
    table->set(TOPT_SCRATCH_BYTES, std::exchange(workerBytes, 0));
    table->finish(*open, symbols);
  }
  setScratchBytes(functions);
}

static LogicalResult verifyBindable(Operation *op) {
  if (auto loop = dyn_cast<scf::ForallOp>(op)) {
    auto call = dyn_cast<func::CallOp>(loop.getBody()->front());
    if (!call || call->getNextNode() != loop.getTerminator() ||
        call.getOperands().take_front() != loop.getInductionVars())
      return op->emitOpError("must only call a function with the task's number "
                             "first, as topt-cpu-outline-tasks leaves it");
  }
  auto function = dyn_cast<func::FuncOp>(op);
  if (function && kernel::OpenSizesAttr::of(function) &&
      llvm::count_if(function->getBlock()->getOps<func::FuncOp>(),
                     std::mem_fn(&func::FuncOp::isPublic)) !=
          (marks::prepared.get(function) ? 2 : 1))
    return op->emitOpError(
        "has open sizes, so it must be the only public function of its module");
  if (function && function.isPublic() &&
      (function.getNumResults() != 0 ||
       !llvm::all_of(function.getArgumentTypes(),
                     llvm::IsaPred<LLVM::LLVMPointerType>)))
    return op->emitOpError("is public, so it must take only buffers and return "
                           "nothing, but has type ")
           << function.getFunctionType();
  return success();
}

namespace {

struct BindRuntime : topt::impl::CpuBindRuntimeBase<BindRuntime> {
  void runOnOperation() final {
    auto verify = [](Operation *op) { return WalkResult(verifyBindable(op)); };
    if (getOperation().walk(verify).wasInterrupted())
      return signalPassFailure();
    RuntimeBinding(getOperation()).run();
  }
};

} // namespace
