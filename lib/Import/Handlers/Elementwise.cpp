//===- Elementwise.cpp - Constants, and ops on each element alone ---------===//

#include "Dialect/Topt/NarrowTypes.h"
#include "Import/Handlers/Builtins.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

#include <limits>

using namespace mlir;
using namespace mlir::topt;

namespace {
struct Spelling {
  StringRef foreign, ours = foreign;
};
} // namespace

// clang-format off
static constexpr Spelling stablehloOps[] = {
    {"abs"}, {"add"}, {"and"}, {"atan2"}, {"cbrt"}, {"ceil"}, {"complex"},
    {"cosine", "cos"}, {"count_leading_zeros", "clz"},
    {"divide", "div"}, {"exp2"}, {"exponential", "exp"},
    {"exponential_minus_one", "expm1"}, {"floor"}, {"fma"}, {"imag"},
    {"is_finite"}, {"log"}, {"log2"}, {"log_plus_one", "log1p"}, {"logistic"},
    {"maximum", "max"},
    {"minimum", "min"}, {"multiply", "mul"}, {"negate", "neg"}, {"not"}, {"or"},
    {"popcnt"}, {"power", "pow"}, {"real"}, {"remainder", "rem"},
    {"round_nearest_afz", "round"}, {"round_nearest_even", "round_even"},
    {"rsqrt"}, {"shift_left"}, {"shift_right_arithmetic"},
    {"shift_right_logical"}, {"sign"}, {"sine", "sin"}, {"sqrt"},
    {"subtract", "sub"}, {"tan"}, {"tanh"}, {"xor"}};

static constexpr Spelling chloOps[] = {
    {"acos"}, {"acosh"}, {"asin"}, {"asinh"}, {"atan"}, {"atanh"},
    {"bessel_i1e"}, {"cosh"}, {"digamma"}, {"erf"}, {"erf_inv"}, {"erfc"},
    {"lgamma"}, {"mulhi"}, {"next_after"}, {"polygamma"}, {"sinh"}, {"tan"},
    {"zeta"}};

/// Each of these has a twin called `chlo.broadcast_<name>`.
static constexpr StringRef broadcastingOps[] = {
    "add", "and", "atan2", "compare", "complex", "divide", "maximum", "minimum",
    "multiply", "next_after", "or", "polygamma", "power", "remainder", "select",
    "shift_left", "shift_right_arithmetic", "shift_right_logical", "subtract",
    "xor", "zeta"};
// clang-format on

static LogicalResult importConstant(ForeignOp &op) {
  auto value = dyn_cast_if_present<ElementsAttr>(op.find("value"));
  if (!op.require(static_cast<bool>(value), "needs a 'value' with elements"))
    return failure();
  op.types = {value.getType()};
  op.set("value", value);
  return op.become<ConstantOp>();
}

static LogicalResult importConstantLike(ForeignOp &op) {
  if (!op.hasArity(1, 1))
    return failure();
  Attribute scalar = op.find("value");
  auto typed = dyn_cast_if_present<TypedAttr>(scalar);
  if (!op.require(typed &&
                      isa<IntegerAttr, FloatAttr, complex::NumberAttr>(typed) &&
                      typed.getType() == getElementTypeOrSelf(op.types[0]),
                  "needs a 'value' of its result's element type"))
    return failure();
  if (auto number = dyn_cast<complex::NumberAttr>(scalar)) {
    Type part = cast<ComplexType>(number.getType()).getElementType();
    scalar = op.b.getArrayAttr({FloatAttr::get(part, number.getReal()),
                                FloatAttr::get(part, number.getImag())});
  }
  return op.replace(
      op.splat(typed.getType(), op.sizesOf(op.operands[0]), scalar));
}

