//===- LowerNarrowTypes.cpp - Narrow element types become bytes -----------===//
//
// Ops that only move elements move their codes. Any other decodes its operands
// and encodes its results, by elementwise ops that fuse into their neighbours.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Topt/Measuring.h"
#include "Dialect/Topt/NarrowTypes.h"
#include "Dialect/Topt/Queries.h"
#include "Import/Narrow/Codec.h"
#include "Import/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {
#define GEN_PASS_DECL_LOWERNARROWTYPES
#define GEN_PASS_DEF_LOWERNARROWTYPES
#include "Import/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

static Type toCodes(Type type) {
  if (!isNarrowTensor(type))
    return type;
  return cast<RankedTensorType>(type).clone(
      IntegerType::get(type.getContext(), 8, IntegerType::Unsigned));
}

static void setElementType(Value value, Type element) {
  value.setType(typeOf(value).clone(element));
}

/// Whether `op` folds one input by an op that may as well run in the wide type
/// throughout. Its result is then rounded once, as a sum of f16 is.
static bool hasPlainCombiner(Operation *op) {
  if (!isa<ReduceOp, ReduceWindowOp, ScanOp>(op) || op->getNumResults() != 1)
    return false;
  Region &combiner = op->getRegion(0);
  return llvm::hasNItems(combiner.front(), 2) &&
         isa_and_present<AddOp, AndOp, MaxOp, MinOp, MulOp, OrOp, XorOp>(
             getPlainOp(combiner));
}

/// For an op that does nothing with elements but pass them on, to its results
/// or its regions: the positions of the operands that it reads as numbers.
static std::optional<Integers> getIndicesOfMove(Operation *op) {
  int64_t count = op->getNumOperands();
  if (isa<BandPartOp, DynamicBroadcastOp, DynamicGatherOp, DynamicReshapeOp,
          DynamicSliceOp, GatherOp, SizedSliceOp>(op))
    return sequence(1, count);
  if (isa<DynamicUpdateSliceOp>(op))
    return sequence(2, count);
  if (isa<ScatterOp>(op))
    return Integers{count / 2};
  if (isa<CaseOp>(op))
    return Integers{0};
  if (isa<BroadcastOp, ConcatenateOp, DiagOp, DiagPartOp, DimensionSizeOp,
          DynamicPadOp, DynamicRngBitGeneratorOp, OptimizationBarrierOp, PadOp,
          ReduceOp, ReduceWindowOp, ReshapeOp, ReverseOp, RngBitGeneratorOp,
          ScanOp, SelectAndScatterOp, SelectOp, SliceOp, SortOp, TransposeOp,
          WhileOp, YieldOp, func::CallOp>(op) &&
      !hasPlainCombiner(op))
    return Integers{};
  return std::nullopt;
}

static ElementsAttr toCodeElements(ElementsAttr elements) {
  auto type = cast<ShapedType>(toCodes(elements.getType()));
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return DenseElementsAttr::getFromRawBuffer(
      type, cast<DenseElementsAttr>(elements).getRawData());
}

namespace {

/// An op, with the element types that it had before they became codes.
struct NarrowOp {
  explicit NarrowOp(Operation *op) : op(op) {
    for (Type type : op->getOperandTypes())
      operands.push_back(getElementTypeOrSelf(type));
    for (Type type : op->getResultTypes())
      results.push_back(getElementTypeOrSelf(type));
  }

  Operation *op;
  SmallVector<Type> operands, results;
};

class NarrowOpLowering : NarrowOp, NarrowCodec {
public:
  NarrowOpLowering(const NarrowOp &narrow, OpBuilder &builder)
      : NarrowOp(narrow), NarrowCodec(builder, narrow.op->getLoc()) {}

