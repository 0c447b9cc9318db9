//===- Assertions.cpp - cf.assert fails the call --------------------------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Upstream/Steps.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::topt;

/// `holds` is a tensor of one boolean. The parameters are those of
/// Runtime/Library/Checks.h.
static void callAssert(ImplicitLocOpBuilder &b, Value holds, StringRef text) {
  std::string message = text.str();
  if (auto place = b.getLoc()->findInstanceOf<FileLineColLoc>())
    message = llvm::formatv("{0}:{1}:{2}: {3}", place.getFilename().getValue(),
                            place.getLine(), place.getColumn(), text);
  Integers parameters{0};
  llvm::append_range(parameters, message);
  parameters.push_back(0);
  Value wide = ConvertOp::create(b, holds, b.getI64Type());
  CustomCallOp::create(b, TypeRange(), "topt_assert", ValueRange(wide),
                       parameters, /*has_side_effect=*/true);
}

/// Whether `condition` holds at every point of `nest`. A kernel cannot fail, so
/// this is a reduction of its own.
static Value checkEverywhere(ImplicitLocOpBuilder &b, linalg::LinalgOp nest,
                             Value condition) {
  auto type = RankedTensorType::get({}, b.getI1Type());
  Value start =
      arith::ConstantOp::create(b, DenseElementsAttr::get(type, true));
  SmallVector<AffineMap> maps = nest.getIndexingMapsArray();
  maps.push_back(AffineMap::get(nest.getNumLoops(), 0, b.getContext()));
  SmallVector loops(nest.getNumLoops(), utils::IteratorType::reduction);
  auto body = [&](OpBuilder &inner, Location loc, ValueRange elements) {
    IRMapping mapping;
    mapping.map(nest.getBlock()->getArguments(), elements);
    for (Operation &op : nest.getBlock()->without_terminator())
      if (!isa<cf::AssertOp>(op))
        inner.clone(op, mapping);
    Value all = arith::AndIOp::create(inner, loc, elements.back(),
                                      mapping.lookupOrDefault(condition));
    linalg::YieldOp::create(inner, loc, all);
  };
  return linalg::GenericOp::create(b, type, nest->getOperands(), start, maps,
                                   loops, body)
      .getResult(0);
}

/// Whether no point of `nest` sees what another has yielded.
static bool hasIndependentPoints(linalg::LinalgOp nest) {
  return nest.hasPureTensorSemantics() &&
         llvm::all_of(nest.getDpsInitsMutable(), [&](OpOperand &init) {
           return nest.getMatchingIndexingMap(&init).isPermutation() ||
                  !nest.payloadUsesValueFromOperand(&init);
         });
}

/// Whether `condition` is arithmetic on constants and on some `tensor.dim`.
static bool isOnSizes(Value condition) {
  SetVector<Value> parts;
  parts.insert(condition);
  bool hasSize = false;
  for (size_t i = 0; i < parts.size(); ++i) {
    Operation *op = parts[i].getDefiningOp();
    if (isa_and_present<tensor::DimOp>(op))
      hasSize = true;
    else if (op && parts[i].getType().isIntOrIndex() &&
             isa<arith::ArithDialect, affine::AffineDialect>(op->getDialect()))
      parts.insert_range(op->getOperands());
    else
      return false;
  }
  return hasSize;
}

void upstream::lowerAssertions(func::FuncOp function) {
  SmallVector<cf::AssertOp> assertions;
  function.walk([&](cf::AssertOp op) { assertions.push_back(op); });
  for (cf::AssertOp op : assertions) {
    if (matchPattern(op.getArg(), m_One())) {
      op.erase();
      continue;
    }
    Operation *outermost = op;
    for (Operation *up = op; up != function; up = up->getParentOp())
      if (isa<linalg::LinalgOp, tensor::GenerateOp, tensor::PadOp>(up))
        outermost = up;
    ImplicitLocOpBuilder b(op.getLoc(), outermost);
    // Checked before the call, it also tells which sizes are the same.
    if (op->getParentOp() == function && isOnSizes(op.getArg())) {
      kernel::RequireOp::create(b, op.getArg(), op.getMsg(), ValueRange());
      op.erase();
      continue;
    }
    auto nest = dyn_cast<linalg::LinalgOp>(op->getParentOp());
    Value holds;
    if (outermost == op)
      holds = tensor::FromElementsOp::create(
          b, RankedTensorType::get({}, b.getI1Type()), op.getArg());
    else if (outermost == nest && hasIndependentPoints(nest))
      holds = checkEverywhere(b, nest, op.getArg());
    else
      continue;
    callAssert(b, holds, op.getMsg());
    op.erase();
  }
}
