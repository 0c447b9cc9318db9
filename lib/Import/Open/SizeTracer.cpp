//===- SizeTracer.cpp - From lists of integers to scalars -----------------===//

#include "Import/Open/SizeTracer.h"

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/SizeForms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::topt;

/// A tensor, and a row-major position in it.
using ListElement = std::pair<Value, int64_t>;

/// Bounds the recursion. What lies deeper counts as data.
static constexpr unsigned kMostTraceDepth = 200;

static bool isFilledList(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.hasStaticShape() && type.getNumElements() > 0;
}

/// Where an element was, if the op that gives it only moves it.
static std::optional<ListElement> findMoved(Value list, int64_t position) {
  if (Value init = getFixedCarry(list); init && isFilledList(init))
    return ListElement{init, position};
  Operation *op = list.getDefiningOp();
  if (!isa_and_present<BroadcastOp, ConcatenateOp, ReshapeOp, SliceOp>(op) ||
      !isFilledList(list) || countUnknownSizes(op->getOperandTypes()) > 0)
    return std::nullopt;
  Value source = op->getOperand(0);
  if (isa<ReshapeOp>(op))
    return ListElement{source, position};

  Integers at = delinearize(position, computeStrides(shapeOf(list)));
  if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    at = entriesAt(at, broadcast.getDimensions());
    for (auto [i, size] : llvm::zip_equal(at, shapeOf(source)))
      i = size == 1 ? 0 : i;
  } else if (auto slice = dyn_cast<SliceOp>(op)) {
    for (auto [i, start, stride] :
         llvm::zip_equal(at, slice.getStart(), slice.getStride()))
      i = start + i * stride;
  } else {
    int64_t d = cast<ConcatenateOp>(op).getDimension();
    for (unsigned next = 1; at[d] >= shapeOf(source)[d]; ++next) {
      at[d] -= shapeOf(source)[d];
      source = op->getOperand(next);
    }
  }
  return ListElement{source, linearize(at, computeStrides(shapeOf(source)))};
}

static ListElement findUnmoved(ListElement element) {
  while (auto earlier = findMoved(element.first, element.second))
    element = *earlier;
  return element;
}

/// Sizes are taken not to overflow these types.
static bool holdsSizes(Type element) {
  return element.isIndex() || element.isSignlessInteger(1) ||
         element.isSignlessInteger(32) || element.isSignlessInteger(64);
}

Value SizeTracer::trace(Value list, int64_t position) {
  ListElement element = findUnmoved({list, position});
  if (auto found = traced.find(element); found != traced.end())
    return found->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > kMostTraceDepth)
    return {};
  Value scalar = build(element.first, element.second);
  return traced[element] = scalar;
}

/// The op called `name`, on the traced operands of `op`.
Value SizeTracer::repeat(TensorBuilder &t, Operation *op, StringRef name,
                         int64_t position) {
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(trace(operand, position)))
      return {};
  Value result = op->getResult(0);
  if (llvm::equal(operands, op->getOperands()) &&
      result.getType() == operands.back().getType())
    return result;
  bool isBoolean = getElementTypeOrSelf(result).isInteger(1);
  OperationState state(t.loc, name, operands,
                       scalarOf(t.b.getIntegerType(isBoolean ? 1 : 64)));
  if (isa<CompareOp>(op))
    state.addAttributes(op->getAttrDictionary().getValue());
  Operation *copy = t.b.create(state);
  SmallVector<Value> folded;
  if (failed(t.b.tryFold(copy, folded)) || folded.empty())
    return copy->getResult(0);
  copy->erase();
  return folded[0];
}

