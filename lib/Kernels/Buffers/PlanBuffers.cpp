//===- PlanBuffers.cpp - Gives each tensor between kernels its memory -----===//

#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Marks.h"
#include "Kernels/Buffers/BufferAssignment.h"
#include "Kernels/Buffers/CopyCauses.h"
#include "Kernels/Buffers/InPlace.h"
#include "Kernels/Buffers/Storage.h"
#include "Kernels/Passes.h"
#include "Kernels/Rebuilder.h"
#include "Support/Remarks.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt {
#define GEN_PASS_DEF_PLANBUFFERS
#include "Kernels/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

static llvm::BitVector findTensors(ValueRange values) {
  llvm::BitVector found;
  for (Value value : values)
    found.push_back(isTensor(value));
  return found;
}

namespace {

/// Rewrites one function from tensors to the buffers assigned to them.
class Bufferizer {
public:
  Bufferizer(func::FuncOp function, const BufferAssignment &assignment,
             SymbolTable &symbols)
      : function(function), assignment(assignment), symbols(symbols),
        e(function.getLoc(), function.getContext()) {}

  void run(const Size &arenaBytes);

private:
  Value getMemRef(BufferId id);
  Value getMemRef(Value tensor) {
    return getMemRef(assignment.getBufferOf(tensor));
  }
  Value createGlobal(arith::ConstantOp constant);
  void emitOnBuffers(Operation *op);
  void dropTensors(Operation *op);

  func::FuncOp function;
  const BufferAssignment &assignment;
  SymbolTable &symbols;
  Emitter e;
  Operation *arena = nullptr;
  unsigned argumentCount = 0;
  DenseMap<BufferId, Value> memRefs;
  DenseMap<Attribute, memref::GlobalOp> globals;
};

} // namespace

Value Bufferizer::createGlobal(arith::ConstantOp constant) {
  MemRefType type = getBufferType(constant.getType());
  memref::GlobalOp &global = globals[constant.getValue()];
  if (!global) {
    OpBuilder detached(e.getContext());
    global = memref::GlobalOp::create(
        detached, constant.getLoc(),
        (function.getName() + ".constant" + Twine(globals.size())).str(),
        e.getStringAttr("private"), type,
        getBufferContents(cast<DenseElementsAttr>(constant.getValue())),
        /*constant=*/true, /*alignment=*/nullptr);
    symbols.insert(global);
  }
  return memref::GetGlobalOp::create(e, type, global.getName());
}

Value Bufferizer::getMemRef(BufferId id) {
  Value &memRef = memRefs[id];
  if (memRef)
    return memRef;
  const Buffer &buffer = assignment.getBuffer(id);
  Block &body = function.front();
  if (buffer.result)
    return memRef = body.getArgument(2 * argumentCount + *buffer.result);
  if (auto argument = dyn_cast_if_present<BlockArgument>(buffer.readOnly))
    return memRef = body.getArgument(argumentCount + argument.getArgNumber());

  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointAfter(arena);
  if (buffer.readOnly)
    return memRef =
               createGlobal(buffer.readOnly.getDefiningOp<arith::ConstantOp>());
  if (std::optional<BufferId> lender = assignment.getLender(id)) {
    MemRefType type = getBufferType(buffer.type);
    Value result = body.getArgument(2 * argumentCount +
                                    *assignment.getBuffer(*lender).result);
    return memRef = memref::ReinterpretCastOp::create(
               e, type, result, /*offset=*/0, type.getShape(),
               /*strides=*/ArrayRef<int64_t>{1});
  }
  MemRefType type = getBufferType(buffer.type);
  Value offset = emitSize(e, e.getLoc(), assignment.getOffset(id));
  return memRef = memref::ViewOp::create(e, type, arena->getResult(0), offset,
                                         emitOpenSizes(e, e.getLoc(), type));
}

void Bufferizer::emitOnBuffers(Operation *op) {
  e.setInsertionPoint(op);
  e.setLoc(op->getLoc());
  if (auto read = dyn_cast<kernel::ReadOp>(op)) {
    read.replaceAllUsesWith(
        Value(loadElement(getMemRef(read.getSource()),
                          e.wrap(read.getPosition()), read.getType())));
  } else if (auto scalars = dyn_cast<tensor::FromElementsOp>(op)) {
    for (auto [position, element] : llvm::enumerate(scalars.getElements()))
      storeElement(getMemRef(scalars), e.index(position), e.wrap(element));
  } else if (isa<kernel::LaunchOp, kernel::LibraryCallOp>(op)) {
    SmallVector<Value> buffers;
    for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
      buffers.push_back(isTensor(value) ? getMemRef(value) : value);
    if (auto call = dyn_cast<kernel::LibraryCallOp>(op))
      return (void)kernel::LibraryCallOp::create(
          e, TypeRange(), call.getCallee(), buffers, call.getParameters(),
          call.getHasSideEffect(), op->getNumResults(),
          call.getParametersInInput());
    // An init has been copied to its result, or is the same buffer.
    StringRef name = cast<kernel::LaunchOp>(op).getKernel();
    auto kernel = symbols.lookup<KernelOp>(name);
    for (OpResult result : op->getResults())
      if (auto init = getInitOf(kernel, result.getResultNumber()))
        buffers[*init] = getMemRef(result);
    kernel::LaunchOp::create(e, TypeRange(), name, buffers);
  }
}

