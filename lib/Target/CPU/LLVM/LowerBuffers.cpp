//===- LowerBuffers.cpp - Flat memrefs as bare pointers -------------------===//
//
// Upstream's lowering makes a descriptor of five fields for every memref, even
// under its bare-pointer calling convention. Ours are flat, and their types
// have their sizes, so the address says everything, and LLVM has nothing to
// clean up.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Marks.h"
#include "Target/CPU/LLVM/Pointers.h"
#include "Target/CPU/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPULOWERBUFFERS
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

static bool isFlat(MemRefType type) {
  Type element = type.getElementType();
  return type.getRank() == 1 && !hasUnboundSize(type) &&
         type.getLayout().isIdentity() && element.isIntOrIndexOrFloat() &&
         (element.isIndex() || element.getIntOrFloatBitWidth() % 8 == 0);
}

namespace {

class BufferLowering {
public:
  explicit BufferLowering(ModuleOp module)
      : module(module), symbols(module),
        b(module.getLoc(), module.getContext()) {}

  LogicalResult run();

private:
  LogicalResult lower(Operation *op);
  void lower(memref::GlobalOp op);
  void lower(kernel::LibraryCallOp op);
  template <typename Load>
  void lowerLoad(Load op);
  template <typename Store>
  void lowerStore(Store op);

  void replace(Operation *op, Value value);
  /// Gives `value` its new type, if it is a buffer.
  LogicalResult retype(Value value);

  Type getElementType(Value buffer) {
    return b.getStorageType(bufferTypes.at(buffer).getElementType());
  }
  int64_t getElementBytes(Value buffer) {
    return getElementType(buffer).getIntOrFloatBitWidth() / 8;
  }
  Value getAddress(Value buffer, Value index) {
    return b.advance(buffer, getElementType(buffer), b.toStorage(index));
  }
  /// For masked accesses, whose unused lanes may be outside the buffer.
  Value getLooseAddress(Value buffer, Value base, Value index);
  Value getParameters(ArrayRef<int64_t> parameters);

  ModuleOp module;
  SymbolTable symbols;
  PointerBuilder b;
  /// The types that pointers had as memrefs.
  DenseMap<Value, MemRefType> bufferTypes;
  DenseMap<Attribute, LLVM::GlobalOp> parameterLists;
};

} // namespace

LogicalResult BufferLowering::retype(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  if (!type)
    return success();
  if (!isFlat(type))
    return emitError(value.getLoc(), "a buffer must be static, of rank 1 and "
                                     "made of whole bytes, but has type ")
           << type;
  bufferTypes[value] = type;
  value.setType(b.getPointerType());
  return success();
}

void BufferLowering::replace(Operation *op, Value value) {
  Value result = op->getResult(0);
  if (MemRefType type = bufferTypes.lookup(result))
    bufferTypes[value] = type;
  result.replaceAllUsesWith(b.castTo(result.getType(), value));
}

Value BufferLowering::getLooseAddress(Value buffer, Value base, Value index) {
  Type type = b.getPointerType();
  if (auto indices = dyn_cast<VectorType>(index.getType()))
    type = VectorType::get(indices.getShape(), type);
  return LLVM::GEPOp::create(b, type, getElementType(buffer), base,
                             ValueRange(b.toStorage(index)));
}

template <typename Load>
void BufferLowering::lowerLoad(Load op) {
  Value buffer = op->getOperand(0);
  replace(op, LLVM::LoadOp::create(
                  b, b.getStorageType(op->getResult(0).getType()),
                  getAddress(buffer, op.getIndices()[0]),
                  op.getAlignment().value_or(getElementBytes(buffer)),
                  /*isVolatile=*/false, op.getNontemporal()));
}

template <typename Store>
void BufferLowering::lowerStore(Store op) {
  Value buffer = op->getOperand(1);
  Value address = getAddress(buffer, op.getIndices()[0]);
  LLVM::StoreOp::create(b, b.toStorage(op->getOperand(0)), address,
                        op.getAlignment().value_or(getElementBytes(buffer)),
                        /*isVolatile=*/false, op.getNontemporal());
}

