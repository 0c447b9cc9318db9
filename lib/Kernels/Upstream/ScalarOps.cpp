//===- ScalarOps.cpp - Upstream's arithmetic as the targets expect it -----===//

#include "Dialect/Kernel/IndexExpr.h"
#include "Dialect/Marks.h"
#include "Kernels/Upstream/Upstream.h"
#include "Math/Complex.h"
#include "Math/Integer.h"
#include "Math/Real.h"
#include "Support/Emitter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::topt;

/// Reordering a sum may break the promise that it never overflows, and the
/// numerical contract allows nothing that a fast-math flag does.
static void dropFlags(Operation *op) {
  MLIRContext *context = op->getContext();
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
      flagged && flagged.getFastMathFlagsAttr())
    op->setAttr(
        flagged.getFastMathAttrName(),
        arith::FastMathFlagsAttr::get(context, arith::FastMathFlags::none));
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    context, arith::IntegerOverflowFlags::none));
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    op->removeAttr("isExact");
}

static constexpr int64_t kManySteps = 1 << 20;

static unsigned countBitsOf(Type integer) {
  return integer.isIndex() ? 64 : integer.getIntOrFloatBitWidth();
}

/// Changes the operands for which upstream leaves `op` undefined. It would trap
/// or give poison, which passes through the clamp of an index.
static void avoidUndefined(Operation *op) {
  Emitter e(op->getLoc(), op);
  Scalars x = e.wrapAll(op->getOperands());
  auto like = [&](Scalar value, const APInt &bits) {
    return e.emit<arith::ConstantOp>(e.getIntegerAttr(value.getType(), bits));
  };
  APInt known;
  bool isKnown =
      !x.empty() && matchPattern(Value(x.back()), m_ConstantInt(&known));
  bool isSignedDivision = isa<arith::CeilDivSIOp, arith::DivSIOp,
                              arith::FloorDivSIOp, arith::RemSIOp>(op);
  if (isSignedDivision ||
      isa<arith::CeilDivUIOp, arith::DivUIOp, arith::RemUIOp>(op)) {
    if (isKnown && !known.isZero() && !known.isAllOnes())
      return;
    unsigned bits = countBitsOf(x[1].getType());
    Scalar traps = eq(x[1], 0);
    if (isSignedDivision) {
      Scalar overflows = eq(x[0], like(x[0], APInt::getSignedMinValue(bits)));
      traps =
          traps | (overflows & eq(x[1], like(x[1], APInt::getAllOnes(bits))));
    }
    op->setOperand(1, select(traps, like(x[1], APInt(bits, 1)), x[1]));
  } else if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op)) {
    unsigned bits = countBitsOf(x[1].getType());
    op->setOperand(
        1, e.emit<arith::MinUIOp>(x[1], like(x[1], APInt(bits, bits - 1))));
  } else if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    bool isSigned = isa<arith::FPToSIOp>(op);
    int bits = int(countBitsOf(op->getResult(0).getType()));
    double end = std::ldexp(1, bits - isSigned);
    op->setOperand(0,
                   select(x[0] < end, maximum(x[0], isSigned ? -end : 0), 0));
  } else if (auto loop = dyn_cast<scf::ForOp>(op);
             loop && getConstantIntValue(loop.getStep()).value_or(INT64_MAX) >
                         kManySteps) {
    // A step far past the end would wrap around, to before the beginning.
    Scalar step = e.wrap(loop.getStep());
    if (!loop.getUnsignedCmp())
      step = maximum(step, 1);
    step = e.emit<arith::MinUIOp>(step, x[1] - x[0]);
    loop.setStep(select(eq(step, 0), 1, step));
  }
}

/// Lets a caller stop each loop but the short ones inside kernels.
static void markInterruptible(Operation *op) {
  auto counted = dyn_cast<scf::ForOp>(op);
  std::optional<APInt> trips =
      counted ? counted.getStaticTripCount() : std::nullopt;
  bool isShort = trips && trips->ule(kManySteps) &&
                 op->getParentOfType<linalg::LinalgOp>();
  if (isa<scf::ForOp, scf::WhileOp>(op) && !isShort)
    marks::interruptible.set(op);
}

