//===- ScoreBounds.cpp - What scores may be, without computing them -------===//

#include "Structure/Attention/Attention.h"

#include "Transforms/Analysis/Ranges.h"

namespace mlir::topt::structure {

/// Of the expression that is looked through.
constexpr int kMostDepth = 8;

static bool isFromInteger(Value x) {
  auto convert = x.getDefiningOp<ConvertOp>();
  return convert && isa<IntegerType>(elementOf(convert.getOperand()));
}

/// Whether `op` is a product whose factors may overflow on the way to its type.
static bool narrowsFactors(Operation *op) {
  Type result = elementOf(op->getResult(0));
  return isa<DotGeneralOp>(op) && llvm::any_of(op->getOperands(), [&](Value x) {
           return elementOf(x) != result &&
                  elementOf(x).getIntOrFloatBitWidth() >=
                      result.getIntOrFloatBitWidth();
         });
}

/// The op that gives `x`, if it is looked through. A divisor and the factors of
/// a product are read as they are.
static Operation *lookThrough(Value x, int depth) {
  Operation *op = x.getDefiningOp();
  bool isArithmetic =
      isRearrangement(op) ||
      isa_and_present<AbsOp, AddOp, ConvertOp, DivOp, DotGeneralOp, MulOp,
                      NegOp, SubOp, TanhOp>(op);
  auto isPlainFloat = [](Value y) {
    return isa<FloatType>(elementOf(y)) && !y.getDefiningOp<TermsOp>();
  };
  return isArithmetic && depth < kMostDepth && hasPlainShapes(op) &&
                 llvm::all_of(op->getOperands(), isPlainFloat) &&
                 !narrowsFactors(op)
             ? op
             : nullptr;
}

bool canEstimate(Value x, int64_t row, int64_t column, int depth) {
  Operation *op = lookThrough(x, depth);
  if (!op)
    return !findProduct(x, row, column);
  if (isa<DotGeneralOp>(op))
    return true;
  if (isRearrangement(op)) {
    std::optional<int64_t> first = toOperandDimension(op, row);
    std::optional<int64_t> second = toOperandDimension(op, column);
    return !first || !second ||
           canEstimate(op->getOperand(0), *first, *second, depth + 1);
  }
  if (isa<DivOp>(op) && findProduct(op->getOperand(1), row, column))
    return false;
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    return canEstimate(operand, row, column, depth + 1);
  });
}

/// The greatest magnitude in `x`, or the least in a divisor.
static Value measure(BandBuilder &b, Value x, Combine kind,
                     bool skipsNonFinite) {
  while (isRearrangement(x.getDefiningOp()) && hasKnownSizes(x.getDefiningOp()))
    x = x.getDefiningOp()->getOperand(0);
  if (Attribute same = getSplatElement(x))
    x = b.constant({}, elementOf(x), same);
  Value size = b.make<AbsOp>(x);
  if (skipsNonFinite) {
    bool isDivisor = kind == Combine::Min;
    Value counts =
        isDivisor ? b.compare(Comparison::GT, size, 0) : b.isFinite(x);
    size = b.make<SelectOp>(
        counts, size,
        b.splat(x, makeInexact(elementOf(x), isDivisor ? INFINITY : 0)));
  }
  return b.convert(rankOf(x) == 0 ? size : b.reduceAll(size, kind),
                   b.rewriter.getF64Type());
}

/// As `boundMagnitude`, if the last op did not overflow.
static Value deriveBound(BandBuilder &b, Value x, bool skips, int depth) {
  if (isFromInteger(x)) {
    WideInterval range = getRange(x.getDefiningOp()->getOperand(0));
    return b.real(static_cast<double>(std::max(range.high, -range.low)));
  }
  Operation *op = lookThrough(x, depth);
  if (!op)
    return measure(b, x, Combine::Max, skips);
  if (auto product = dyn_cast<DotGeneralOp>(op)) {
    Value lhs = measure(b, product.getLhs(), Combine::Max, skips);
    Value term =
        b.make<MulOp>(lhs, measure(b, product.getRhs(), Combine::Max, skips));
    auto terms = static_cast<double>(Factor::of(product)[0].countTerms());
    return b.make<MulOp>(term, b.real(terms));
  }
  Value first = boundMagnitude(b, op->getOperand(0), skips, depth + 1);
  if (op->getNumOperands() == 1)
    return first;
  Value rhs = op->getOperand(1);
  if (isa<DivOp>(op))
    return b.make<DivOp>(first, measure(b, rhs, Combine::Min, skips));
  Value second = boundMagnitude(b, rhs, skips, depth + 1);
  return isa<MulOp>(op) ? Value(b.make<MulOp>(first, second))
                        : b.make<AddOp>(first, second);
}

Value boundMagnitude(BandBuilder &b, Value x, bool skipsNonFinite, int depth) {
  Value limit = deriveBound(b, x, skipsNonFinite, depth);
  auto largest =
      APFloat::getLargest(cast<FloatType>(elementOf(x)).getFloatSemantics());
  // The half leaves room for rounding.
  Value fits =
      b.compare(Comparison::LE, limit, b.real(largest.convertToDouble() / 2));
  return b.make<SelectOp>(fits, limit, b.real(INFINITY));
}