  void lower();

private:
  /// An operand, as a number of a type that is not narrow.
  Value read(size_t i) {
    Value value = op->getOperand(i);
    return isNarrowType(operands[i]) ? decode(value, operands[i]) : value;
  }
  Value readUnsigned(size_t i) {
    return extendByZeros(op->getOperand(i), operands[i]);
  }
  /// Converts `value` to the type of the one result, and replaces that.
  void give(Value value) {
    replace(isNarrowType(results[0]) ? encode(value, results[0])
                                     : convert(value, results[0]));
  }
  void replace(Value codes) {
    op->getResult(0).replaceAllUsesWith(
        castSizes(b, loc, codes, typeOf(op->getResult(0))));
    op->erase();
  }

  void clearHighBits();
  void lowerFma();
  void lowerProduct();
  void lowerReducePrecision(ReducePrecisionOp reduce);
  void computeWide();
  void encodeResults();
};

} // namespace

void NarrowOpLowering::clearHighBits() {
  for (auto [i, type] : llvm::enumerate(operands))
    if (isNarrowType(type) && isa<RankedTensorType>(op->getOperandTypes()[i]))
      op->setOperand(i, readUnsigned(i));
}

/// f32 could round the sum to a tie.
void NarrowOpLowering::lowerFma() {
  SmallVector<Value, 3> x;
  for (size_t i : llvm::seq(3))
    x.push_back(convert(read(i), b.getF64Type()));
  give(apply<AddOp>(apply<MulOp>(x[0], x[1]), x[2]));
}

/// A product first converts its operands to the type of its result.
void NarrowOpLowering::lowerProduct() {
  Type result = results[0];
  for (auto [i, type] : llvm::enumerate(operands)) {
    Value value = read(i);
    if (isNarrowType(result) && type != result)
      value = decode(encode(value, result), result);
    op->setOperand(i, value);
  }
  encodeResults();
}

/// An exponent as wide as the type's own leaves its subnormals alone.
void NarrowOpLowering::lowerReducePrecision(ReducePrecisionOp reduce) {
  auto type = cast<FloatType>(results[0]);
  if (reduce.getExponentBits() >=
      int64_t(type.getWidth() - type.getFPMantissaWidth()))
    reduce.setExponentBits(std::max<int64_t>(reduce.getExponentBits(), 8));
  computeWide();
}

void NarrowOpLowering::computeWide() {
  for (size_t i : llvm::seq(operands.size()))
    op->setOperand(i, read(i));
  for (Region &combiner : op->getRegions()) {
    for (Value argument : combiner.getArguments())
      setElementType(argument, getWideType(results[0]));
    setElementType(combiner.front().front().getResult(0),
                   getWideType(results[0]));
  }
  encodeResults();
}

void NarrowOpLowering::encodeResults() {
  b.setInsertionPointAfter(op);
  for (auto [result, type] : llvm::zip_equal(op->getResults(), results)) {
    if (!isNarrowType(type))
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    setElementType(result, getWideType(type));
    Value codes = encode(result, type);
    for (OpOperand *use : uses)
      use->set(codes);
  }
}