Value SizeTracer::build(Value list, int64_t position) {
  Operation *op = list.getDefiningOp();
  Type element = getElementTypeOrSelf(list);
  if (!op)
    return {};
  OpBuilder builder(op->getContext());
  builder.setInsertionPointAfter(op);
  TensorBuilder t(builder, op->getLoc());
  if (DenseIntElementsAttr constant;
      matchPattern(list, m_Constant(&constant))) {
    Attribute value = constant.getValues<Attribute>()[position];
    return element.isInteger(1) ? t.splat(element, {}, value)
                                : t.toScalar(*toInteger(value));
  }
  if (!holdsSizes(element))
    return {};
  if (!isa_and_present<ToptDialect>(op->getDialect()))
    return buildUpstream(t, list, position);
  if (auto size = dyn_cast<DimensionSizeOp>(op)) {
    GraphSize origin = t.sizeOf(size.getOperand(), size.getDimension());
    Value scalar = t.toScalar(origin);
    Value exact =
        scalar.getDefiningOp<DimensionSizeOp>() ? scalar : trace(scalar);
    return exact ? exact : list;
  }
  if (isa<ConvertOp>(op) && elementOf(op->getOperand(0)).isF64())
    return element.isInteger(1) ? Value()
                                : buildCount(t, op->getOperand(0), position);
  if (!isa<AbsOp, AddOp, AndOp, ClampOp, CompareOp, ConvertOp, DivOp, MaxOp,
           MinOp, MulOp, NegOp, NotOp, OrOp, RemOp, SelectOp, SignOp, SubOp,
           XorOp>(op) ||
      !llvm::all_of(op->getOperands(), [](Value operand) {
        return isFilledList(operand) && holdsSizes(elementOf(operand));
      }))
    return {};
  return repeat(t, op, op->getName().getStringRef(), position);
}

/// `lhs / rhs`, rounded down or else up.
static Value divideRounding(TensorBuilder &t, Value lhs, Value rhs, bool up) {
  if (up)
    lhs = t.b.createOrFold<NegOp>(t.loc, lhs);
  Value rest = t.b.createOrFold<RemOp>(t.loc, lhs, rhs);
  Value quotient = t.b.createOrFold<DivOp>(t.loc, lhs, rhs);
  // Truncation has gone up if the rest and the divisor differ in sign.
  Value signs =
      t.b.createOrFold<MulOp>(t.loc, t.b.createOrFold<SignOp>(t.loc, rest),
                              t.b.createOrFold<SignOp>(t.loc, rhs));
  Value down = t.b.createOrFold<AddOp>(
      t.loc, quotient, t.b.createOrFold<MinOp>(t.loc, signs, t.toScalar(0)));
  return up ? t.b.createOrFold<NegOp>(t.loc, down) : down;
}

/// torch-mlir gives an arange `ceil((end - start) / step)` elements, in f64.
/// That is exact for integers as small as sizes.
Value SizeTracer::buildCount(TensorBuilder &t, Value real, int64_t position) {
  auto rounded = real.getDefiningOp<CeilOp>();
  if (!rounded)
    return {};
  auto traceReal = [&](Value value) -> Value {
    APFloat constant(0.0);
    APSInt whole(32, /*isUnsigned=*/false);
    bool isExact = false;
    if (matchPattern(value, m_ConstantFloat(&constant)))
      constant.convertToInteger(whole, APFloat::rmTowardZero, &isExact);
    if (isExact)
      return t.toScalar(whole.getExtValue());
    auto converted = value.getDefiningOp<ConvertOp>();
    return converted && elementOf(converted.getOperand()).isSignlessInteger(64)
               ? trace(converted.getOperand(), position)
               : Value();
  };
  auto quotient = rounded.getOperand().getDefiningOp<DivOp>();
  Value span = traceReal(quotient ? quotient.getLhs() : rounded.getOperand());
  if (!span || !quotient)
    return span;
  Value step = traceReal(quotient.getRhs());
  if (!step || matchPattern(step, m_One()))
    return step ? span : Value();
  return divideRounding(t, span, step, /*up=*/true);
}

