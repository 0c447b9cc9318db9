//===- LowerToUpstream.cpp - Kernel ops for other compilers ---------------===//

#include "Conversion/Passes.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Marks.h"
#include "Support/Emitter.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

namespace mlir::topt {

#define GEN_PASS_DEF_LOWERTOUPSTREAM
#include "Conversion/Passes.h.inc"

static MemRefType getBufferType(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return MemRefType::get(type.getShape(), type.getElementType());
}

static Value allocateLike(Emitter &e, Value tensor) {
  return memref::AllocOp::create(
      e, getBufferType(tensor),
      tensor::createDynamicDimValues(e, e.getLoc(), tensor));
}

/// Makes the uses of each result of `op` read its one of `buffers`.
static void readResultsFrom(Emitter &e, Operation *op, ValueRange buffers) {
  for (auto [result, buffer] : llvm::zip_equal(op->getResults(), buffers)) {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointAfter(op);
    result.replaceAllUsesWith(bufferization::ToTensorOp::create(
        e, result.getType(), buffer, /*restrict=*/true,
        /*writable=*/true));
  }
}

/// Scratch memory may be as large as a tensor, so it cannot stay on the stack.
static void moveScratchToHeap(kernel::ProcedureOp op) {
  op.walk([](memref::AllocaOp scratch) {
    IRRewriter(scratch).replaceOpWithNewOp<memref::AllocOp>(
        scratch, scratch.getType(), scratch.getDynamicSizes());
  });
}

static void lowerProcedure(kernel::ProcedureOp op) {
  Emitter e(op.getLoc(), op);
  SmallVector<Value> buffers = llvm::map_to_vector(
      op.getInits(), [&](Value init) { return allocateLike(e, init); });
  readResultsFrom(e, op, buffers);
  for (auto [init, buffer] : llvm::zip_equal(op.getInits(), buffers))
    if (!init.getDefiningOp<tensor::EmptyOp>())
      bufferization::MaterializeInDestinationOp::create(e, init, buffer)
          .setWritable(true);
  moveScratchToHeap(op);

  SmallVector<Value> arguments;
  if (size_t rank = op.getDomain().size()) {
    SmallVector<Value> begins(rank, e.index(0)), steps(rank, e.index(1));
    SmallVector<Value> ends = getValueOrCreateConstantIndexOp(
        e, e.getLoc(), getMixedValues(op.getDomain(), op.getSizes(), e));
    auto loop = scf::ParallelOp::create(e, begins, ends, steps);
    arguments = loop.getInductionVars();
    e.setInsertionPointToStart(loop.getBody());
  }
  arguments.append(buffers);
  IRRewriter(e).inlineBlockBefore(op.getBody(), e.getInsertionBlock(),
                                  e.getInsertionPoint(), arguments);
  op.erase();
}

static Value getAddress(Emitter &e, Value buffer) {
  Value address = memref::ExtractAlignedPointerAsIndexOp::create(e, buffer);
  return LLVM::IntToPtrOp::create(
      e, e.getType<LLVM::LLVMPointerType>(),
      arith::IndexCastOp::create(e, e.getI64Type(), address).getResult());
}

/// The address of an array on the stack that holds `values`.
static Value spill(Emitter &e, Type type, ArrayRef<Value> values) {
  Value array = e.scratch({std::ssize(values)}, type);
  for (auto [i, value] : llvm::enumerate(values))
    e.write(array, {e.index(i)}, e.wrap(value));
  return getAddress(e, array);
}

static LogicalResult lowerLibraryCall(kernel::LibraryCallOp op,
                                      SymbolTable &symbols) {
  Emitter e(op.getLoc(), op);
  Type pointer = e.getType<LLVM::LLVMPointerType>();
  FunctionType type = e.getFunctionType({pointer, pointer, pointer}, {});
  Operation *existing = symbols.lookup(op.getCallee());
  auto callee = dyn_cast_if_present<func::FuncOp>(existing);
  if (existing && (!callee || callee.getFunctionType() != type))
    return op.emitError("the library function '")
           << op.getCallee() << "' has the name of another symbol";
  if (!callee) {
    callee = func::FuncOp::create(op.getLoc(), op.getCallee(), type);
    callee.setPrivate();
    symbols.insert(callee);
  }

  ValueRange inputs = op.getInputs();
  ValueRange sizes =
      inputs.take_back(llvm::count(inputs.getTypes(), e.getIndexType()));
  SmallVector<Value> buffers;
  for (Value input : inputs.drop_back(sizes.size())) {
    // Buffers that were planned are dense.
    if (isa<MemRefType>(input.getType())) {
      buffers.push_back(input);
      continue;
    }
    // A view would not do: the callee takes dense buffers, by address.
    buffers.push_back(allocateLike(e, input));
    bufferization::MaterializeInDestinationOp::create(e, input, buffers.back())
        .setWritable(true);
  }
  Value parameterBuffer;
  if (op.getParametersInInput()) {
    auto *last = buffers.end() - op.getOutputCount() - 1;
    parameterBuffer = *last;
    buffers.erase(last);
  }
  for (Value result : op.getResults()) {
    size_t count = getBufferType(result).getNumDynamicDims();
    buffers.push_back(memref::AllocOp::create(e, getBufferType(result),
                                              sizes.take_front(count)));
    sizes = sizes.drop_front(count);
  }
  readResultsFrom(e, op, ValueRange(buffers).take_back(op.getNumResults()));

  // The scope keeps a call in a loop from growing the stack.
  auto scope = memref::AllocaScopeOp::create(e, TypeRange());
  e.createBlock(&scope.getBodyRegion());
  SmallVector<Value> addresses, parameters;
  for (Value buffer : buffers)
    addresses.push_back(
        memref::ExtractAlignedPointerAsIndexOp::create(e, buffer));
  for (int64_t parameter : op.getParameters())
    parameters.push_back(e.constant(e.getI64Type(), parameter));
  Value noContext = LLVM::ZeroOp::create(e, pointer);
  func::CallOp::create(
      e, callee,
      ValueRange{noContext, spill(e, e.getIndexType(), addresses),
                 parameterBuffer ? getAddress(e, parameterBuffer)
                                 : spill(e, e.getI64Type(), parameters)});
  memref::AllocaScopeReturnOp::create(e, ValueRange());
  op.erase();
  return success();
}

/// An assertion cannot show values, so its message has a `?` for each.
static void lowerRequirement(kernel::RequireOp op) {
  std::string message = op.getMessage().str();
  for (size_t i : llvm::seq(op.getValues().size())) {
    std::string field = "{" + std::to_string(i) + "}";
    for (size_t at = 0; (at = message.find(field, at)) != std::string::npos;)
      message.replace(at, field.size(), "?");
  }
  IRRewriter(op).replaceOpWithNewOp<cf::AssertOp>(op, op.getCondition(),
                                                  message);
}

/// In MLIR 22, `expand-strided-metadata` crashes where one dimension expands
/// into several `?`s.
static void copyIfOpen(tensor::ExpandShapeOp op) {
  RankedTensorType type = op.getResultType();
  auto isOpen = [&](int64_t d) { return type.isDynamicDim(d); };
  if (llvm::all_of(op.getReassociationIndices(), [&](ArrayRef<int64_t> group) {
        return llvm::count_if(group, isOpen) <= 1;
      }))
    return;
  Emitter e(op.getLoc(), op);
  Scalars sizes = e.wrapAll(
      getValueOrCreateConstantIndexOp(e, e.getLoc(), op.getMixedOutputShape()));
  Value empty = tensor::EmptyOp::create(e, type, op.getOutputShape());
  auto copy = linalg::GenericOp::create(
      e, type, ValueRange(), empty, e.getMultiDimIdentityMap(type.getRank()),
      SmallVector(type.getRank(), utils::IteratorType::parallel));
  e.createBlock(&copy.getRegion(), {}, type.getElementType(), e.getLoc());
  Scalars source;
  for (ArrayRef<int64_t> group : op.getReassociationIndices()) {
    Scalar position = e.index(0);
    for (int64_t d : group)
      position = e.wrap(linalg::IndexOp::create(e, d)) + position * sizes[d];
    source.push_back(position);
  }
  linalg::YieldOp::create(e, Value(e.read(op.getSrc(), source)));
  IRRewriter(op).replaceOp(op, copy);
}

namespace {
class LowerToUpstreamPass
    : public impl::LowerToUpstreamBase<LowerToUpstreamPass> {
  void runOnOperation() override {
    SymbolTableCollection tables;
    getOperation().walk([&](Operation *op) {
      marks::interruptible.take(op);
      if (isa<kernel::NeededIfOp>(op))
        return op->erase();
      if (auto requirement = dyn_cast<kernel::RequireOp>(op))
        return lowerRequirement(requirement);
      if (auto expansion = dyn_cast<tensor::ExpandShapeOp>(op))
        return copyIfOpen(expansion);
      if (auto procedure = dyn_cast<kernel::ProcedureOp>(op))
        return lowerProcedure(procedure);
      auto call = dyn_cast<kernel::LibraryCallOp>(op);
      if (call &&
          failed(lowerLibraryCall(
              call, tables.getSymbolTable(op->getParentOfType<ModuleOp>()))))
        signalPassFailure();
    });
  }
};
} // namespace

} // namespace mlir::topt
