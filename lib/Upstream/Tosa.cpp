//===- Tosa.cpp - TOSA, through upstream's conversion ---------------------===//

#include "Upstream/Passes.h"
#include "Upstream/Steps.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::topt;

void topt::registerUpstreamInputDialects(DialectRegistry &registry) {
  registry.insert<cf::ControlFlowDialect, index::IndexDialect,
                  shape::ShapeDialect, tosa::TosaDialect, ub::UBDialect>();
}

void upstream::addTosaDependencies(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, tosa::TosaDialect *) {
    context->loadDialect<index::IndexDialect>();
  });
}

void upstream::addTosaLowering(OpPassManager &pm) {
  pm.addNestedPass<func::FuncOp>(createTosaToSCFPass());
  // Validation would hold a program to a profile and a level, which we lack.
  tosa::addTosaToLinalgPasses(pm, {}, {.preferConv2DKernelLayoutHWCF = true},
                              /*validationOptions=*/std::nullopt);
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createTosaToTensorPass());
  functions.addPass(createTosaToArithPass({.includeApplyRescale = true}));
}

/// The equal in arith of an op of the index dialect, or null.
static Value toArith(ImplicitLocOpBuilder &b, Operation *op) {
  Type type = op->getResult(0).getType();
  if (isa<index::ConstantOp, index::BoolConstantOp>(op))
    return arith::ConstantOp::create(b, op->getAttrOfType<TypedAttr>("value"));
  if (isa<index::SizeOfOp>(op))
    return arith::ConstantIndexOp::create(b, 64);
  if (auto test = dyn_cast<index::CmpOp>(op))
    return arith::CmpIOp::create(
        b, *arith::symbolizeCmpIPredicate(stringifyEnum(test.getPred())),
        test.getLhs(), test.getRhs());
  if (!type.isSignlessIntOrIndex() ||
      !op->getOperand(0).getType().isSignlessIntOrIndex())
    return {};
  // The others differ only in their names.
  StringRef name = op->getName().stripDialect();
  std::string renamed = name == "casts"   ? "index_cast"
                        : name == "castu" ? "index_castui"
                                          : name.str() + "i";
  return b
      .create(b.getLoc(), b.getStringAttr("arith." + renamed),
              op->getOperands(), type)
      ->getResult(0);
}

void upstream::lowerIndexOps(func::FuncOp function) {
  function.walk([](Operation *op) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (isa_and_present<index::IndexDialect>(op->getDialect()))
      if (Value replacement = toArith(b, op))
        IRRewriter(op).replaceOp(op, replacement);
  });
}
