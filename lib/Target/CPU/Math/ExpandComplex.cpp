//===- ExpandComplex.cpp - Complex values become pairs of reals -----------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Math/Complex.h"
#include "Target/CPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Transforms/DialectConversion.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUEXPANDCOMPLEX
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using scalar::Complex;

/// The reals that stand for the result of `op`, from those that stand for each
/// of its operands. Empty if `op` is not known.
static Scalars expand(Emitter &e, Operation *op,
                      ArrayRef<ValueRange> operands) {
  auto real = [&](unsigned i) { return e.wrap(operands[i].front()); };
  auto z = [&](unsigned i) {
    return Complex{real(i), e.wrap(operands[i].back())};
  };
  auto parts = [](Complex value) { return Scalars{value.re, value.im}; };
  return llvm::TypeSwitch<Operation *, Scalars>(op)
      .Case([&](complex::ConstantOp constant) {
        return llvm::map_to_vector<4>(constant.getValue(), [&](Attribute part) {
          return e.wrap(arith::ConstantOp::create(e, cast<TypedAttr>(part)));
        });
      })
      .Case([&](complex::CreateOp) { return parts({real(0), real(1)}); })
      .Case([&](complex::ReOp) { return Scalars{z(0).re}; })
      .Case([&](complex::ImOp) { return Scalars{z(0).im}; })
      .Case([&](complex::AddOp) { return parts(add(z(0), z(1))); })
      .Case([&](complex::SubOp) { return parts(subtract(z(0), z(1))); })
      .Case([&](complex::MulOp) { return parts(multiply(z(0), z(1))); })
      .Case([&](complex::DivOp) { return parts(divide(z(0), z(1))); })
      .Case([&](complex::NegOp) { return parts(negate(z(0))); })
      .Case([&](complex::ConjOp) { return parts(conjugate(z(0))); })
      .Case([&](complex::SqrtOp) { return parts(scalar::sqrt(z(0))); })
      .Case([&](complex::AbsOp) { return Scalars{modulus(z(0))}; })
      .Case([&](complex::EqualOp) {
        return Scalars{eq(z(0).re, z(1).re) & eq(z(0).im, z(1).im)};
      })
      .Case([&](complex::NotEqualOp) {
        return Scalars{ne(z(0).re, z(1).re) | ne(z(0).im, z(1).im)};
      })
      .Case([&](arith::SelectOp) { return parts(choose(real(0), z(1), z(2))); })
      .Default(Scalars());
}

static SmallVector<Value> flatten(ArrayRef<ValueRange> groups) {
  SmallVector<Value> values;
  for (ValueRange group : groups)
    llvm::append_range(values, group);
  return values;
}

namespace {

struct ExpandScalarOp : ConversionPattern {
  ExpandScalarOp(const TypeConverter &converter, MLIRContext *context)
      : ConversionPattern(converter, MatchAnyOpTypeTag(), 0, context) {}

  using ConversionPattern::matchAndRewrite;
  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (isa<kernel::YieldOp>(op)) {
      rewriter.replaceOpWithNewOp<kernel::YieldOp>(op, flatten(operands));
      return success();
    }
    Emitter e(op->getLoc(), rewriter);
    Scalars parts = expand(e, op, operands);
    if (parts.empty())
      return failure();
    rewriter.replaceOpWithMultiple(op, {toValues(parts)});
    return success();
  }
};

/// A sum of complex values over lanes becomes a sum of each part.
struct ExpandLanes : OpConversionPattern<kernel::LanesOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(kernel::LanesOp op, OneToNOpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<Attribute> kinds;
    for (auto [i, parts] : llvm::enumerate(adaptor.getInits())) {
      if (parts.size() > 1 && op.getKind(i) != arith::AtomicRMWKind::addf)
        return failure();
      kinds.append(parts.size(), op.getKinds()[i]);
    }
    SmallVector<Value> operands = flatten(adaptor.getOperands());
    OperationState state(op.getLoc(), op->getName(), operands,
                         ValueRange(flatten(adaptor.getInits())).getTypes(),
                         op->getAttrs());
    state.attributes.set(op.getKindsAttrName(), rewriter.getArrayAttr(kinds));
    state.addRegion();
    Operation *expanded = rewriter.create(state);
    Region &body = expanded->getRegion(0);
    rewriter.inlineRegionBefore(op.getRegion(), body, body.end());

    SmallVector<ValueRange> results;
    ValueRange rest = expanded->getResults();
    for (ValueRange parts : adaptor.getInits()) {
      results.push_back(rest.take_front(parts.size()));
      rest = rest.drop_front(parts.size());
    }
    rewriter.replaceOpWithMultiple(op, results);
    return success();
  }
};

} // namespace

static bool touchesComplex(Operation *op) {
  auto anyIsComplex = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<ComplexType>);
  };
  if (auto function = dyn_cast<func::FuncOp>(op))
    return anyIsComplex(function.getArgumentTypes()) ||
           anyIsComplex(function.getResultTypes());
  return anyIsComplex(op->getOperandTypes()) ||
         anyIsComplex(op->getResultTypes());
}

static LogicalResult expandFunctions(ArrayRef<Operation *> functions) {
  MLIRContext *context = functions.front()->getContext();
  TypeConverter converter;
  converter.addConversion([](Type type) { return type; });
  converter.addConversion([](ComplexType type, SmallVectorImpl<Type> &parts) {
    parts.append(2, type.getElementType());
    return success();
  });

  RewritePatternSet patterns(context);
  patterns.add<ExpandScalarOp, ExpandLanes>(converter, context);
  scf::populateSCFStructuralTypeConversions(converter, patterns);
  populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns,
                                                                 converter);
  populateCallOpTypeConversionPattern(patterns, converter);
  populateReturnOpTypeConversionPattern(patterns, converter);

  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal(
      [](Operation *op) { return !touchesComplex(op); });
  // Upstream's folds of complex ops ignore rounding and infinities.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyFullConversion(functions, target, std::move(patterns), config);
}

namespace {

struct ExpandComplex : topt::impl::CpuExpandComplexBase<ExpandComplex> {
  void runOnOperation() final {
    auto stopAtComplex = [](Operation *op) {
      return touchesComplex(op) ? WalkResult::interrupt()
                                : WalkResult::advance();
    };
    SmallVector<Operation *> functions;
    for (Operation &function : getOperation())
      if (function.walk(stopAtComplex).wasInterrupted())
        functions.push_back(&function);
    if (functions.empty())
      return markAllAnalysesPreserved();
    if (failed(expandFunctions(functions)))
      signalPassFailure();
  }
};

} // namespace