static LogicalResult importCompare(ForeignOp &op) {
  unsigned direction =
      op.choice("comparison_direction", {"EQ", "NE", "LT", "LE", "GT", "GE"});
  op.set("direction", ComparisonAttr::get(op.b.getContext(),
                                          static_cast<Comparison>(direction)));
  op.setFlag("total_order",
             op.choice("compare_type",
                       {"TOTALORDER", "FLOAT", "SIGNED", "UNSIGNED", "NOTYPE"},
                       /*otherwise=*/1) == 0);
  return op.become<CompareOp>();
}

/// The specification ignores an imaginary part even for a boolean.
static LogicalResult importConvert(ForeignOp &op) {
  if (!op.hasArity(1, 1))
    return failure();
  if (isa<ComplexType>(elementOf(op.operands[0])) &&
      cast<TensorType>(op.types[0]).getElementType().isInteger(1))
    op.operands[0] = RealOp::create(op.b, op.loc, op.operands[0]);
  return op.become<ConvertOp>();
}

static LogicalResult importReducePrecision(ForeignOp &op) {
  op.setInteger("exponent_bits", op.integer("exponent_bits"));
  int64_t mantissaBits = op.integer("mantissa_bits");
  op.setInteger("mantissa_bits", mantissaBits);
  if (!op.hasArity(1, 1))
    return failure();
  // The specification cuts off a NaN's mantissa too, which leaves an infinity.
  if (Value x = op.operands[0];
      mantissaBits == 0 && isa<FloatType>(elementOf(x))) {
    Value isNan = op.compare(Comparison::NE, x, x);
    // A constant would need the sizes, so it is made as 1 / 0.
    Value one = op.convert(isNan, elementOf(x));
    Value infinity = op.apply<DivOp>(one, op.apply<SubOp>(one, one));
    op.operands[0] = op.select(isNan, infinity, x);
  }
  return op.become<ReducePrecisionOp>();
}

/// Select and clamp take scalars beside their second operand.
template <typename Op>
static LogicalResult importWithScalars(ForeignOp &op) {
  if (!op.hasArity(3, 1))
    return failure();
  for (Value &operand : op.operands)
    if (rankOf(operand) == 0)
      operand = op.broadcast(operand, op.sizesOf(op.operands[1]));
  return op.become<Op>();
}

/// The one of two sizes that is not 1.
static GraphSize broadcastSizes(ForeignOp &op, GraphSize lhs, GraphSize rhs) {
  if (lhs.isKnown() || rhs == 1 || lhs == rhs)
    return lhs == 1 ? rhs : lhs;
  if (rhs.isKnown())
    return rhs;
  Value repeats = op.compare(Comparison::EQ, lhs.getOpen(), op.toScalar(1));
  return GraphSize(op.select(repeats, rhs.getOpen(), lhs.getOpen()));
}

/// Broadcasts as NumPy does, unless `broadcast_dimensions` places the operand
/// of lower rank.
static bool broadcastOperands(ForeignOp &op) {
  int64_t rank = 0;
  for (Value operand : op.operands)
    rank = std::max(rank, rankOf(operand));
  GraphShape shape(Integers(rank, 1));
  SmallVector<Integers> places;
  for (Value operand : op.operands) {
    bool isPlaced = rankOf(operand) < rank && op.find("broadcast_dimensions");
    places.push_back(isPlaced ? op.list("broadcast_dimensions")
                              : sequence(rank - rankOf(operand), rank));
    for (auto [place, size] : llvm::zip(places.back(), op.sizesOf(operand)))
      if (place >= 0 && place < rank)
        shape[place] = broadcastSizes(op, shape[place], size);
  }
  for (auto [operand, dimensions] : llvm::zip_equal(op.operands, places))
    operand = op.broadcast(operand, shape, dimensions);
  return op.require(!op.operands.empty(), "needs operands");
}

static std::pair<Value, Value> splitComplex(ForeignOp &op, Value z) {
  Type type = typeOf(z).clone(cast<ComplexType>(elementOf(z)).getElementType());
  return {RealOp::create(op.b, op.loc, type, z),
          ImagOp::create(op.b, op.loc, type, z)};
}

