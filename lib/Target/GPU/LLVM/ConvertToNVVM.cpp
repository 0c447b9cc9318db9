//===- ConvertToNVVM.cpp - Kernels in LLVM's dialects ---------------------===//
//
// Upstream's patterns do the work. Its pass would give all kernels one width of
// index, and send even `floor` and `fma` to libdevice.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Marks.h"
#include "Kernels/Buffers/Storage.h"
#include "Target/CPU/LLVM/ConvertToLLVM.h"
#include "Target/CPU/Passes.h"
#include "Target/GPU/Passes.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CONVERTTONVVM
#include "Target/GPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

/// An addend of this size rounds any subnormal away, and leaves none.
static constexpr float kLeastSafeAddend = 0x1p-100F;

/// States the size of each buffer, and moves the allocas out of the loops, in
/// which they would grow the stack.
static void describeMemory(gpu::GPUFuncOp kernel) {
  Builder b(kernel);
  auto arguments =
      kernel.getArguments().take_front(kernel.getFunctionType().getNumInputs());
  for (BlockArgument argument : arguments) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    // A bare pointer needs a static type, and nothing here asks for its size.
    if (type && hasOpenSize(type))
      argument.setType(MemRefType::get(1, type.getElementType()));
    else if (int64_t bytes = type ? getByteSize(type) : 0)
      kernel.setArgAttr(argument.getArgNumber(),
                        LLVM::LLVMDialect::getDereferenceableAttrName(),
                        b.getI64IntegerAttr(bytes));
  }
  kernel.setType(b.getFunctionType(ValueRange(arguments).getTypes(), {}));
  kernel.walk([&](memref::AllocaOp alloca) {
    if (alloca != &kernel.front().front())
      alloca->moveBefore(&kernel.front().front());
  });
}

static LogicalResult convert(ArrayRef<Operation *> kernels,
                             unsigned indexBits) {
  if (kernels.empty())
    return success();
  MLIRContext *context = kernels.front()->getContext();
  LowerToLLVMOptions options(context);
  options.useBarePtrCallConv = true;
  options.overrideIndexBitwidth(indexBits);
  LLVMTypeConverter converter(context, options);
  configureGpuToNVVMTypeConverter(converter);
  converter.addConversion([](nvgpu::DeviceAsyncTokenType token) {
    return IntegerType::get(token.getContext(), 32);
  });

  RewritePatternSet patterns(context);
  populateSCFToControlFlowConversionPatterns(patterns);
  populateArithmeticToLLVM(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
  populateNVGPUToNVVMConversionPatterns(converter, patterns);

  ConversionTarget target(*context);
  target.addLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect>();
  return applyFullConversion(kernels, target, std::move(patterns));
}

/// The atomic addition of f32 in global memory flushes subnormals. So a tiny
/// addend is subtracted instead, for which LLVM makes a compare-and-swap loop.
/// Zeros are common and need no loop: they change nothing but a -0. The sum's
/// old value is never used.
static void keepSubnormals(LLVM::AtomicRMWOp add) {
  ImplicitLocOpBuilder b(add.getLoc(), add);
  Block *before = add->getBlock();
  Block *usual = before->splitBlock(add);
  Block *after = usual->splitBlock(add->getNextNode());
  b.setInsertionPointToEnd(usual);
  LLVM::BrOp::create(b, after);

  Block *tiny = b.createBlock(after);
  Value negated = LLVM::FNegOp::create(b, add.getVal());
  auto subtract = cast<LLVM::AtomicRMWOp>(b.clone(*add));
  subtract.setBinOp(LLVM::AtomicBinOp::fsub);
  subtract.getValMutable().assign(negated);
  LLVM::BrOp::create(b, after);

  Block *zero = b.createBlock(after);
  Value negativeZero =
      LLVM::ConstantOp::create(b, b.getI32IntegerAttr(INT32_MIN));
  Value bits = LLVM::BitcastOp::create(b, b.getI32Type(), add.getVal());
  LLVM::AtomicCmpXchgOp::create(b, add.getPtr(), negativeZero, bits,
                                add.getOrdering(), add.getOrdering(),
                                *add.getSyncscope());
  LLVM::BrOp::create(b, after);

  auto branch = [&](Block *from, float limit, Block *within, Block *beyond) {
    b.setInsertionPointToEnd(from);
    Value size = LLVM::FAbsOp::create(b, add.getVal());
    Value most = LLVM::ConstantOp::create(b, b.getF32FloatAttr(limit));
    LLVM::CondBrOp::create(
        b, LLVM::FCmpOp::create(b, LLVM::FCmpPredicate::ole, size, most),
        within, beyond);
  };
  Block *unusual = b.createBlock(after);
  branch(unusual, 0, zero, tiny);
  branch(before, kLeastSafeAddend, unusual, usual);
}

/// Barriers and launches order all that needs it. Upstream's atomics would
/// each bring a fence that reaches the host.
static void relaxAtomics(gpu::GPUModuleOp module) {
  constexpr auto kRelaxed = LLVM::AtomicOrdering::monotonic;
  SmallVector<LLVM::AtomicRMWOp> flushing;
  module.walk([&](Operation *op) {
    if (auto swap = dyn_cast<LLVM::AtomicCmpXchgOp>(op)) {
      swap.setSuccessOrdering(kRelaxed);
      swap.setSyncscope("device");
      // The first guess of the loop is read while other threads swap.
      for (Operation *user : swap.getPtr().getUsers())
        if (auto guess = dyn_cast<LLVM::LoadOp>(user)) {
          guess.setOrdering(kRelaxed);
          guess.setSyncscope("device");
          guess.setAlignment(guess.getType().getIntOrFloatBitWidth() / 8);
        }
    } else if (auto update = dyn_cast<LLVM::AtomicRMWOp>(op)) {
      update.setOrdering(kRelaxed);
      update.setSyncscope("device");
      if (update.getBinOp() == LLVM::AtomicBinOp::fadd &&
          update.getType().isF32() &&
          update.getPtr().getType().getAddressSpace() == 0)
        flushing.push_back(update);
    }
  });
  llvm::for_each(flushing, keepSubnormals);
}

namespace {

struct ConvertToNVVM : topt::impl::ConvertToNVVMBase<ConvertToNVVM> {
  void runOnOperation() final {
    SmallVector<Operation *> narrow, wide;
    for (auto kernel : getOperation().getOps<gpu::GPUFuncOp>()) {
      describeMemory(kernel);
      (marks::narrowIndices.take(kernel) ? narrow : wide).push_back(kernel);
    }
    if (failed(convert(narrow, 32)) || failed(convert(wide, 64)))
      return signalPassFailure();
    relaxAtomics(getOperation());

    // Otherwise ptxas spills, to fit more blocks than may even be launched.
    for (auto kernel : getOperation().getOps<LLVM::LLVMFuncOp>())
      if (kernel->hasAttr(NVVM::NVVMDialect::getMaxntidAttrName()))
        kernel->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                        Builder(kernel).getI32IntegerAttr(1));
  }
};

} // namespace

void topt::addGpuLowering(OpPassManager &pm) {
  pm.addPass(createCpuExpandComplex());
  pm.addPass(createLowerGpuHost());
  OpPassManager &kernels = pm.nest<gpu::GPUModuleOp>();
  kernels.addPass(createLowerGpuMath());
  kernels.addPass(createConvertToNVVM());
}