/// Every use of the results of `op` as tensors has gone by now.
void Bufferizer::dropTensors(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>())
    return op->eraseOperands(findTensors(op->getOperands()));
  if (isa<scf::WhileOp>(op))
    marks::interruptible.set(op);
  if (!isa<kernel::LaunchOp, kernel::LibraryCallOp>(op) &&
      llvm::none_of(op->getOperands(), isTensor) &&
      llvm::none_of(op->getResults(), isTensor))
    return;

  if (op->getNumRegions() != 0) {
    auto keep = [](ValueRange values) {
      return llvm::filter_to_vector(values, std::not_fn(isTensor));
    };
    SmallVector<Value> results = keep(op->getResults());
    OperationState state(op->getLoc(), op->getName(), keep(op->getOperands()),
                         ValueRange(results).getTypes(), op->getAttrs());
    for (Region &region : op->getRegions()) {
      for (Block &block : region)
        block.eraseArguments(findTensors(block.getArguments()));
      state.addRegion()->takeBody(region);
    }
    Operation *onScalars = OpBuilder(op).create(state);
    for (auto [from, to] : llvm::zip(results, onScalars->getResults()))
      from.replaceAllUsesWith(to);
  }
  op->erase();
}

void Bufferizer::run(const Size &arenaBytes) {
  Block &body = function.front();
  SmallVector<Operation *> ops;
  body.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });

  argumentCount = function.getNumArguments();
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    body.addArgument(getBufferType(type), function.getLoc());
  e.setInsertionPointToStart(&body);
  MemRefType bytes = getBufferType(arenaBytes, e.getI8Type());
  arena =
      memref::AllocOp::create(e, bytes, emitOpenSizes(e, e.getLoc(), bytes));

  for (const BufferCopy &copy : assignment.getCopies()) {
    e.setInsertionPoint(copy.before);
    Value from = getMemRef(copy.from), to = getMemRef(copy.to);
    Location loc = wantsRemarks(e.getContext()) ? locateCause(copy, assignment)
                                                : copy.before->getLoc();
    if (countBytes(from.getType()) != 0)
      memref::CopyOp::create(e, loc, from, to);
  }
  for (Operation *op : ops)
    emitOnBuffers(op);
  for (Operation *op : llvm::reverse(ops))
    dropTensors(op);

  body.eraseArguments(0, argumentCount);
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setFunctionType(e.getFunctionType(body.getArgumentTypes(), {}));
  eraseDeadCode(body);
}

/// A step that reads its old carry while writing the new one ends in a copy.
/// Two steps in a row can go there and back instead.
static bool unrollLoopsThatCopy(const BufferAssignment &assignment) {
  constexpr int64_t kLeastBytes = 512;
  constexpr unsigned kMostOps = 64;
  SetVector<scf::ForOp> loops;
  for (const BufferCopy &copy : assignment.getCopies()) {
    auto loop = dyn_cast<scf::ForOp>(copy.before->getParentOp());
    if (loop && isa<scf::YieldOp>(copy.before) && loop.getStaticTripCount() &&
        countBytes(assignment.getBuffer(copy.to).type).getUsual() >=
            kLeastBytes &&
        llvm::hasNItemsOrLess(*loop.getBody(), kMostOps) &&
        llvm::none_of(*loop.getBody(), std::mem_fn(&Operation::getNumRegions)))
      loops.insert(loop);
  }
  for (scf::ForOp loop : loops)
    (void)loopUnrollByFactor(loop, 2);
  return !loops.empty();
}

namespace {
struct PlanBuffers : topt::impl::PlanBuffersBase<PlanBuffers> {
  using Base::Base;

  LogicalResult plan(func::FuncOp function, SymbolTable &symbols) {
    for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                              function.getResultTypes()))
      if (auto tensor = dyn_cast<TensorType>(type);
          !tensor || hasUnboundSize(tensor))
        return function.emitError("a compiled function takes and gives only "
                                  "tensors of known size, but this one has ")
               << type;

    // Outlining leaves empty tensors behind, which would each get memory.
    eraseDeadCode(function.front());
    llvm::BitVector donated(function.getNumArguments());
    if (DenseI64ArrayAttr numbers = marks::donated.take(function))
      for (int64_t number : numbers.asArrayRef()) {
        if (uint64_t(number) >= donated.size())
          return function.emitError("has no argument ")
                 << number << " to donate";
        donated.set(number);
      }
    // An argument that no result takes is only read, like any other.
    auto assign = [&] {
      for (llvm::BitVector offered = donated;;) {
        BufferAssignment assignment(
            Lifetimes::compute(function, symbols, reuse, offered),
            borrowResults);
        llvm::BitVector taken(offered.size());
        for (auto [result, donor] : assignment.getDonors())
          taken.set(donor);
        if (std::exchange(offered, taken) == taken)
          return assignment;
      }
    };
    BufferAssignment assignment = assign();
    if (reuse && unrollLoopsThatCopy(assignment))
      assignment = assign();
    std::optional<Size> arenaBytes = assignment.getArenaBytes();
    if (!arenaBytes)
      return function.emitError("needs more memory than can be addressed");
    if (donated.any()) {
      SmallVector<int64_t> donors(function.getNumResults(), -1);
      for (auto [result, donor] : assignment.getDonors())
        donors[result] = donor;
      marks::donors.set(function,
                        DenseI64ArrayAttr::get(&getContext(), donors));
    }
    Bufferizer(function, assignment, symbols).run(*arenaBytes);
    return success();
  }

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal() && failed(plan(function, symbols)))
        return signalPassFailure();
  }
};
} // namespace
