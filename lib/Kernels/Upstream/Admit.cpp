//===- Admit.cpp - Which of a host's ops and types can be compiled --------===//
//
// The later phases were written for what our own lowerings give. So this lists
// what is known to work, and refuses all else.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Topt/Checker.h"
#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Passes.h"
#include "Kernels/Upstream/Upstream.h"
#include "Support/DeadCode.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt {
#define GEN_PASS_DEF_ADMITUPSTREAM
#include "Kernels/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

SmallVector<Operation *> upstream::findOps(Operation *function) {
  SmallVector<Operation *> ops;
  walkOutsideStages(function, [&](Operation *op) {
    if (!isa<func::ReturnOp>(op) &&
        !op->getName().getDialectNamespace().starts_with("topt"))
      ops.push_back(op);
  });
  return ops;
}

/// Beside linalg's structured ops, and after the others have been rewritten.
static constexpr std::pair<StringLiteral, StringLiteral> kKnownOps[] = {
    {"affine", "apply"},
    {"arith",
     "addf addi addui_extended andi bitcast ceildivsi ceildivui cmpf cmpi "
     "constant divf divsi divui extf extsi extui floordivsi fptosi fptoui "
     "index_cast index_castui maximumf maxnumf maxsi maxui minimumf minnumf "
     "minsi minui mulf muli mulsi_extended mului_extended negf ori remf remsi "
     "remui select shli shrsi shrui sitofp subf subi truncf trunci uitofp "
     "xori"},
    {"complex", "abs add conj constant create div eq im mul neg neq re sqrt "
                "sub"},
    {"linalg", "index yield"},
    {"math", "absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil "
             "copysign cos cosh ctlz ctpop cttz erf erfc exp exp2 expm1 floor "
             "fma isfinite isnan log log10 log1p log2 powf round "
             "roundeven rsqrt sin sinh sqrt tan tanh trunc"},
    {"scf", "condition for if index_switch while yield"},
    {"tensor",
     "cast collapse_shape dim empty expand_shape extract extract_slice "
     "from_elements insert_slice"}};

static bool isKnown(Operation *op) {
  return isa<linalg::LinalgOp>(op) ||
         llvm::any_of(kKnownOps, [name = op->getName()](const auto &row) {
           return row.first == name.getDialectNamespace() &&
                  llvm::is_contained(llvm::split(row.second, ' '),
                                     name.stripDialect());
         });
}

static bool isStorable(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return isa<Float32Type, Float64Type>(complex.getElementType());
  if (auto integer = dyn_cast<IntegerType>(element))
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, integer.getWidth());
  return isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(
      element);
}

static constexpr StringLiteral kStorable =
    "elements must be i1, i8 to i64, index, f16, bf16, f32, f64, or complex of "
    "f32 or f64";

/// Why no code can be generated for a value of `type`, or nothing.
static StringRef findFlaw(Type type) {
  if (isa<BaseMemRefType>(type))
    return "the program must be on tensors, not on buffers";
  auto tensor = dyn_cast<TensorType>(type);
  if (tensor && !tensor.hasRank())
    return "code is generated for known ranks only";
  if (tensor && cast<RankedTensorType>(type).getEncoding())
    return "a tensor must be dense, with no encoding";
  if (tensor && (tensor.getRank() > MaxRank || !isBounded(tensor.getShape())))
    return "the most is a rank of 64, and sizes that multiply to 2^48";
  Type element = tensor ? tensor.getElementType() : type;
  if (isa<IntegerType>(element) && !element.isSignlessInteger())
    return "integers must be signless";
  // An integer of another width never reaches memory.
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.getWidth() >= 1 && integer.getWidth() <= 128
               ? ""
               : "integers must have from 1 to 128 bits";
  if (isStorable(element))
    return {};
  return kStorable;
}