static LogicalResult importConjugate(ForeignOp &op) {
  if (!op.hasArity(1, 1))
    return failure();
  if (!isa<ComplexType>(elementOf(op.operands[0])))
    return importIdentity(op);
  auto [real, imag] = splitComplex(op, op.operands[0]);
  op.operands = {real, op.apply<NegOp>(imag)};
  return op.become<ComplexOp>();
}

static LogicalResult importSquare(ForeignOp &op) {
  if (!op.hasArity(1, 1))
    return failure();
  Value z = op.operands[0];
  if (!isa<ComplexType>(elementOf(z)))
    return op.replace(op.apply<MulOp>(z, z));
  // (x - y)(x + y) does not cancel as x^2 - y^2 does. Where it is 0 exactly,
  // one factor may have overflowed.
  auto [x, y] = splitComplex(op, z);
  Value isZero =
      op.compare(Comparison::EQ, op.apply<AbsOp>(x), op.apply<AbsOp>(y));
  Value isFinite = IsFiniteOp::create(op.b, op.loc, isZero.getType(), x);
  Value real = op.apply<MulOp>(op.apply<SubOp>(x, y), op.apply<AddOp>(x, y));
  Value product = op.apply<MulOp>(x, y);
  op.operands = {
      op.select(op.apply<AndOp>(isZero, isFinite), op.splatLike(x, 0), real),
      op.apply<AddOp>(product, product)};
  return op.become<ComplexOp>();
}

/// Tests for the infinity of one sign, or with 0 for either.
static LogicalResult importIsInfinite(ForeignOp &op, int sign) {
  if (!op.hasArity(1, 1) ||
      !op.require(isa<FloatType>(elementOf(op.operands[0])), "needs floats"))
    return failure();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // Most narrow types have no infinity to compare with.
  if (isNarrowType(elementOf(op.operands[0])))
    op.operands[0] = op.convert(op.operands[0], op.b.getF32Type());
  Value x = sign ? op.operands[0] : op.apply<AbsOp>(op.operands[0]);
  return op.replace(op.compare(
      Comparison::EQ, x, op.splatLike(x, sign < 0 ? -infinity : infinity)));
}

void Builtins::addElementwise() {
  auto addSpellings = [&](StringRef dialect, ArrayRef<Spelling> spellings) {
    for (const Spelling &spelling : spellings)
      ops[(dialect + "." + spelling.foreign).str()] = {
          Needs::Ranks,
          [name = ("topt." + spelling.ours).str()](ForeignOp &op) {
            return becomeAccurate(op, name);
          }};
  };
  addSpellings("stablehlo", stablehloOps);
  addSpellings("chlo", chloOps);

  for (StringRef name : broadcastingOps)
    ops[("chlo.broadcast_" + name).str()] =
        takingOpenSizes([name](ForeignOp &op) {
          return broadcastOperands(op) ? op.importAs("mhlo." + name)
                                       : failure();
        });

  for (StringRef name :
       {"stablehlo.constant", "chlo.constant", "sdy.constant", "tf.Const"})
    ops[name] = {Needs::Sizes, importConstant};
  ops["stablehlo.compare"] = {Needs::Ranks, importCompare};
  ops["stablehlo.convert"] = {Needs::Ranks, importConvert};
  ops["stablehlo.reduce_precision"] = {Needs::Ranks, importReducePrecision};
  ops["stablehlo.select"] = takingOpenSizes(importWithScalars<SelectOp>);
  ops["stablehlo.clamp"] = takingOpenSizes(importWithScalars<ClampOp>);
  ops["chlo.constant_like"] = takingOpenSizes(importConstantLike);
  ops["chlo.conj"] = takingOpenSizes(importConjugate);
  ops["chlo.square"] = takingOpenSizes(importSquare);
  for (auto [name, sign] :
       {std::pair("chlo.is_neg_inf", -1), std::pair("chlo.is_inf", 0),
        std::pair("chlo.is_pos_inf", 1)})
    ops[name] = takingOpenSizes(
        [sign = sign](ForeignOp &op) { return importIsInfinite(op, sign); });
}
