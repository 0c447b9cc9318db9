//===- Kernel.cpp - Kernels, sequences and their launches -----------------===//

#include "Dialect/Kernel/Extents.h"
#include "Dialect/Kernel/IndexExpr.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionImplementation.h"

namespace mlir::topt::kernel {

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  auto makeType = [](Builder &builder, ArrayRef<Type> inputs,
                     ArrayRef<Type> results,
                     function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(inputs, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false,
      getFunctionTypeAttrName(state.name), makeType,
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void KernelOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

SmallVector<Operation *> KernelOp::getStages() {
  return llvm::filter_to_vector(llvm::make_pointer_range(front()),
                                llvm::IsaPred<StageOp, ProcedureOp>);
}

static Extents getParallelLoops(Operation *op) {
  auto stage = dyn_cast<StageOp>(op);
  return stage ? stage.getShape() : cast<ProcedureOp>(op).getLoops();
}

Extents KernelOp::getCutLoops(bool splitsTerms) {
  Operation *first = getStages().front();
  if (splitsTerms)
    return cast<StageOp>(first).getReduced();
  Extents loops = getParallelLoops(first);
  loops.truncate(std::min<size_t>(loops.size(), getSharedLoops()));
  return loops;
}

bool KernelOp::hasOpenSizes() {
  auto look = [](Operation *op) {
    auto stage = dyn_cast<StageOp>(op);
    return isa<SizeOp>(op) || (stage && isOpen(stage.getReduced())) ||
                   llvm::any_of(op->getResultTypes(), hasOpenSize)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return llvm::any_of(getArgumentTypes(), hasOpenSize) ||
         getBody().walk(look).wasInterrupted();
}

static bool isOnScalars(Operation *op) {
  return llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
}

/// A tile of `producer` holds only what lies at the same `shared` indices.
static bool staysInTile(IndexAlgebra &algebra, IndexExpr position,
                        ArrayRef<IndexExpr> shared, StageOp producer) {
  Extents loops = producer.getShape();
  ArrayRef<Size> shape = loops;
  Size size = multiplyAll(shape.drop_front(shared.size()));
  return shared.empty() ||
         algebra.isBelow(
             position -
                 linearize(shared, shape.take_front(shared.size())) * size,
             size);
}

/// The schedules move a stage's arrays, and know these ways to reach them.
static LogicalResult verifyAccesses(Operation *stage, size_t sharedLoops) {
  Extents loops = getParallelLoops(stage);
  if (auto reduction = dyn_cast<StageOp>(stage))
    llvm::append_range(loops, reduction.getReduced());
  Block &body = stage->getRegion(0).front();
  IndexAlgebra algebra;
  Point point;
  for (auto [index, extent] : llvm::zip(body.getArguments(), loops))
    point.push_back(algebra.declare(index, Bounds::below(extent)));
  point.truncate(sharedLoops);
  auto verify = [&](Operation *op) -> WalkResult {
    algebra.follow(op);
    if (isa<NeededIfOp>(op) && op->getParentOp() != stage)
      return op->emitOpError("must stand directly in the body of its stage");
    if (!isa<ReadOp, memref::AllocaOp, memref::LoadOp, memref::StoreOp,
             memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op) &&
        !isOnScalars(op))
      return op->emitOpError(
          "must have only scalars in a kernel, which reads tensors by "
          "'topt_kernel.read' and reaches memrefs by element");
    auto read = dyn_cast<ReadOp>(op);
    if (read && read.getNibble() &&
        !(isa<BlockArgument>(read.getSource()) && read.getType().isInteger(8)))
      return op->emitOpError("reads nibbles only from an argument of bytes");
    if (!read || isa<BlockArgument>(read.getSource()))
      return success();
    auto producer = read.getSource().getDefiningOp<StageOp>();
    if (!producer)
      return op->emitOpError("must read an argument of its kernel, or a stage");
    if (!staysInTile(algebra, algebra.of(read.getPosition()), point, producer))
      return op->emitOpError(
                 "must read another stage only at the same point of the ")
             << sharedLoops << " shared loops";
    return success();
  };
  return failure(body.walk(verify).wasInterrupted());
}

LogicalResult KernelOp::verifyRegions() {
  for (Type type : getArgumentTypes())
    if (auto tensor = dyn_cast<RankedTensorType>(type);
        tensor ? hasUnboundSize(tensor) : !type.isIntOrIndexOrFloat())
      return emitOpError(
                 "must take real scalars and tensors of known size, but takes ")
             << type;
  SmallVector<Operation *> stages = getStages();
  if (stages.empty() ||
      (stages.size() > 1 && llvm::any_of(stages, llvm::IsaPred<ProcedureOp>)))
    return emitOpError("must hold stages, or one procedure");
  if (auto procedure = dyn_cast<ProcedureOp>(stages.front());
      procedure && (llvm::any_of(procedure.getResultTypes(), hasUnboundSize) ||
                    !llvm::all_of(procedure.getSizes(), [](Value size) {
                      return getSize(size).has_value();
                    })))
    return procedure.emitOpError("must have sizes that are known at the call");
  Extents shared = getCutLoops(/*splitsTerms=*/false);
  for (Operation *stage : stages) {
    if (Extents loops = getParallelLoops(stage);
        loops.size() < getSharedLoops() ||
        ArrayRef(loops).take_front(shared.size()) != ArrayRef(shared))
      return stage->emitOpError("must share the first ")
             << getSharedLoops() << " loops of its kernel, but has "
             << listSizes(loops);
    if (failed(verifyAccesses(stage, shared.size())))
      return failure();
  }
  for (Operation &op : front().without_terminator())
    if (!isa<StageOp, ProcedureOp, tensor::EmptyOp>(op) &&
        (op.getNumResults() != 1 || op.getNumRegions() != 0 ||
         !isMemoryEffectFree(&op) || !isOnScalars(&op)))
      return op.emitOpError("must make one scalar of scalars, to stand beside "
                            "the stages of a kernel");
  // Each result has a buffer of its own.
  DenseSet<Value> returned;
  if (!isa<YieldOp>(front().back()) ||
      !llvm::equal(getReturned().getTypes(), getResultTypes()) ||
      !llvm::all_of(getReturned(), [&](Value result) {
        return isa_and_present<StageOp, ProcedureOp>(result.getDefiningOp()) &&
               returned.insert(result).second;
      }))
    return emitOpError(
               "must yield results of its stages, each once, of the types (")
           << getResultTypes() << ")";
  // It works in those buffers, which take the place of its inits.
  if (auto procedure = dyn_cast<ProcedureOp>(stages.front())) {
    if (returned.size() != procedure.getNumResults())
      return emitOpError("must yield every result of its procedure");
    for (Value init : procedure.getInits())
      if (isa<BlockArgument>(init) && !init.hasOneUse())
        return emitOpError(
            "must use an init of its procedure for nothing else");
  }
  return getScheduleAttr() ? getScheduleAttr().verifyOn(*this) : success();
}

LogicalResult SequenceOp::verifyRegions() {
  auto verify = [&](Operation *op) -> WalkResult {
    if (isa<LibraryCallOp, CallOpInterface>(op))
      return op->emitOpError("cannot run in a sequence");
    // Many blocks run a prologue, and none waits for another.
    bool isLast = op == &getBody()->back();
    if (getPrologue() &&
        (isLast ? !isa<LaunchOp>(op)
                : op->getNumRegions() != 0 ||
                      mightHaveEffect<MemoryEffects::Write>(op)))
      return op->emitOpError("cannot stand here in a prologue, which only "
                             "computes scalars and then launches a kernel");
    return success();
  };
  return failure(getBody()->walk(verify).wasInterrupted());
}

/// Whether `actual` can hold a `formal`. A buffer is flat, with a byte for each
/// boolean and two reals for each complex number.
static bool canHold(Type actual, Type formal) {
  auto buffer = dyn_cast<MemRefType>(actual);
  if (!buffer || hasUnboundSize(buffer) || buffer.getRank() != 1)
    return actual == formal && !isa<ShapedType>(formal);
  auto tensor = dyn_cast<ShapedType>(formal);
  Size count = tensor && !hasUnboundSize(tensor) ? countElements(tensor) : 1;
  Type element = getElementTypeOrSelf(formal);
  if (auto complex = dyn_cast<ComplexType>(element))
    std::tie(element, count) = std::pair(complex.getElementType(), count * 2);
  // Open sizes of two forms are equal at each call, if they share a buffer.
  Size more = countElements(buffer) - count;
  return (more.isOpen() || more == 0) &&
         (buffer.getElementType() == element ||
          (element.isInteger(1) && buffer.getElementType().isInteger(8)) ||
          (formal.isIndex() && buffer.getElementType().isInteger(64)));
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Operation *callee = symbols.lookupNearestSymbolFrom(*this, getKernelAttr());
  auto kernel = dyn_cast_if_present<KernelOp>(callee);
  if (!kernel && (!isa_and_present<SequenceOp>(callee) ||
                  (*this)->getParentOfType<SequenceOp>()))
    return emitOpError("must name a kernel or, on the host, a sequence");
  SmallVector<Type> formals(callee->getRegion(0).getArgumentTypes());
  TypeRange results = kernel ? kernel.getResultTypes() : TypeRange();
  if (llvm::equal(getOperandTypes(), formals) &&
      llvm::equal(getResultTypes(), results))
    return success();
  llvm::append_range(formals, results);
  if (!kernel || getNumResults() != 0 ||
      !llvm::equal(getOperandTypes(), formals, canHold))
    return emitOpError("needs the values (")
           << formals << ") of " << getKernelAttr() << ", or buffers for them";
  return success();
}

} // namespace mlir::topt::kernel