void BufferLowering::lower(memref::GlobalOp op) {
  MemRefType type = op.getType();
  LLVM::GlobalOp::create(
      b,
      LLVM::LLVMArrayType::get(b.getStorageType(type.getElementType()),
                               type.getNumElements()),
      op.getConstant(), LLVM::Linkage::Private, op.getSymName(),
      op.getInitialValueAttr());
}

Value BufferLowering::getParameters(ArrayRef<int64_t> parameters) {
  if (parameters.empty())
    return LLVM::ZeroOp::create(b, b.getPointerType());
  Attribute values = b.getI64TensorAttr(parameters);
  LLVM::GlobalOp &global = parameterLists[values];
  if (!global) {
    OpBuilder detached(b.getContext());
    global = LLVM::GlobalOp::create(
        detached, b.getLoc(),
        LLVM::LLVMArrayType::get(b.getI64Type(), parameters.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "topt_parameters_" + std::to_string(parameterLists.size()), values);
    symbols.insert(global, module.getBody()->begin());
  }
  return LLVM::AddressOfOp::create(b, global);
}

void BufferLowering::lower(kernel::LibraryCallOp op) {
  Type pointer = b.getPointerType();
  auto callee = symbols.lookup<func::FuncOp>(op.getCallee());
  if (!callee) {
    callee = func::FuncOp::create(op.getLoc(), op.getCallee(),
                                  b.getFunctionType({pointer, pointer}, {}));
    callee.setPrivate();
    marks::takesContext.set(callee);
    symbols.insert(callee, module.getBody()->begin());
  }
  ValueRange inputs = op->getOperands();
  size_t listed = inputs.size() - op.getOutputCount() - 1;
  SmallVector<Value> passed(inputs);
  if (op.getParametersInInput())
    passed.erase(passed.begin() + listed);
  Value buffers = b.allocate(LLVM::LLVMArrayType::get(pointer, passed.size()));
  for (auto [position, buffer] : llvm::enumerate(passed))
    LLVM::StoreOp::create(b, buffer,
                          b.advance(buffers, pointer, int32_t(position)));
  Value parameters = op.getParametersInInput()
                         ? inputs[listed]
                         : getParameters(op.getParameters());
  func::CallOp::create(b, callee, ValueRange{buffers, parameters});
}

// The operands are pointers by now, which rules out the ops' typed accessors.
LogicalResult BufferLowering::lower(Operation *op) {
  b.setLoc(op->getLoc());
  b.setInsertionPoint(op);
  auto operand = [&](unsigned position) { return op->getOperand(position); };
  auto getMaskedAddress = [&] {
    return getLooseAddress(operand(0), operand(0), operand(1));
  };
  auto getAlignment = [&] {
    return b.getI32IntegerAttr(getElementBytes(operand(0)));
  };
  auto getLoadedType = [&] {
    return b.getStorageType(op->getResult(0).getType());
  };

  bool isLowered = true;
  TypeSwitch<Operation *>(op)
      .Case<memref::LoadOp, vector::LoadOp>([&](auto op) { lowerLoad(op); })
      .Case<memref::StoreOp, vector::StoreOp>([&](auto op) { lowerStore(op); })
      .Case<memref::GlobalOp, kernel::LibraryCallOp>(
          [&](auto op) { this->lower(op); })
      .Case([&](vector::MaskedLoadOp load) {
        replace(op, LLVM::MaskedLoadOp::create(
                        b, getLoadedType(), getMaskedAddress(), load.getMask(),
                        b.toStorage(load.getPassThru()),
                        getElementBytes(operand(0))));
      })
      .Case([&](vector::MaskedStoreOp store) {
        LLVM::MaskedStoreOp::create(b, b.toStorage(store.getValueToStore()),
                                    getMaskedAddress(), store.getMask(),
                                    getAlignment());
      })
      .Case([&](vector::GatherOp gather) {
        Value addresses = getLooseAddress(operand(0), getMaskedAddress(),
                                          gather.getIndices());
        replace(op, LLVM::masked_gather::create(
                        b, getLoadedType(), addresses, gather.getMask(),
                        b.toStorage(gather.getPassThru()), getAlignment()));
      })
      .Case([&](vector::ScatterOp scatter) {
        Value addresses = getLooseAddress(operand(0), getMaskedAddress(),
                                          scatter.getIndices());
        LLVM::masked_scatter::create(b, b.toStorage(scatter.getValueToStore()),
                                     addresses, scatter.getMask(),
                                     getAlignment());
      })
      .Case([&](memref::PrefetchOp prefetch) {
        LLVM::Prefetch::create(b, getMaskedAddress(), prefetch.getIsWrite(),
                               prefetch.getLocalityHint(),
                               prefetch.getIsDataCache());
      })
      .Case([&](memref::CopyOp) {
        Size bytes = countElements(bufferTypes.at(operand(0))) *
                     getElementBytes(operand(0));
        LLVM::MemcpyOp::create(b, operand(1), operand(0), b.constant(bytes),
                               /*isVolatile=*/false);
      })
      // The arena is the outermost of the temporaries, and placed with them.
      .Case<memref::AllocOp, memref::AllocaOp>([&](Operation *) {
        Value buffer = op->getResult(0);
        Size count = countElements(bufferTypes.at(buffer));
        Type element = getElementType(buffer);
        replace(op, count.isOpen() ? b.allocate(element, count)
                                   : b.allocate(LLVM::LLVMArrayType::get(
                                         element, count.getKnown())));
      })
      .Case([&](memref::ReinterpretCastOp cast) {
        isLowered = cast.getStaticOffsets()[0] == 0;
        // A pointer of its own, since the two buffers differ in size.
        if (isLowered)
          replace(op, b.advance(operand(0), b.getI8Type(), 0));
      })
      .Case([&](memref::CastOp) {
        replace(op, b.advance(operand(0), b.getI8Type(), 0));
      })
      .Case([&](memref::ExtractAlignedPointerAsIndexOp) {
        replace(op, LLVM::PtrToIntOp::create(b, b.getI64Type(), operand(0)));
      })
      .Case([&](memref::ViewOp) {
        replace(op, getAddress(operand(0), operand(1)));
      })
      .Case([&](memref::GetGlobalOp global) {
        replace(op, LLVM::AddressOfOp::create(b, b.getPointerType(),
                                              global.getName()));
      })
      .Default([&](Operation *) { isLowered = false; });

  if (isLowered)
    op->erase();
  else if (isa<memref::MemRefDialect>(op->getDialect()))
    return op->emitOpError("has no lowering to a bare pointer");
  return success();
}

LogicalResult BufferLowering::run() {
  auto lowerType = [&](Type type) {
    return isa<MemRefType>(type) ? b.getPointerType() : type;
  };
  // In this order a value is retyped before any of its users is lowered.
  WalkResult result = module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    SmallVector<Value> defined(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::append_range(defined, block.getArguments());
    for (Value value : defined)
      if (failed(retype(value)))
        return WalkResult::interrupt();

    if (auto function = dyn_cast<func::FuncOp>(op))
      function.setType(b.getFunctionType(
          llvm::map_to_vector(function.getArgumentTypes(), lowerType),
          llvm::map_to_vector(function.getResultTypes(), lowerType)));
    if (op->getNumRegions() != 0)
      return WalkResult::advance();
    return failed(lower(op)) ? WalkResult::interrupt() : WalkResult::skip();
  });
  return failure(result.wasInterrupted());
}

namespace {

struct LowerBuffers : topt::impl::CpuLowerBuffersBase<LowerBuffers> {
  void runOnOperation() final {
    if (failed(BufferLowering(getOperation()).run()))
      signalPassFailure();
  }
};

} // namespace