static LogicalResult checkTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type type : types)
    if (StringRef flaw = findFlaw(type); !flaw.empty())
      return emitError(op->getLoc(), flaw)
             << ", but '" << op->getName() << "' has the type " << type;
  return success();
}

static LogicalResult checkCall(func::CallOp call, bool hasExternalCalls) {
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
  auto areReal = [](TypeRange types) {
    return llvm::all_of(types, std::mem_fn(&Type::isIntOrIndexOrFloat));
  };
  if (!callee.isExternal())
    return call.emitOpError(
        "is inlined only if its callee has one block; write branches in scf");
  if (!hasExternalCalls || !areReal(call.getOperandTypes()) ||
      !areReal(call.getResultTypes()))
    return call.emitOpError("names a function with no body, which only a CPU "
                            "can call, with integers and floats; use "
                            "topt.custom_call");
  if (call->getParentOfType<linalg::LinalgOp>() &&
      !callee->hasAttr(LLVM::LLVMDialect::getReadnoneAttrName()))
    return call.emitOpError("may be repeated or left out in the body of a "
                            "linalg op, so its callee must be llvm.readnone");
  return success();
}

static LogicalResult checkOp(Operation *op, bool hasExternalCalls) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return checkCall(call, hasExternalCalls);
  if (!isKnown(op))
    return op->emitOpError("is not one that code can be generated for; lower "
                           "it to linalg on tensors, arith, math and scf.for "
                           "first");
  if (auto loop = dyn_cast<scf::ForOp>(op);
      loop && !loop.getUnsignedCmp() &&
      getConstantIntValue(loop.getStep()).value_or(1) <= 0)
    return op->emitOpError("must have a positive step");
  if (!isa<linalg::LinalgOp>(op))
    return success();
  WalkResult result = op->getRegion(0).walk([](Operation *inner) -> WalkResult {
    auto isTensor = llvm::IsaPred<TensorType>;
    if (isa<tensor::DimOp, tensor::ExtractOp>(inner) ||
        (llvm::none_of(inner->getOperandTypes(), isTensor) &&
         llvm::none_of(inner->getResultTypes(), isTensor)))
      return success();
    return inner->emitOpError("has a tensor in the body of a linalg op, which "
                              "may only read elements");
  });
  return failure(result.wasInterrupted());
}

static LogicalResult admit(func::FuncOp function, bool hasExternalCalls) {
  for (Type type : function.getArgumentTypes())
    if (isa<TensorType>(type) && !isStorable(getElementTypeOrSelf(type)))
      return emitError(function.getLoc(), kStorable)
             << ", but @" << function.getName() << " takes " << type;
  if (upstream::findOps(function).empty())
    return success();
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have one block; write branches in scf");
  auto checkAll = [&](function_ref<LogicalResult(Operation *)> check) {
    eraseDeadCode(function.front());
    return llvm::all_of(upstream::findOps(function),
                        [&](Operation *op) { return succeeded(check(op)); });
  };
  return success(
      checkAll(checkTypes) &&
      succeeded(upstream::decomposeTensorOps(function)) &&
      succeeded(upstream::normalizeScalarOps(function)) &&
      checkAll([&](Operation *op) { return checkOp(op, hasExternalCalls); }) &&
      succeeded(upstream::confineIndices(function)));
}

namespace {
struct AdmitUpstream : topt::impl::AdmitUpstreamBase<AdmitUpstream> {
  using Base::Base;

  void runOnOperation() override {
    for (Operation &op : getOperation()) {
      if (auto function = dyn_cast<func::FuncOp>(op)) {
        if (failed(admit(function, externalCalls)))
          signalPassFailure();
      } else if (op.getNumResults() != 0 ||
                 (op.getNumRegions() != 0 &&
                  !isa_and_present<LLVM::LLVMDialect>(op.getDialect()))) {
        op.emitOpError("is not compiled: code must be in a func.func of the "
                       "outermost module");
        signalPassFailure();
      }
    }
  }
};
} // namespace
