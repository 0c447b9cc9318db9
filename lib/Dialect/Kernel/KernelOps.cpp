//===- KernelOps.cpp - The internal topt_kernel dialect -------------------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Kernel/Extents.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::kernel;

struct kernel::detail::ExtentsAttrStorage : AttributeStorage {
  using KeyTy = ArrayRef<Size>;

  explicit ExtentsAttrStorage(KeyTy sizes) : sizes(sizes) {}
  bool operator==(KeyTy key) const { return key == ArrayRef(sizes); }
  static ExtentsAttrStorage *construct(AttributeStorageAllocator &allocator,
                                       KeyTy key) {
    return new (allocator.allocate<ExtentsAttrStorage>())
        ExtentsAttrStorage(key);
  }

  Extents sizes;
};

ArrayRef<Size> ExtentsAttr::getSizes() const { return getImpl()->sizes; }

#define GET_ATTRDEF_CLASSES
#include "Dialect/Kernel/KernelAttributes.cpp.inc"

void KernelDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Dialect/Kernel/KernelAttributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Dialect/Kernel/KernelOps.cpp.inc"
      >();
}

Attribute kernel::getLoopsAttr(MLIRContext *context, ArrayRef<Size> loops) {
  if (isOpen(loops))
    return ExtentsAttr::get(context, loops);
  return DenseI64ArrayAttr::get(context, getUsual(loops));
}

static Extents getLoopSizes(Attribute loops) {
  if (auto open = dyn_cast_if_present<ExtentsAttr>(loops))
    return Extents(open.getSizes());
  return loops ? toExtents(cast<DenseI64ArrayAttr>(loops)) : Extents();
}

static ParseResult parseLoops(OpAsmParser &parser, Attribute &loops) {
  auto parsed = cast_if_present<ExtentsAttr>(ExtentsAttr::parse(parser, {}));
  if (parsed)
    loops = getLoopsAttr(parser.getContext(), parsed.getSizes());
  return success(bool(parsed));
}

static void printLoops(OpAsmPrinter &printer, StageOp op, Attribute loops) {
  ExtentsAttr::get(op.getContext(), getLoopSizes(loops)).print(printer);
}

static SmallVector<Type> getStageArgumentTypes(MLIRContext *context,
                                               size_t loops, TypeRange inits) {
  SmallVector<Type> types(loops, IndexType::get(context));
  llvm::append_range(types, inits);
  return types;
}

void StageOp::build(OpBuilder &builder, OperationState &state,
                    TypeRange results, ArrayRef<Size> shape,
                    ArrayRef<Size> reduced, ValueRange inits) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.shape = getLoopsAttr(builder.getContext(), shape);
  properties.reduced = getLoopsAttr(builder.getContext(), reduced);
  state.addOperands(inits);
  state.addTypes(results);
  Block &body = state.addRegion()->emplaceBlock();
  for (Type type : getStageArgumentTypes(builder.getContext(),
                                         shape.size() + reduced.size(), inits))
    body.addArgument(type, state.location);
}

Extents StageOp::getLoops() {
  Extents loops(getShape());
  llvm::append_range(loops, getReduced());
  return loops;
}

/// Fusion repeats the ops of a body or leaves them out, and finds the tensors
/// that it reads by its reads alone.
static LogicalResult verifyIsScalarCode(Operation *op) {
  if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>))
    return op->emitOpError("must give scalars in the body of a stage");
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
      !isa<ReadOp, tensor::ExtractOp>(op))
    return op->emitOpError("must take scalars in the body of a stage, which "
                           "reads tensors only by element");
  if (op->getNumRegions() == 0 && !isa<NeededIfOp, CallOpInterface>(op) &&
      !isMemoryEffectFree(op))
    return op->emitOpError("must have no effects in the body of a stage");
  return success();
}

LogicalResult StageOp::verifyRegions() {
  for (const Extents &loops : {getShape(), getReduced()})
    if (llvm::any_of(loops, [](const Size &extent) {
          return extent.getConstant().value_or(1) < 1;
        }))
      return emitOpError("loops ")
             << listSizes(loops) << " must each run at least once";
  SmallVector<Type> elements;
  for (Type type : getResultTypes()) {
    auto tensor = cast<RankedTensorType>(type);
    if (hasUnboundSize(tensor) ||
        countElements(tensor) != multiplyAll(getShape()))
      return emitOpError("loops ")
             << listSizes(getShape()) << " do not cover " << type;
    elements.push_back(tensor.getElementType());
  }
  if (isReduction() ? !llvm::equal(getInits().getTypes(), elements)
                    : !getReduced().empty())
    return emitOpError("a reduction needs inits of (") << elements << ")";
  SmallVector<Type> expected = getStageArgumentTypes(
      getContext(), getShape().size() + getReduced().size(),
      getInits().getTypes());
  if (!llvm::equal(getBody()->getArgumentTypes(), expected))
    return emitOpError("body must take (") << expected << ")";
  auto yield = dyn_cast<YieldOp>(getBody()->getTerminator());
  if (!yield || !llvm::equal(yield.getOperandTypes(), elements))
    return emitOpError("body must yield (") << elements << ")";
  auto verify = [](Operation *op) {
    return WalkResult(verifyIsScalarCode(op));
  };
  return failure(getBody()->walk(verify).wasInterrupted());
}

LogicalResult DotOp::verify() {
  if (getBits() != 16 && (getBits() != 8 || getType().isF32()))
    return emitOpError("takes integers of 8 or 16 bits, or floats of 16");
  return success();
}

