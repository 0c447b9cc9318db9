//===- Elementwise.cpp - What each elementwise op does to one element -----===//

#include "Conversion/Elementwise.h"

#include "Math/Complex.h"
#include "Math/Integer.h"
#include "Math/Real.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {

using namespace scalar;

/// Booleans are ordered as unsigned integers of one bit.
static Signedness getSignedness(Type element) {
  return element.isUnsignedInteger() || element.isInteger(1)
             ? Signedness::Unsigned
             : Signedness::Signed;
}

/// Arithmetic on f16 and bf16 happens in f32.
static Scalar widen(Scalar x) {
  bool isNarrow = x.getType().isF16() || x.getType().isBF16();
  return isNarrow ? resize(x, x.emitter().getF32Type()) : x;
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

static Scalar compare(Comparison direction, Scalar x, Scalar y,
                      Signedness signedness = Signedness::Signed) {
  if (isa<ComplexType>(x.getType())) {
    Complex a = split(x), b = split(y);
    return select(eq(a.re, b.re), compare(direction, a.im, b.im),
                  compare(direction, a.re, b.re));
  }
  using enum arith::CmpIPredicate;
  using enum arith::CmpFPredicate;
  // In the order of the cases of Comparison.
  constexpr std::array predicates{
      std::tuple(eq, eq, OEQ),   std::tuple(ne, ne, UNE),
      std::tuple(slt, ult, OLT), std::tuple(sle, ule, OLE),
      std::tuple(sgt, ugt, OGT), std::tuple(sge, uge, OGE)};
  auto [ofSigned, ofUnsigned, ofFloats] =
      predicates[llvm::to_underlying(direction)];
  Emitter &e = x.emitter();
  if (isa<FloatType>(x.getType())) {
    Scalar lhs = widen(x);
    return e.emit<arith::CmpFOp>(ofFloats, lhs, widen(y));
  }
  bool isSigned = signedness == Signedness::Signed;
  return e.emit<arith::CmpIOp>(isSigned ? ofSigned : ofUnsigned, x, y);
}

/// Picks `x` if it stands in `Direction` to `y`, or holds a NaN.
template <Comparison Direction>
static Scalar complexExtreme(Scalar x, Scalar y) {
  return select(compare(Direction, x, y) | isNan(split(x).re), x, y);
}

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

namespace {
/// What an op does to one kind of element: a function of any of these shapes.
using Rule =
    std::variant<std::monostate, Scalar (*)(Scalar), Scalar (*)(Scalar, Scalar),
                 Scalar (*)(Scalar, Signedness),
                 Scalar (*)(Scalar, Scalar, Signedness), Complex (*)(Complex),
                 Complex (*)(Complex, Complex), Scalar (*)(Complex)>;

// These pick, from the overloads of a name, the one for their kind of element.

struct OnIntegers : Rule {
  OnIntegers() = default;
  OnIntegers(Scalar (*f)(Scalar)) : Rule(f) {}
  OnIntegers(Scalar (*f)(Scalar, Scalar)) : Rule(f) {}
  OnIntegers(Scalar (*f)(Scalar, Signedness)) : Rule(f) {}
  OnIntegers(Scalar (*f)(Scalar, Scalar, Signedness)) : Rule(f) {}
};

struct OnFloats : Rule {
  OnFloats() = default;
  OnFloats(Scalar (*f)(Scalar)) : Rule(f) {}
  OnFloats(Scalar (*f)(Scalar, Scalar)) : Rule(f) {}
};

struct OnComplex : Rule {
  OnComplex() = default;
  OnComplex(Complex (*f)(Complex)) : Rule(f) {}
  OnComplex(Complex (*f)(Complex, Complex)) : Rule(f) {}
  OnComplex(Scalar (*f)(Complex)) : Rule(f) {}
  OnComplex(Scalar (*f)(Scalar, Scalar)) : Rule(f) {}
};

struct Row {
  StringLiteral mnemonic;
  OnIntegers integers;
  OnFloats floats;
  OnComplex complex;
};
} // namespace

template <typename Op>
static Scalar binary(Scalar x, Scalar y) {
  return x.emitter().emit<Op>(x, y);
}

/// Picks the complex one of two overloads.
template <Complex (*Function)(Complex, Complex)>
static constexpr auto onParts = Function;

static bool isBoolean(Scalar x) { return x.getType().isInteger(1); }
static Scalar sum(Scalar x, Scalar y) { return isBoolean(x) ? x | y : x + y; }
static Scalar product(Scalar x, Scalar y) {
  return isBoolean(x) ? x & y : x * y;
}
static Scalar difference(Scalar x, Scalar y) { return x - y; }
static Scalar negation(Scalar x) { return -x; }
static Scalar complement(Scalar x) { return ~x; }
static Scalar itself(Scalar x) { return x; }
static Scalar zero(Scalar x) { return constantLike(x, 0); }
static Scalar realPart(Complex z) { return z.re; }
static Scalar imaginaryPart(Complex z) { return z.im; }
static Scalar fromParts(Scalar re, Scalar im) { return join({re, im}); }

static const Row &getRow(StringRef mnemonic) {
  // Complex differences are taken part by part because upstream folds
  // `complex.add(complex.sub(a, b), b)` to `a`.
  // clang-format off
  static const Row rows[] = {
    // op          integers    floats                     complex
    {"add",        sum,        sum,                       sum},
    {"sub",        difference, difference,                subtract},
    {"mul",        product,    product,                   product},
    {"div",        quotient,   binary<arith::DivFOp>,     divide},
    {"rem",        scalar::remainder, binary<arith::RemFOp>},
    {"pow",        power,      scalar::pow,               onParts<scalar::pow>},
    {"max",        larger,     binary<arith::MaximumFOp>, complexExtreme<Comparison::GE>},
    {"min",        smaller,    binary<arith::MinimumFOp>, complexExtreme<Comparison::LE>},
    {"neg",        negation,   negation,                  negate},
    {"abs",        magnitude,  unary<math::AbsFOp>,       modulus},
    {"sign",       signum,     sign,                      sign},
    {"real",       {},         itself,                    realPart},
    {"imag",       {},         zero,                      imaginaryPart},
    {"complex",    {},         fromParts},

    {"mulhi",                  highProduct},
    {"and",                    binary<arith::AndIOp>},
    {"or",                     binary<arith::OrIOp>},
    {"xor",                    binary<arith::XOrIOp>},
    {"not",                    complement},
    {"shift_left",             shiftLeft},
    {"shift_right_logical",    shiftRightLogical},
    {"shift_right_arithmetic", shiftRightArithmetic},
    {"popcnt",                 unary<math::CtPopOp>},
    {"clz",                    unary<math::CountLeadingZerosOp>},

    {"is_finite",  {}, isFinite},
    {"floor",      {}, unary<math::FloorOp>},
    {"ceil",       {}, unary<math::CeilOp>},
    {"round",      {}, unary<math::RoundOp>},
    {"round_even", {}, unary<math::RoundEvenOp>},

    {"sqrt",       {}, unary<math::SqrtOp>,  scalar::sqrt},
    {"rsqrt",      {}, unary<math::RsqrtOp>, scalar::rsqrt},
    {"cbrt",       {}, unary<math::CbrtOp>,  scalar::cbrt},
    {"exp",        {}, unary<math::ExpOp>,   scalar::exp},
    {"exp2",       {}, unary<math::Exp2Op>,  scalar::exp2},
    {"expm1",      {}, unary<math::ExpM1Op>, scalar::expm1},
    {"log",        {}, unary<math::LogOp>,   scalar::log},
    {"log2",       {}, unary<math::Log2Op>,  scalar::log2},
    {"log1p",      {}, unary<math::Log1pOp>, scalar::log1p},
    {"logistic",   {}, logistic,             logistic},
    {"sin",        {}, unary<math::SinOp>,   scalar::sin},
    {"cos",        {}, unary<math::CosOp>,   scalar::cos},
    {"tan",        {}, unary<math::TanOp>,   scalar::tan},
    {"asin",       {}, unary<math::AsinOp>,  scalar::asin},
    {"acos",       {}, unary<math::AcosOp>,  scalar::acos},
    {"atan",       {}, unary<math::AtanOp>,  scalar::atan},
    {"atan2",      {}, scalar::atan2,        onParts<scalar::atan2>},
    {"sinh",       {}, unary<math::SinhOp>,  scalar::sinh},
    {"cosh",       {}, unary<math::CoshOp>,  scalar::cosh},
    {"tanh",       {}, unary<math::TanhOp>,  scalar::tanh},
    {"asinh",      {}, unary<math::AsinhOp>, scalar::asinh},
    {"acosh",      {}, unary<math::AcoshOp>, scalar::acosh},
    {"atanh",      {}, unary<math::AtanhOp>, scalar::atanh},

    {"erf",        {}, unary<math::ErfOp>},
    {"erfc",       {}, unary<math::ErfcOp>},
    {"erf_inv",    {}, erfInv},
    {"lgamma",     {}, scalar::lgamma},
    {"digamma",    {}, digamma},
    {"polygamma",  {}, polygamma},
    {"zeta",       {}, zeta},
    {"bessel_i1e", {}, besselI1e},
  };
  // clang-format on
  const Row *row = llvm::find_if(rows, [&](const Row &candidate) {
    return candidate.mnemonic == mnemonic;
  });
  assert(row != std::end(rows) && "every elementwise op needs a row");
  return *row;
}

/// Does what the op `mnemonic` does to operands of the topt type `element`.
static Scalar apply(StringRef mnemonic, Type element,
                    ArrayRef<Scalar> operands) {
  const Row &row = getRow(mnemonic);
  const Rule &rule = isa<IntegerType>(element) ? Rule(row.integers)
                     : isa<FloatType>(element) ? Rule(row.floats)
                                               : Rule(row.complex);
  Scalar x = widen(operands[0]);
  Scalar y = operands.size() > 1 ? widen(operands[1]) : Scalar();
  Signedness signedness = getSignedness(element);
  Scalar result = std::visit(
      llvm::makeVisitor(
          [](std::monostate) -> Scalar {
            llvm_unreachable("the verifier refuses this element type");
          },
          [&](Scalar (*f)(Scalar)) { return f(x); },
          [&](Scalar (*f)(Scalar, Scalar)) { return f(x, y); },
          [&](Scalar (*f)(Scalar, Signedness)) { return f(x, signedness); },
          [&](Scalar (*f)(Scalar, Scalar, Signedness)) {
            return f(x, y, signedness);
          },
          [&](Scalar (*f)(Complex)) { return f(split(x)); },
          [&](Complex (*f)(Complex)) { return join(f(split(x))); },
          [&](Complex (*f)(Complex, Complex)) {
            return join(f(split(x), split(y)));
          }),
      rule);
  bool staysFloat = isa<FloatType>(element) && isa<FloatType>(result.getType());
  return staysFloat ? resize(result, element) : result;
}

//===----------------------------------------------------------------------===//
// Changes of type
//===----------------------------------------------------------------------===//

Scalar emitConvert(Scalar value, Type from, Type to) {
  if (from == to)
    return value;
  auto fromComplex = dyn_cast<ComplexType>(from);
  if (auto toComplex = dyn_cast<ComplexType>(to)) {
    Type part = toComplex.getElementType();
    if (!fromComplex)
      return join(
          {emitConvert(value, from, part), value.emitter().constant(part, 0)});
    Complex z = split(value);
    return join({resize(z.re, part), resize(z.im, part)});
  }
  if (fromComplex) {
    Complex z = split(value);
    return to.isInteger(1)
               ? ne(z.re, 0) | ne(z.im, 0)
               : emitConvert(z.re, fromComplex.getElementType(), to);
  }
  if (to.isInteger(1))
    return ne(widen(value), 0);
  if (isa<FloatType>(to))
    return resize(isa<FloatType>(from)
                      ? value
                      : toWideFloat(value, getSignedness(from), to),
                  to);
  int width = static_cast<int>(to.getIntOrFloatBitWidth());
  return isa<FloatType>(from)
             ? toInteger(widen(value), width, getSignedness(to))
             : resize(value, width, getSignedness(from));
}

/// Between types of one width.
static Scalar emitBitcast(Scalar value, Type to) {
  if (isa<ComplexType>(to))
    return value;
  return isa<FloatType>(to) ? fromBits(value, to) : toBits(value);
}

Scalar emitElementwise(Emitter &e, Operation *op, ArrayRef<Scalar> operands) {
  Scalars x = e.wrapAll(toValues(operands));
  Type element = getElementTypeOrSelf(op->getOperand(0));
  Type result = getElementTypeOrSelf(op->getResult(0));
  return llvm::TypeSwitch<Operation *, Scalar>(op)
      .Case([&](ConvertOp) { return emitConvert(x[0], element, result); })
      .Case([&](BitcastOp) { return emitBitcast(x[0], result); })
      .Case([&](SelectOp) { return select(x[0], x[1], x[2]); })
      .Case([&](FmaOp) { return fusedMultiplyAdd(x[0], x[1], x[2]); })
      .Case([&](NextAfterOp) { return nextAfter(x[0], x[1]); })
      .Case([&](ClampOp) {
        Scalar raised = apply("max", element, {x[1], x[0]});
        return apply("min", element, {raised, x[2]});
      })
      .Case([&](CompareOp op) {
        if (op.getTotalOrder() && isa<FloatType>(element))
          llvm::transform(x, x.begin(), totalOrderKey);
        return compare(op.getDirection(), x[0], x[1], getSignedness(element));
      })
      .Case([&](ReducePrecisionOp op) {
        return reducePrecision(x[0], op.getExponentBits(),
                               op.getMantissaBits());
      })
      .Default([&](Operation *op) {
        return apply(op->getName().stripDialect(), element, x);
      });
}

} // namespace mlir::topt