/// Leaves in the affine dialect only the maps that never divide by a variable.
static LogicalResult expandAffine(Operation *op) {
  if (!isa<affine::AffineApplyOp, affine::AffineMaxOp, affine::AffineMinOp>(op))
    return success();
  AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
  SmallVector<Interval> zeros(op->getNumOperands(), {0, 0});
  if (isa<affine::AffineApplyOp>(op) &&
      getRange(map.getResult(0), map.getNumDims(), zeros))
    return success();
  Emitter e(op->getLoc(), op);
  auto results =
      affine::expandAffineMap(e, op->getLoc(), map, op->getOperands());
  if (!results)
    return failure();
  Scalar extreme = e.wrap(results->front());
  for (Scalar next : e.wrapAll(ArrayRef(*results).drop_front()))
    extreme = isa<affine::AffineMinOp>(op) ? minimum(extreme, next)
                                           : maximum(extreme, next);
  IRRewriter(op).replaceOp(op, extreme);
  return success();
}

/// Between a complex value and a real one of twice the width of its parts,
/// whose lower half is the real part.
static Scalar emitComplexBitcast(Scalar x, Type type) {
  Emitter &e = x.emitter();
  auto as = [&](Scalar value, Type to) {
    return e.emit<arith::BitcastOp>(to, value);
  };
  auto parts = dyn_cast<ComplexType>(x.getType());
  if (x.getType() == type)
    return x;
  bool joins = bool(parts);
  if (!joins && !(parts = dyn_cast<ComplexType>(type)))
    return as(x, type);
  unsigned bits = parts.getElementType().getIntOrFloatBitWidth();
  Type half = e.getIntegerType(bits), whole = e.getIntegerType(2 * bits);
  if (joins) {
    scalar::Complex z = scalar::split(x);
    Scalar low = e.emit<arith::ExtUIOp>(whole, as(z.re, half));
    Scalar high = e.emit<arith::ExtUIOp>(whole, as(z.im, half));
    return as(low | (high << bits), type);
  }
  auto take = [&](Scalar value) {
    return as(e.emit<arith::TruncIOp>(half, value), parts.getElementType());
  };
  Scalar all = as(x, whole), re = take(all);
  return scalar::join({re, take(all >> bits)});
}

/// Null for an op that the targets lower.
static Scalar expandComplex(Emitter &e, Operation *op, const Scalars &x) {
  using namespace scalar;
  auto z = [&](size_t i) { return split(x[i]); };
  return TypeSwitch<Operation *, Scalar>(op)
      .Case([&](complex::CosOp) { return join(scalar::cos(z(0))); })
      .Case([&](complex::ExpOp) { return join(scalar::exp(z(0))); })
      .Case([&](complex::Expm1Op) { return join(scalar::expm1(z(0))); })
      .Case([&](complex::LogOp) { return join(scalar::log(z(0))); })
      .Case([&](complex::Log1pOp) { return join(scalar::log1p(z(0))); })
      .Case([&](complex::RsqrtOp) { return join(scalar::rsqrt(z(0))); })
      .Case([&](complex::SignOp) { return join(scalar::sign(z(0))); })
      .Case([&](complex::SinOp) { return join(scalar::sin(z(0))); })
      .Case([&](complex::TanOp) { return join(scalar::tan(z(0))); })
      .Case([&](complex::TanhOp) { return join(scalar::tanh(z(0))); })
      .Case([&](complex::Atan2Op) {
        Complex y = z(0);
        return join(scalar::atan2(y, z(1)));
      })
      .Case([&](complex::PowOp) {
        Complex base = z(0);
        return join(scalar::pow(base, z(1)));
      })
      .Case([&](complex::PowiOp) {
        Complex base = z(0);
        Scalar exponent = e.emit<arith::SIToFPOp>(base.re.getType(), x[1]);
        return join(scalar::pow(base, {exponent, constantLike(exponent, 0)}));
      })
      .Case([&](complex::BitcastOp bits) {
        return emitComplexBitcast(x[0], bits.getType());
      })
      .Case([&](complex::AngleOp) {
        Complex parts = z(0);
        return scalar::atan2(parts.im, parts.re);
      })
      .Default(Scalar());
}