LogicalResult ReshapeOp::verify() {
  auto covers = [](ArrayRef<int64_t> runs, RankedTensorType type) {
    return !hasUnboundSize(type) && llvm::all_of(runs, [](int64_t n) {
      return n >= 0 && n <= INT32_MAX;
    }) && llvm::sum_of(runs) == type.getRank();
  };
  if (getSourceRuns().size() != getResultRuns().size() ||
      !covers(getSourceRuns(), getSource().getType()) ||
      !covers(getResultRuns(), getType()))
    return emitOpError(
        "must cut all dimensions of both types into as many runs");
  if (Size more =
          countElements(getType()) - countElements(getSource().getType());
      !more.isOpen() && more != 0)
    return emitOpError("must keep the number of elements");
  return success();
}

LogicalResult SizeOp::verify() {
  return getSize().size() == 1 ? success() : emitOpError("must have one size");
}

static SmallVector<Type> getProcedureArgumentTypes(MLIRContext *context,
                                                   size_t rank,
                                                   TypeRange results) {
  SmallVector<Type> types(rank, IndexType::get(context));
  for (Type result : results) {
    auto tensor = cast<RankedTensorType>(result);
    Type element = tensor.getElementType();
    types.push_back(hasUnboundSize(tensor)
                        ? MemRefType::get(tensor.getShape(), element)
                        : getMemRefType(getExtents(tensor), element));
  }
  return types;
}

void ProcedureOp::build(OpBuilder &builder, OperationState &state,
                        ArrayRef<int64_t> domain, ValueRange inits,
                        ValueRange sizes) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.domain = builder.getDenseI64ArrayAttr(domain);
  properties.operandSegmentSizes = {int32_t(inits.size()),
                                    int32_t(sizes.size())};
  state.addOperands(inits);
  state.addOperands(sizes);
  state.addTypes(inits.getTypes());
  Block &body = state.addRegion()->emplaceBlock();
  for (Type type : getProcedureArgumentTypes(builder.getContext(),
                                             domain.size(), inits.getTypes()))
    body.addArgument(type, state.location);
}

Extents ProcedureOp::getLoops() {
  Extents loops;
  auto open = getSizes().begin();
  for (int64_t size : getDomain())
    loops.push_back(ShapedType::isStatic(size) ? size : *getSize(*open++));
  return loops;
}

LogicalResult ProcedureOp::verifyRegions() {
  if (llvm::any_of(getDomain(), [](int64_t size) {
        return size < 0 && ShapedType::isStatic(size);
      }))
    return emitOpError("domain must not be negative, but is [")
           << getDomain() << "]";
  if (llvm::count(getDomain(), ShapedType::kDynamic) != std::ssize(getSizes()))
    return emitOpError("needs one size for each ? of its domain");
  SmallVector<Type> expected = getProcedureArgumentTypes(
      getContext(), getDomain().size(), getResultTypes());
  if (!llvm::equal(getBody()->getArgumentTypes(), expected))
    return emitOpError("body must take (")
           << expected << "), but takes (" << getBody()->getArgumentTypes()
           << ")";
  return success();
}

void LibraryCallOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getHasSideEffect() ||
      llvm::any_of(getOperandTypes(), llvm::IsaPred<MemRefType>)) {
    effects.emplace_back(MemoryEffects::Read::get());
    effects.emplace_back(MemoryEffects::Write::get());
  }
}

LogicalResult LibraryCallOp::verify() {
  size_t buffers = llvm::count_if(getOperandTypes(), llvm::IsaPred<MemRefType>);
  if (buffers != 0 && (buffers != getNumOperands() || getNumResults() != 0))
    return emitOpError("must have only tensors or only memrefs");
  if (getOutputCount() > buffers)
    return emitOpError("cannot write ")
           << getOutputCountAttr().getInt() << " of " << buffers << " memrefs";
  if (getParametersInInput() && !getParameters().empty())
    return emitOpError("cannot have parameters beside those in its last input");
  return success();
}

void LaunchOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getResults().empty()) {
    effects.emplace_back(MemoryEffects::Read::get());
    effects.emplace_back(MemoryEffects::Write::get());
  }
}

static ParseResult parseKinds(OpAsmParser &parser, ArrayAttr &kinds) {
  SmallVector<Attribute> parsed;
  auto parseKind = [&]() -> ParseResult {
    FailureOr<arith::AtomicRMWKind> kind =
        FieldParser<arith::AtomicRMWKind>::parse(parser);
    if (failed(kind))
      return failure();
    parsed.push_back(arith::AtomicRMWKindAttr::get(parser.getContext(), *kind));
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseKind))
    return failure();
  kinds = parser.getBuilder().getArrayAttr(parsed);
  return success();
}

static void printKinds(OpAsmPrinter &printer, LanesOp op, ArrayAttr kinds) {
  printer << '[';
  llvm::interleaveComma(llvm::seq(kinds.size()), printer,
                        [&](size_t i) { printer << op.getKind(i); });
  printer << ']';
}

LogicalResult LanesOp::verifyRegions() {
  if (getBody()->getNumArguments() != 1 || !getIndex().getType().isIndex())
    return emitOpError("body must take one index");
  if (getKinds().size() != getInits().size() ||
      !llvm::all_of(getKinds(), llvm::IsaPred<arith::AtomicRMWKindAttr>))
    return emitOpError("needs one combining kind for each of its ")
           << getInits().size() << " inits";
  auto yield = dyn_cast<YieldOp>(getBody()->getTerminator());
  if (!yield || !llvm::equal(yield.getOperandTypes(), getResultTypes()))
    return emitOpError("body must yield (") << getResultTypes() << ")";
  return success();
}

#include "Dialect/Kernel/KernelDialect.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/Kernel/KernelOps.cpp.inc"
