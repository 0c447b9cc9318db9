//===- LowerMath.cpp - Math functions in kernels --------------------------===//
//
// Only what has no exact instruction goes to libdevice, so that most programs
// compile without it.
//
//===----------------------------------------------------------------------===//

#include "Math/Approximations.h"
#include "Target/CPU/Math/Instructions.h"
#include "Target/CPU/Math/MathLibrary.h"
#include "Target/GPU/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::topt {
#define GEN_PASS_DEF_LOWERGPUMATH
#include "Target/GPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

static Scalar callLibdevice(gpu::GPUModuleOp module, StringRef name,
                            ArrayRef<Scalar> arguments) {
  Emitter &e = arguments[0].emitter();
  Type type = arguments[0].getType();
  std::string symbol = ("__nv_" + name + (type.isF64() ? "" : "f")).str();
  FailureOr<LLVM::LLVMFuncOp> function = LLVM::lookupOrCreateFn(
      e, module, symbol, SmallVector<Type>(arguments.size(), type), type);
  if (failed(function))
    return {};
  return e.wrap(
      LLVM::CallOp::create(e, *function, toValues(arguments)).getResult());
}

/// Null if LLVM does `op` well.
static Scalar lower(gpu::GPUModuleOp module, Operation *op) {
  Emitter e(op->getLoc(), op);
  Scalars x = e.wrapAll(op->getOperands());
  // From f32 and to it, both 16-bit floats have instructions.
  if (isSlowConversion(op) && !x[0].getType().isF32() &&
      !(isa<arith::ExtFOp>(op) && op->getResult(0).getType().isF32()))
    return lowerConversion(op, x[0]);
  if (std::optional<double> exponent = getFixedExponent(op))
    if (Scalar power = approximate::pow(x[0], *exponent))
      return power;
  StringRef name = MathLibrary::getFunctionName(op);
  return name.empty() ? Scalar() : callLibdevice(module, name, x);
}

namespace {

struct LowerGpuMath : topt::impl::LowerGpuMathBase<LowerGpuMath> {
  void runOnOperation() final {
    getOperation().walk([&](Operation *op) {
      if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
        return;
      if (Scalar result = lower(getOperation(), op)) {
        op->getResult(0).replaceAllUsesWith(result);
        op->erase();
      }
    });
  }
};

} // namespace
