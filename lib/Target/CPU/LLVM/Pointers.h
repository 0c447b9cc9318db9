//===- Pointers.h - Small pieces of the LLVM dialect ----------------------===//

#ifndef TENSOROPT_TARGET_CPU_LLVM_POINTERS_H
#define TENSOROPT_TARGET_CPU_LLVM_POINTERS_H

#include "Dialect/Kernel/Extents.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::topt {

class PointerBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Type getPointerType() { return LLVM::LLVMPointerType::get(getContext()); }

  /// The type with i64 in place of `index`, which LLVM's ops do not take, and
  /// i16 in place of bf16, which LLVM moves lane by lane and through f32.
  Type getStorageType(Type type) {
    Type element = getElementTypeOrSelf(type);
    if (!element.isIndex() && !element.isBF16())
      return type;
    Type integer = getIntegerType(element.isIndex() ? 64 : 16);
    auto vector = dyn_cast<VectorType>(type);
    return vector ? vector.clone(integer) : integer;
  }
  Value toStorage(Value value) {
    return castTo(getStorageType(value.getType()), value);
  }
  /// Between a type and its storage type, either way.
  Value castTo(Type type, Value value) {
    if (value.getType() == type)
      return value;
    if (getElementTypeOrSelf(type).isBF16() ||
        getElementTypeOrSelf(value).isBF16())
      return arith::BitcastOp::create(*this, type, value);
    return arith::IndexCastOp::create(*this, type, value);
  }

  Value constant(const Size &value) {
    if (value.isOpen())
      return toStorage(emitSize(*this, getLoc(), value));
    return LLVM::ConstantOp::create(*this, getI64Type(), value.getKnown());
  }

  Value allocate(Type type, const Size &count = 1) {
    return LLVM::AllocaOp::create(*this, getPointerType(), type,
                                  constant(count));
  }
  /// &pointer[index], which must be inside the same allocation.
  Value advance(Value pointer, Type element, LLVM::GEPArg index) {
    return LLVM::GEPOp::create(*this, getPointerType(), element, pointer,
                               ArrayRef(index), LLVM::GEPNoWrapFlags::inbounds);
  }
  Value advanceBytes(Value pointer, const Size &bytes) {
    return bytes != 0 ? advance(pointer, getI8Type(), constant(bytes))
                      : pointer;
  }
};

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_LLVM_POINTERS_H
