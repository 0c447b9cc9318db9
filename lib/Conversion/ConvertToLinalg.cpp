//===- ConvertToLinalg.cpp - Applies the table of lowerings ---------------===//

#include "Conversion/Elementwise.h"
#include "Conversion/Lowering.h"
#include "Conversion/Passes.h"
#include "Conversion/Sizes.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Marks.h"
#include "Dialect/Structure/StructureOps.h"
#include "Support/DeadCode.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::topt {

#define GEN_PASS_DEF_CONVERTTOLINALG
#include "Conversion/Passes.h.inc"

namespace generated {
#define GEN_PASS_REGISTRATION
#include "Conversion/Passes.h.inc"
} // namespace generated

static Values lowerElementwise(Lowering &l, Operation *op) {
  if (Value size = lowerSizeArithmetic(l, op))
    return {size};
  auto compute = [&](const Scalars &operands) {
    Scalar element = emitElementwise(l, op, operands);
    if (auto product = element.getDefiningOp<arith::MulFOp>();
        product && marks::contractible.get(op))
      product.setFastmath(arith::FastMathFlags::contract);
    return element;
  };
  return {
      l.mapElements(op->getResult(0).getType(), op->getOperands(), compute)};
}

static Scalar elementwiseElement(Lowering &l, Operation *op,
                                 const Scalars &indices) {
  Scalars operands;
  for (Value operand : op->getOperands())
    operands.push_back(shapeOf(operand).empty() ? l.at(operand)
                                                : l.at(operand, indices));
  return emitElementwise(l, op, operands);
}

LoweringTable::LoweringTable()
    : elementwise{lowerElementwise, elementwiseElement} {
  addControlFlowLowerings(*this);
  addDataMovementLowerings(*this);
  addDiagonalLowerings(*this);
  addIndexingLowerings(*this);
  addLinearAlgebraLowerings(*this);
  addProductLowerings(*this);
  addRandomLowerings(*this);
  addReductionLowerings(*this);
  addScanLowerings(*this);
  addSortLowerings(*this);
}

const LoweringTable::Entry *LoweringTable::lookup(Operation *op) const {
  if (isElementwise(op))
    return &elementwise;
  auto found = entries.find(op->getName().getStringRef());
  return found == entries.end() ? nullptr : &found->second;
}

static bool givesOnlyEmptyTensors(Operation *op) {
  // The open sizes of a branch's results may not follow from its operands.
  auto isEmpty = [&](Value result) {
    return llvm::is_contained(shapeOf(result), 0) &&
           (typeOf(result).hasStaticShape() || !isa<CaseOp>(op));
  };
  return op->getNumResults() > 0 && llvm::all_of(op->getResults(), isEmpty) &&
         isMemoryEffectFree(op);
}

/// Gives the results of `op` the sizes that follow from its operands, no more
/// and no fewer. A size that only a declared type gave is then checked by a
/// cast.
static void settleResultTypes(Operation *op) {
  auto setShape = [](Value result, ArrayRef<int64_t> shape) {
    result.setType(typeOf(result).clone(shape));
  };
  if (isa<DynamicPadOp>(op)) {
    setShape(op->getResult(0),
             Sizes(rankOf(op->getResult(0)), ShapedType::kDynamic));
  } else if (isa<BitcastOp>(op)) {
    Value operand = op->getOperand(0), result = op->getResult(0);
    Sizes shape(shapeOf(operand));
    shape.resize(rankOf(result),
                 widthOf(elementOf(operand)) / widthOf(elementOf(result)));
    setShape(result, shape);
  } else if (auto generator = dyn_cast<RngBitGeneratorOp>(op)) {
    setShape(generator.getNextState(), shapeOf(generator.getState()));
  } else if (op->hasTrait<InferredResults>() && !isa<WhileOp>(op)) {
    SmallVector<Type> types;
    if (succeeded(cast<InferTypeOpInterface>(op).inferReturnTypes(
            op->getContext(), op->getLoc(), op->getOperands(),
            op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
            op->getRegions(), types)))
      for (auto [result, type] : llvm::zip_equal(op->getResults(), types))
        setShape(result, cast<ShapedType>(type).getShape());
  }
}

static Values lower(Lowering &l, const LoweringTable &table, Operation *op,
                    const TargetLowerings *own) {
  bool isOpen = hasOpenShapes(op) || isa<DynamicPadOp>(op);
  if (isOpen) {
    settleResultTypes(op);
    requireFittingSizes(l, op);
  }
  if (givesOnlyEmptyTensors(op))
    return llvm::map_to_vector(op->getResults(), [&](Value result) {
      return l.empty(result.getType(), l.resultSizes(result));
    });
  const LoweringTable::Entry *entry = table.lookup(op);
  if (!entry) {
    l.fail(op) << "has no lowering to linalg";
    return {};
  }
  if (own && (own->takesUnknownSizes || !isOpen))
    if (Values results = own->lower(l, op); !results.empty())
      return results;
  if (entry->lower)
    return entry->lower(l, op);
  MixedShape shape = l.resultSizes(op->getResult(0));
  return {l.map(
      shape.getType(elementOf(op->getResult(0))),
      [&](const Scalars &indices) { return entry->element(l, op, indices); },
      shape)};
}

