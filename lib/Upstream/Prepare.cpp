//===- Prepare.cpp - The steps that an upstream program takes first -------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Import/Functions.h"
#include "Import/Importer.h"
#include "Import/UpstreamSizes.h"
#include "Support/DeadCode.h"
#include "Transforms/Passes.h"
#include "Upstream/Passes.h"
#include "Upstream/Steps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::topt {
#define GEN_PASS_DEF_LOWEROPENSHAPES
#define GEN_PASS_DEF_PREPAREUPSTREAM
#include "Upstream/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

static bool holdsOp(Operation *root, function_ref<bool(Operation *)> isSought) {
  auto look = [&](Operation *op) {
    return isSought(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return root->walk(look).wasInterrupted();
}

static LogicalResult resolveWithin(Operation *op) {
  if (isUpstream(op))
    return resolveSizes(op, resolveWithin);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Operation &inner : llvm::make_early_inc_range(block))
        if (failed(resolveWithin(&inner)))
          return failure();
  return success();
}

/// Sizes that come from elsewhere than upstream's ops stay, to be refused.
static LogicalResult resolveFunction(func::FuncOp function) {
  auto hidesSizes = [](Operation *op) {
    return !isUpstream(op) &&
           llvm::any_of(op->getResultTypes(), hasUnknownSize);
  };
  if (!function.getBody().hasOneBlock() ||
      llvm::any_of(function.getArgumentTypes(), hasUnknownSize) ||
      holdsOp(function, hidesSizes))
    return success();
  if (failed(resolveWithin(function)))
    return failure();
  if (auto last = dyn_cast<func::ReturnOp>(function.front().back()))
    function.setFunctionType(FunctionType::get(function.getContext(),
                                               function.getArgumentTypes(),
                                               last.getOperandTypes()));
  return success();
}

namespace {
struct LowerOpenShapes : topt::impl::LowerOpenShapesBase<LowerOpenShapes> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<kernel::KernelDialect, arith::ArithDialect,
                    tensor::TensorDialect>();
  }
  void runOnOperation() override { upstream::lowerOpenShapes(getOperation()); }
};

struct PrepareUpstream : topt::impl::PrepareUpstreamBase<PrepareUpstream> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<ToptDialect, kernel::KernelDialect, affine::AffineDialect,
                    arith::ArithDialect, complex::ComplexDialect,
                    linalg::LinalgDialect, math::MathDialect, scf::SCFDialect,
                    tensor::TensorDialect>();
    upstream::addTosaDependencies(registry);
  }

  void runOnOperation() override {
    if (!holdsOp(getOperation(), isUpstream))
      return markAllAnalysesPreserved();
    if (failed(prepare(getOperation())))
      signalPassFailure();
  }

  LogicalResult prepare(ModuleOp module) {
    OpPassManager inliner(ModuleOp::getOperationName());
    inliner.addPass(createInlineCallsPass({.anyTypes = true}));
    // Sizes pass through `topt` ops too, as in a loop over their tiles.
    if (failed(runPipeline(inliner, module)) ||
        failed(specializeStaticEntries(module, /*insists=*/true)))
      return failure();
    for (auto function : module.getOps<func::FuncOp>()) {
      if (!function.isExternal() && failed(resolveFunction(function)))
        return failure();
      upstream::lowerOpenShapes(function);
      upstream::checkOpenSizes(function);
    }
    if (holdsOp(module, [](Operation *op) {
          return op->getName().getDialectNamespace() == "tosa";
        })) {
      OpPassManager lowering(ModuleOp::getOperationName());
      upstream::addTosaLowering(lowering);
      if (failed(runPipeline(lowering, module)))
        return failure();
    }
    for (auto function : module.getOps<func::FuncOp>())
      if (function.getBody().hasOneBlock() && failed(prepare(function)))
        return failure();
    // The sizes are a user's, so this holds even if verifying is switched off.
    return verify(module);
  }

  LogicalResult prepare(func::FuncOp function) {
    upstream::lowerIndexOps(function);
    eraseDeadCode(function.front());
    if (failed(upstream::makeConstantsDense(function)) ||
        failed(resolveFunction(function)))
      return failure();
    upstream::serializeParallelLoops(function);
    upstream::makeSignless(function);
    upstream::lowerAssertions(function);
    if (raise) {
      upstream::separateInits(function);
      upstream::raiseToTopt(function);
    }
    eraseDeadCode(function.front());
    return success();
  }
};
} // namespace