/// torch-mlir computes sizes with upstream's scalars.
Value SizeTracer::buildUpstream(TensorBuilder &t, Value value,
                                int64_t position) {
  Operation *op = value.getDefiningOp();
  StringRef name = op->getName().getStringRef();
  auto measure = [&](std::optional<int64_t> dimension) -> Value {
    Value tensor = op->getOperand(0);
    if (!isTensorOf(tensor.getType(), AnyKind) || !dimension ||
        *dimension < 0 || *dimension >= rankOf(tensor))
      return {};
    return trace(DimensionSizeOp::create(t.b, t.loc, tensor, *dimension));
  };
  auto traceBoth = [&](function_ref<Value(Value, Value)> combine) {
    Value lhs = trace(op->getOperand(0), position),
          rhs = trace(op->getOperand(1), position);
    return lhs && rhs ? combine(lhs, rhs) : Value();
  };
  if (auto test = dyn_cast<arith::CmpIOp>(op);
      test && test.getPredicate() < arith::CmpIPredicate::ult &&
      !getElementTypeOrSelf(test.getLhs()).isInteger(1))
    return traceBoth([&](Value lhs, Value rhs) {
      using enum Comparison;
      constexpr Comparison kByPredicate[] = {EQ, NE, LT, LE, GT, GE};
      return t.compare(kByPredicate[int(test.getPredicate())], lhs, rhs);
    });
  if (getElementTypeOrSelf(value).isInteger(1))
    return {};
  if (isa<arith::FloorDivSIOp, arith::CeilDivSIOp>(op))
    return traceBoth([&](Value lhs, Value rhs) {
      return divideRounding(t, lhs, rhs, isa<arith::CeilDivSIOp>(op));
    });
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return t.toScalar(*constant);
  if (auto size = dyn_cast<tensor::DimOp>(op))
    return measure(size.getConstantIndex());
  if (name == "shape.shape_of")
    return measure(position);
  if (isa<tensor::FromElementsOp>(op))
    return trace(op->getOperand(position));
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    Value list = extract.getTensor();
    std::optional<Integers> at =
        getConstantIntValues(getAsOpFoldResult(extract.getIndices()));
    if (!at || !isFilledList(list) ||
        !llvm::equal(*at, shapeOf(list), [](int64_t i, int64_t size) {
          return i >= 0 && i < size;
        }))
      return {};
    return trace(list, linearize(*at, computeStrides(shapeOf(list))));
  }
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op) &&
      !getElementTypeOrSelf(op->getOperand(0)).isInteger(1))
    return trace(op->getOperand(0), position);
  StringRef twin = llvm::StringSwitch<StringRef>(name)
                       .Case("arith.addi", AddOp::getOperationName())
                       .Case("arith.subi", SubOp::getOperationName())
                       .Case("arith.muli", MulOp::getOperationName())
                       .Case("arith.divsi", DivOp::getOperationName())
                       .Case("arith.remsi", RemOp::getOperationName())
                       .Case("arith.select", SelectOp::getOperationName())
                       .Case("arith.maxsi", MaxOp::getOperationName())
                       .Case("arith.minsi", MinOp::getOperationName())
                       .Default("");
  return twin.empty() ? Value() : repeat(t, op, twin, position);
}

GraphShape SizeTracer::read(TensorBuilder &t, Value list) {
  Type i64 = t.b.getI64Type();
  GraphShape elements;
  for (int64_t i : llvm::seq(countOf(list))) {
    Value scalar = trace(list, i);
    if (!scalar) {
      auto [source, position] = findUnmoved({list, i});
      if (elementOf(source).isIndex())
        source = arith::IndexCastOp::create(t.b, t.loc,
                                            typeOf(source).clone(i64), source);
      scalar = rankOf(source) == 0
                   ? source
                   : t.take(t.reshape(source, countOf(source)), 0, position);
    }
    elements.emplace_back(t.convert(scalar, i64));
  }
  return elements;
}