/// Replaces each splat constant of several elements with a fill, which takes no
/// room in the compiled program. Until now, they were easier to read.
static void fillSplats(Block &block) {
  block.walk([](arith::ConstantOp op) {
    auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
    if (!splat || !isa<TensorType>(op.getType()) || splat.getNumElements() <= 1)
      return;
    Emitter e(op.getLoc(), op);
    Value empty = tensor::EmptyOp::create(e, op.getType(), ValueRange());
    Value element = emitConstantElement(e, splat.getSplatValue<Attribute>());
    op.replaceAllUsesWith(linalg::FillOp::create(e, element, empty));
    op.erase();
  });
}

namespace {

class LowerByTable : public ConversionPattern {
public:
  LowerByTable(const TypeConverter &converter, MLIRContext *context,
               const LoweringTable &table, const TargetLowerings *own,
               SizeFacts &facts, bool &anyFailed)
      : ConversionPattern(converter, MatchAnyOpTypeTag(), /*benefit=*/1,
                          context),
        table(table), own(own), facts(facts), anyFailed(anyFailed) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value>,
                  ConversionPatternRewriter &rewriter) const override {
    if (!isa_and_present<ToptDialect>(op->getDialect()) && !table.lookup(op))
      return failure();
    Lowering l(op, table, facts, rewriter);
    SmallVector<Type> declared(op->getResultTypes());
    Operation *before = op->getPrevNode();
    Values results = lower(l, table, op, own);
    if (own && own->finish)
      for (Operation *made = op->getPrevNode(); made != before;
           made = made->getPrevNode())
        own->finish(made);
    for (auto [result, type] : llvm::zip_equal(op->getResults(), declared))
      result.setType(type);
    SmallVector<Type> types = llvm::map_to_vector(declared, toSignless);
    // With a stand-in, the driver adds no vaguer error to the lowering's own.
    if (l.hasFailed()) {
      anyFailed = true;
      results = UnrealizedConversionCastOp::create(l, types, ValueRange())
                    .getResults();
    }
    // A lowering may know more or fewer sizes than the op's type does.
    rewriter.replaceOp(op, l.castAll(types, results));
    return success();
  }

private:
  const LoweringTable &table;
  const TargetLowerings *own;
  SizeFacts &facts;
  bool &anyFailed;
};

class ConvertToLinalgPass
    : public impl::ConvertToLinalgBase<ConvertToLinalgPass> {
public:
  explicit ConvertToLinalgPass(const TargetLowerings *own = nullptr)
      : own(own) {}

private:
  StringRef getArgument() const override {
    return own ? own->passName : Base::getArgument();
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    if (own)
      own->registerDialects(registry);
  }

  void runOnOperation() override {
    TypeConverter converter;
    // A value that is no tensor is a host's.
    converter.addConversion([](Type type) {
      return isa<TensorType>(type) ? toSignless(type) : type;
    });

    ConversionTarget target(getContext());
    target.addIllegalDialect<ToptDialect>();
    target.addIllegalOp<structure::ShearOp>();
    target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
    target.addDynamicallyLegalOp<func::FuncOp>([&](func::FuncOp function) {
      return converter.isSignatureLegal(function.getFunctionType());
    });
    target.addDynamicallyLegalOp<func::CallOp, func::ReturnOp>(
        [&](Operation *op) { return converter.isLegal(op); });

    bool anyFailed = false;
    SizeFacts facts(getOperation());
    RewritePatternSet patterns(&getContext());
    patterns.add<LowerByTable>(converter, &getContext(), table, own, facts,
                               anyFailed);
    populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns,
                                                                   converter);
    populateCallOpTypeConversionPattern(patterns, converter);
    populateReturnOpTypeConversionPattern(patterns, converter);

    ConversionConfig config;
    config.allowPatternRollback = false;
    // Unrealized casts stay only beside an op that is not ours.
    config.buildMaterializations = false;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns), config)) ||
        anyFailed)
      return signalPassFailure();

    // Folding leaves constants and indices behind that nothing uses.
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (Block &block : function) {
        eraseDeadCode(block);
        fillSplats(block);
      }
  }

  LoweringTable table;
  const TargetLowerings *own;
};

} // namespace

std::unique_ptr<Pass> createConvertToLinalg(const TargetLowerings *own) {
  return std::make_unique<ConvertToLinalgPass>(own);
}

void addConversionToLinalg(OpPassManager &pm, const TargetLowerings *own) {
  pm.addPass(createConvertToLinalg(own));
  pm.addPass(createApplyBands());
}

void addLoweringToUpstream(OpPassManager &pm) {
  pm.addPass(createLowerToUpstream());
}

void registerConversionPasses() {
  generated::registerConversionPasses();
  registerPass([] { return createConvertToLinalg(&kNamedLowerings); });
}

} // namespace mlir::topt
