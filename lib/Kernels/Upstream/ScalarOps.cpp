//===- ScalarOps.cpp - Upstream's arithmetic as the targets expect it -----===//

#include "Kernels/Upstream/Upstream.h"
#include "Math/Real.h"
#include "Support/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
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
      .Default(Scalars());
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
  for (Operation *op : findOps(function)) {
    if (auto cut = dyn_cast<arith::TruncFOp>(op);
        cut && cut.getRoundingmode()) {
      if (cut.getRoundingmode() != arith::RoundingMode::to_nearest_even)
        return op->emitOpError("can round only to_nearest_even");
      cut.removeRoundingmodeAttr();
    }
    dropFlags(op);
    Emitter e(op->getLoc(), op);
    if (Scalars results = expand(e, op); !results.empty()) {
      op->replaceAllUsesWith(toValues(results));
      op->erase();
    }
  }
  llvm::for_each(findOps(function), widenHalves);
  return success();
}
