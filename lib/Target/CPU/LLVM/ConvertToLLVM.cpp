//===- ConvertToLLVM.cpp - Upstream's lowerings, and function attributes --===//

#include "Target/CPU/LLVM/ConvertToLLVM.h"

#include "Dialect/Kernel/KernelOps.h"
#include "Target/CPU/LLVM/Pointers.h"
#include "Target/CPU/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUCONVERTTOLLVM
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

/// Sizes in ops. A tiny function is cheaper to compile again than to call.
static constexpr int64_t kTinyFunction = 32;
/// Beside a larger one, the cost of a call is lost.
static constexpr int64_t kSmallFunction = 400;
/// LLVM's time grows faster than a function's size.
static constexpr int64_t kMaxInlinedPerCaller = 4000;

/// The functions that should disappear into their callers.
static DenseSet<StringAttr> chooseInlined(ModuleOp module) {
  struct Function {
    int64_t size = 0;
    int64_t inlinedSize = 0;
    SmallVector<func::CallOp, 1> calls;
  };
  llvm::MapVector<StringAttr, Function> functions;
  for (auto function : module.getOps<func::FuncOp>()) {
    int64_t size = 0;
    function.getBody().walk([&](Operation *op) {
      size += !op->hasTrait<OpTrait::ConstantLike>();
      if (auto call = dyn_cast<func::CallOp>(op))
        functions[call.getCalleeAttr().getAttr()].calls.push_back(call);
    });
    if (!function.getNoInline())
      functions[function.getSymNameAttr()].size = size;
  }

  DenseSet<StringAttr> inlined;
  // Calls in loops have the first claim on their caller's allowance.
  for (bool inLoops : {true, false})
    for (auto &[name, function] : functions) {
      if (function.size == 0 || function.calls.empty())
        continue;
      func::CallOp call = function.calls.front();
      if (inLoops != bool(call->getParentOfType<LoopLikeOpInterface>()))
        continue;
      int64_t limit =
          function.calls.size() == 1 ? kSmallFunction : kTinyFunction;
      int64_t growth = function.size * int64_t(function.calls.size());
      Function &caller =
          functions[call->getParentOfType<func::FuncOp>().getSymNameAttr()];
      if (function.size > limit ||
          caller.inlinedSize + growth > kMaxInlinedPerCaller)
        continue;
      caller.inlinedSize += growth;
      inlined.insert(name);
    }
  return inlined;
}

/// Gives every index its final type, which leaves the IR fit only for the
/// conversion. That then has no casts to make and no blocks to retype, which in
/// MLIR 22 can free an operand of the branch being converted.
static void retypeIndices(ModuleOp module) {
  PointerBuilder b(module.getLoc(), module.getContext());
  auto retype = [&](ValueRange values) {
    for (Value value : values)
      if (getElementTypeOrSelf(value).isIndex())
        value.setType(b.getStorageType(value.getType()));
  };
  module.walk([&](Block *block) {
    retype(block->getArguments());
    for (Operation &op : *block)
      retype(op.getResults());
  });
  module.walk([](arith::IndexCastOp cast) {
    if (cast.getIn().getType() != cast.getType())
      return;
    cast.replaceAllUsesWith(cast.getIn());
    cast.erase();
  });
}

static bool holdsBFloat(Value value) {
  return getElementTypeOrSelf(value).isBF16();
}

/// Whether `module` has bf16 values, and nothing still computes with them.
static bool onlyMovesBFloats(ModuleOp module) {
  bool hasAny = false, areOnlyMoved = true;
  module.walk([&](Operation *op) {
    // A host's function takes a bf16 in other registers than an i16.
    if (auto callee = dyn_cast<func::FuncOp>(op); callee && callee.isExternal())
      callee.getFunctionType().walk(
          [&](BFloat16Type) { areOnlyMoved = false; });
    if (llvm::none_of(op->getResults(), holdsBFloat) &&
        llvm::none_of(op->getOperands(), holdsBFloat))
      return;
    hasAny = true;
    areOnlyMoved &=
        isa<arith::SelectOp, arith::BitcastOp>(op) ||
        !(op->hasTrait<OpTrait::Elementwise>() || isa<vector::ReductionOp>(op));
  });
  return hasAny && areOnlyMoved;
}