/// Where the dimensions of a rearrangement's operand lie, given its result's.
static std::optional<Sizes> getOperandPlaces(Operation *op,
                                             ArrayRef<int64_t> places) {
  Sizes own;
  for (auto [dimension, size] : llvm::enumerate(shapeOf(op->getOperand(0)))) {
    std::optional<int64_t> place = toResultDimension(op, dimension);
    if (!place && size != 1)
      return std::nullopt;
    own.push_back(size == 1 ? Taint::kNowhere : places[*place]);
  }
  return own;
}

/// Adds a taint for the tensor that `x` repeats, unless it cannot hold.
static void addCause(Taints &causes, Taint::Kind kind, Value x,
                     ArrayRef<int64_t> places) {
  bool isDivisor = kind == Taint::Kind::NanOrEqual;
  if (auto same = dyn_cast_if_present<FloatAttr>(getSplatElement(x));
      same && same.getValue().isFinite() && !(isDivisor && isZero(same)))
    return;
  Taint taint = Taint::of(kind, x, isDivisor ? zeroOf(x) : Attribute());
  for (int64_t &place : taint.places)
    place = place < 0 ? place : places[place];
  causes.push_back(taint);
}

static bool addCauses(Taints &causes, Value x, ArrayRef<int64_t> places,
                      int depth) {
  if (isFromInteger(x))
    return true;
  Operation *op = lookThrough(x, depth);
  if (!op) {
    addCause(causes, Taint::Kind::NotFinite, x, places);
    return true;
  }
  if (auto product = dyn_cast<DotGeneralOp>(op)) {
    for (Factor factor : Factor::of(product)) {
      for (int64_t &place : factor.places)
        place = place < 0 ? Taint::kAnywhere : places[place];
      causes.push_back(
          Taint::at(Taint::Kind::NotFinite, factor.value, factor.places));
    }
    return true;
  }
  if (isRearrangement(op)) {
    std::optional<Sizes> own = getOperandPlaces(op, places);
    return own && addCauses(causes, op->getOperand(0), *own, depth + 1);
  }
  if (isa<DivOp>(op)) {
    addCause(causes, Taint::Kind::NanOrEqual, op->getOperand(1), places);
    return addCauses(causes, op->getOperand(0), places, depth + 1);
  }
  return !isa<TanhOp>(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return addCauses(causes, operand, places, depth + 1);
         });
}

std::optional<Taints> findNonFiniteCauses(Value x) {
  Taints causes;
  if (!addCauses(causes, x, llvm::to_vector(llvm::seq(rankOf(x))), 0))
    return std::nullopt;
  return causes;
}

static bool isSameAlong(Value x, int64_t column) {
  auto broadcast = x.getDefiningOp<BroadcastOp>();
  return getSplatElement(x) ||
         (broadcast && !toOperandDimension(broadcast, column));
}

static Value measureExtremes(BandBuilder &b, Value x, int64_t column) {
  SmallVector<Value> ends{b.reduce(x, Combine::Max, column),
                          b.reduce(x, Combine::Min, column)};
  return b.make<ConcatenateOp>(ends, column);
}

/// Any term of a product that is a NaN or an infinity is one with the greatest
/// or the least element of a line too.
Value findExtremes(BandBuilder &b, Value x, int64_t column, int depth) {
  Sizes shape = withSize(shapeOf(x), column, 2);
  if (isSameAlong(x, column))
    return b.stretch(b.sliceAlong(x, column, 0, 1), shape);
  if (isFromInteger(x))
    return b.constant(shape, elementOf(x));
  Operation *op = lookThrough(x, depth);
  if (!op)
    return measureExtremes(b, x, column);

  if (auto product = dyn_cast<DotGeneralOp>(op)) {
    std::array<Factor, 2> factors = Factor::of(product);
    for (Factor &factor : factors)
      if (std::optional<int64_t> free = factor.findFree(column)) {
        factor.value = measureExtremes(b, factor.value, *free);
        return b.multiply(elementOf(x), factors[0], factors[1]);
      }
    return {};
  }
  if (isRearrangement(op)) {
    std::optional<int64_t> source = toOperandDimension(op, column);
    Value inner = source
                      ? findExtremes(b, op->getOperand(0), *source, depth + 1)
                      : Value();
    return inner ? b.rearrangeLike(op, inner, shape) : Value();
  }

  auto isScale = [&](unsigned i) {
    return isSameAlong(op->getOperand(i), column);
  };
  if (isa<AbsOp, TanhOp>(op) || (isa<DivOp>(op) && !isScale(1)) ||
      (isa<MulOp>(op) && !isScale(0) && !isScale(1)))
    return {};
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return findExtremes(b, operand, column, depth + 1);
  });
  return llvm::is_contained(operands, Value()) ? Value()
                                               : b.repeat(op, operands);
}

} // namespace mlir::topt::structure