void NarrowOpLowering::lower() {
  b.setInsertionPoint(op);
  if (std::optional<Integers> indices = getIndicesOfMove(op)) {
    for (int64_t i : *indices)
      op->setOperand(i, read(i));
    return;
  }
  llvm::TypeSwitch<Operation *>(op)
      .Case<ConstantOp, arith::ConstantOp>([&](auto constant) {
        constant.setValueAttr(
            toCodeElements(cast<ElementsAttr>(constant.getValue())));
      })
      .Case([&](func::ReturnOp end) {
        if (!end.getParentOp().isPrivate())
          clearHighBits();
      })
      .Case([&](CustomCallOp) { clearHighBits(); })
      .Case([&](ConvertOp convert) {
        bool widensInteger = isNarrowType(operands[0]) &&
                             isa<IntegerType>(operands[0]) &&
                             hasSign(operands[0]) && isa<FloatType>(results[0]);
        // Vectors can shift words as they cannot bytes.
        give(widensInteger ? extendBySign(convert.getOperand(), operands[0], 32)
                           : read(0));
      })
      .Case<IotaOp, DynamicIotaOp>([&](auto counting) {
        give(iota(b.getI64Type(), sizesOf(counting), counting.getDimension()));
      })
      .Case([&](BitcastOp cast) {
        replace(reinterpret(cast.getOperand(), operands[0], results[0]));
      })
      .Case([&](NextAfterOp next) {
        replace(nextAfter(next.getLhs(), next.getRhs(), results[0]));
      })
      .Case([&](MulHiOp) {
        Value lhs = read(0);
        give(with<ShiftRightLogicalOp>(apply<MulOp>(lhs, read(1)),
                                       widthOf(results[0])));
      })
      .Case([&](ShiftRightLogicalOp) {
        Value bits = readUnsigned(0);
        give(apply<ShiftRightLogicalOp>(bits, readUnsigned(1)));
      })
      .Case([&](ShiftRightArithmeticOp shift) {
        Value bits = extendBySign(shift.getLhs(), results[0]);
        give(apply<ShiftRightArithmeticOp>(
            bits, convert(readUnsigned(1), elementOf(bits))));
      })
      .Case([&](PopcntOp) { give(apply<PopcntOp>(readUnsigned(0))); })
      .Case([&](ClzOp) {
        give(with<SubOp>(apply<ClzOp>(readUnsigned(0)),
                         8 - widthOf(results[0])));
      })
      .Case([&](FmaOp) { lowerFma(); })
      .Case([&](ReducePrecisionOp reduce) { lowerReducePrecision(reduce); })
      .Case<ConvolutionOp, DotGeneralOp>([&](auto) { lowerProduct(); })
      .Default([&](Operation *) { computeWide(); });
}

static bool isToptOp(Operation *op) {
  return isa_and_present<ToptDialect>(op->getDialect());
}

static bool canLowerNarrowTypes(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<DenseElementsAttr>(constant.getValue());
  return isToptOp(op) || isa<func::CallOp, func::ReturnOp>(op);
}

static void retypeAsCodes(Operation *op) {
  for (Value result : op->getResults())
    result.setType(toCodes(result.getType()));
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Value argument : block.getArguments())
        argument.setType(toCodes(argument.getType()));
  if (auto function = dyn_cast<func::FuncOp>(op))
    function.setFunctionType(function.getFunctionType().clone(
        llvm::map_to_vector(function.getArgumentTypes(), toCodes),
        llvm::map_to_vector(function.getResultTypes(), toCodes)));
}

static LogicalResult lowerNarrowTypes(ModuleOp module) {
  SmallVector<NarrowOp> found;
  bool isInSignature = false;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op))
      isInSignature |=
          llvm::any_of(function.getArgumentTypes(), isNarrowTensor);
    if (!usesNarrowType(op))
      return WalkResult::advance();
    found.emplace_back(op);
    return hasPlainCombiner(op) ? WalkResult::skip() : WalkResult::advance();
  });
  if (found.empty() && !isInSignature)
    return success();

  // Narrow tensors that only a host computes with are its own business.
  bool isOurs = llvm::any_of(
      found, [](const NarrowOp &narrow) { return isToptOp(narrow.op); });
  for (const NarrowOp &narrow : found) {
    if (canLowerNarrowTypes(narrow.op))
      continue;
    if (!isOurs)
      return success();
    return emitError(narrow.op->getLoc(), "'")
           << narrow.op->getName()
           << "' has a tensor of a narrow type, which only topt ops may have "
              "if any of them does";
  }

  module.walk(retypeAsCodes);
  OpBuilder builder(module.getContext());
  for (const NarrowOp &narrow : found)
    NarrowOpLowering(narrow, builder).lower();
  return success();
}

namespace {
struct LowerNarrowTypes : topt::impl::LowerNarrowTypesBase<LowerNarrowTypes> {
  void runOnOperation() override {
    if (failed(lowerNarrowTypes(getOperation())))
      signalPassFailure();
  }
};
} // namespace

void topt::addNarrowTypeLowering(OpPassManager &pm) {
  pm.addPass(createLowerNarrowTypes());
}