/// LLVM moves a bf16 through a select or a phi by converting it to f32 and
/// back, with a call. So they become i16.
static void retypeBFloats(ModuleOp module, TypeConverter &converter) {
  SmallVector<Value> values;
  module.walk([&](Block *block) {
    llvm::append_range(
        values, llvm::make_filter_range(block->getArguments(), holdsBFloat));
    // What is cast for an intrinsic goes nowhere else.
    for (Operation &op : *block)
      if (!isa<LLVM::BitcastOp>(op))
        llvm::append_range(
            values, llvm::make_filter_range(op.getResults(), holdsBFloat));
  });

  Type i16 = IntegerType::get(module.getContext(), 16);
  auto toIntegers = [=](Type type) -> std::optional<Type> {
    if (!getElementTypeOrSelf(type).isBF16())
      return std::nullopt;
    auto vector = dyn_cast<VectorType>(type);
    return vector ? Type(vector.clone(i16)) : i16;
  };
  converter.addConversion(toIntegers);
  for (Value value : values) {
    value.setType(*toIntegers(value.getType()));
    auto constant = value.getDefiningOp<arith::ConstantOp>();
    if (!constant)
      continue;
    if (auto dense = dyn_cast<DenseElementsAttr>(constant.getValue()))
      constant.setValueAttr(dense.bitcast(i16));
    else
      constant.setValueAttr(IntegerAttr::get(
          i16,
          cast<FloatAttr>(constant.getValue()).getValue().bitcastToAPInt()));
  }
}

/// From the last op to the first, since each moves the rest of its block.
static void lowerControlFlow(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateCountedLoopLowering(patterns);
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();

  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (isa<RegionBranchOpInterface>(op))
      ops.push_back(op);
  });
  PatternRewriter rewriter(module.getContext());
  // The conversion reports any that is left.
  for (Operation *op : ops)
    (void)applicator.matchAndRewrite(op, rewriter);
}

void topt::populateArithmeticToLLVM(const LLVMTypeConverter &converter,
                                    RewritePatternSet &patterns) {
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns,
                                       /*approximateLog1p=*/false);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
}

static LogicalResult lowerWidenBytes(kernel::WidenBytesOp op,
                                     PatternRewriter &rewriter) {
  auto words = dyn_cast<VectorType>(op.getType());
  auto bytes = VectorType::get(2 * (words ? words.getNumElements() : 1),
                               rewriter.getI8Type());
  Value halves = LLVM::SExtOp::create(
      rewriter, op.getLoc(), bytes.clone(rewriter.getI16Type()),
      LLVM::BitcastOp::create(rewriter, op.getLoc(), bytes, op.getBytes()));
  rewriter.replaceOpWithNewOp<LLVM::BitcastOp>(op, op.getType(), halves);
  return success();
}

static LogicalResult applyPatterns(ModuleOp module,
                                   LLVMTypeConverter &converter) {
  MLIRContext *context = module.getContext();
  SymbolTableCollection symbols;
  RewritePatternSet patterns(context);
  patterns.add(lowerWidenBytes);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/true);
  vector::populateVectorMaskOpLoweringPatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns, &symbols);
  populateArithmeticToLLVM(converter, patterns);

  ConversionTarget target(*context);
  target.addLegalDialect<LLVM::LLVMDialect>();
  target.addLegalOp<ModuleOp>();
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
  return applyFullConversion(module, target, std::move(patterns), config);
}

LLVMConversion::LLVMConversion(ModuleOp program, const CpuModel &target)
    : target(target), inlined(chooseInlined(program)),
      onlyMovesBFloats(::onlyMovesBFloats(program)) {
  // No dialect can be loaded while threads share the context.
  program.getContext()
      ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect,
                    LLVM::LLVMDialect, ub::UBDialect>();
}

LogicalResult LLVMConversion::convert(ModuleOp part) const {
  LLVMTypeConverter converter(part.getContext());
  retypeIndices(part);
  if (onlyMovesBFloats)
    retypeBFloats(part, converter);
  lowerControlFlow(part);
  if (failed(applyPatterns(part, converter)))
    return failure();

  // Without these, LLVM splits 512-bit vectors on most CPUs that have them.
  Builder b(part.getContext());
  std::string bits = std::to_string(target.vectorBits);
  SmallVector<Attribute> attributes{
      b.getStrArrayAttr({"prefer-vector-width", bits}),
      b.getStrArrayAttr({"min-legal-vector-width", bits})};
  // A spilled vector that straddles two lines is slow to read back.
  constexpr int64_t kAlignedBits = 128;
  if (target.vectorBits > kAlignedBits)
    attributes.push_back(b.getStrArrayAttr(
        {"alignstack", std::to_string(target.vectorBits / 8)}));
  for (auto function : part.getOps<LLVM::LLVMFuncOp>()) {
    function.setNoUnwind(true);
    if (function.isExternal())
      continue;
    function.setPassthroughAttr(b.getArrayAttr(attributes));
    function.setAlwaysInline(isInlined(function.getSymNameAttr()));
    if (function.isPrivate())
      function.setLinkage(LLVM::Linkage::Internal);
  }
  return success();
}

namespace {

struct ConvertToLLVM : topt::impl::CpuConvertToLLVMBase<ConvertToLLVM> {
  using Base::Base;

  void runOnOperation() final {
    LLVMConversion conversion(getOperation(), CpuModel::of(vectors));
    if (failed(conversion.convert(getOperation())))
      signalPassFailure();
  }
};

} // namespace