static Scalar emitPower(Scalar base, Scalar exponent) {
  Emitter &e = base.emitter();
  Scalar x = scalar::resize(base, e.getF64Type());
  Scalar size = e.emit<math::PowFOp>(
      abs(x), e.emit<arith::SIToFPOp>(x.getType(), exponent));
  // As a float, a large exponent is always even.
  Scalar power =
      select(ne(exponent & 1, 0), e.emit<math::CopySignOp>(size, x), size);
  return scalar::resize(power, base.getType());
}

/// What replaces an op that no target lowers, or nothing for any other.
static Scalars expand(Emitter &e, Operation *op) {
  Scalars x = e.wrapAll(op->getOperands());
  return TypeSwitch<Operation *, Scalars>(op)
      .Case([&](math::ClampFOp) {
        return Scalars{maximum(minimum(x[0], x[2]), x[1])};
      })
      .Case([&](math::FPowIOp) { return Scalars{emitPower(x[0], x[1])}; })
      .Case([&](math::IsInfOp) {
        return Scalars{eq(abs(x[0]), scalar::infinity)};
      })
      .Case([&](math::IsNormalOp) {
        APFloat least = APFloat::getSmallestNormalized(
            cast<FloatType>(x[0].getType()).getFloatSemantics());
        Scalar size = abs(x[0]);
        Scalar isFinite = size < scalar::infinity;
        return Scalars{isFinite & (size >= least.convertToDouble())};
      })
      .Case([&](math::SincosOp) {
        return Scalars{e.emit<math::SinOp>(x[0]), e.emit<math::CosOp>(x[0])};
      })
      .Case([&](math::IPowIOp) {
        return Scalars{scalar::power(x[0], x[1], scalar::Signedness::Signed)};
      })
      .Default([&](Operation *) {
        Scalar result = expandComplex(e, op, x);
        return result ? Scalars{result} : Scalars();
      });
}

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

/// Targets only move and convert 16-bit floats. In a wider type, one operation
/// rounds to the same result.
static void widenHalves(Operation *op) {
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()) ||
      isa<arith::BitcastOp, arith::ExtFOp, arith::SelectOp>(op) ||
      llvm::none_of(op->getOperandTypes(), isHalf))
    return;
  Emitter e(op->getLoc(), op);
  Type wide = isa<math::FmaOp>(op) ? Type(e.getF64Type()) : e.getF32Type();
  for (OpOperand &use : op->getOpOperands())
    use.set(arith::ExtFOp::create(e, wide, use.get()));
  Value result = op->getResult(0);
  if (Type half = result.getType(); isHalf(half)) {
    e.setInsertionPointAfter(op);
    result.setType(wide);
    auto rounded = arith::TruncFOp::create(e, half, result);
    result.replaceAllUsesExcept(rounded, rounded);
  }
}

LogicalResult upstream::normalizeScalarOps(Operation *function) {
  for (Operation *op : findOps(function))
    if (failed(expandAffine(op)))
      return failure();
  for (Operation *op : findOps(function)) {
    if (auto cut = dyn_cast<arith::TruncFOp>(op);
        cut && cut.getRoundingmode()) {
      if (cut.getRoundingmode() != arith::RoundingMode::to_nearest_even)
        return op->emitOpError("can round only to_nearest_even");
      cut.removeRoundingmodeAttr();
    }
    dropFlags(op);
    markInterruptible(op);
    Emitter e(op->getLoc(), op);
    if (Scalars results = expand(e, op); !results.empty()) {
      op->replaceAllUsesWith(toValues(results));
      op->erase();
    }
  }
  for (Operation *op : findOps(function)) {
    widenHalves(op);
    avoidUndefined(op);
  }
  return success();
}
