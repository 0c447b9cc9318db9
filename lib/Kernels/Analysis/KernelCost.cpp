//===- KernelCost.cpp - The arithmetic and traffic of one run of a kernel -===//

#include "Kernels/Analysis/KernelCost.h"

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Buffers/Storage.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::topt;

static int getFlops(Operation *op) {
  if (op->getNumResults() != 1 ||
      !isa<FloatType, ComplexType>(op->getResult(0).getType()) ||
      isa<complex::CreateOp, complex::ConstantOp, complex::ReOp, complex::ImOp>(
          op))
    return 0;
  if (isa<complex::MulOp, complex::DivOp>(op))
    return 6;
  if (isa<math::FmaOp>(op) || isa<complex::ComplexDialect>(op->getDialect()))
    return 2;
  return isa<math::MathDialect>(op->getDialect()) ||
         isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::RemFOp, arith::MaximumFOp, arith::MinimumFOp>(op);
}

std::optional<double> topt::countFlops(KernelOp kernel) {
  double total = 0;
  for (Operation *stage : kernel.getStages()) {
    StageInfo info(stage);
    double density = info.getDensity();
    WalkResult walked = stage->walk([&](Operation *op) {
      double flops = getFlops(op);
      if (flops == 0)
        return WalkResult::advance();
      for (Operation *outer = op->getParentOp(); outer != stage;
           outer = outer->getParentOp()) {
        if (auto loop = dyn_cast<LoopLikeOpInterface>(outer);
            loop && !loop.getStaticTripCount())
          return WalkResult::interrupt();
        flops *= estimateTripCount(outer);
      }
      total +=
          flops * density * info.countPoints(info.getLoopsOf(op->getResult(0)));
      return WalkResult::advance();
    });
    if (walked.wasInterrupted())
      return std::nullopt;
  }
  return total;
}

double topt::countBytesMoved(KernelOp kernel) {
  llvm::MapVector<Value, double> touched;
  for (Operation *stage : kernel.getStages()) {
    StageInfo info(stage);
    // A procedure's results are arguments of its body.
    for (const Access &access : info.getAccesses())
      if (isa<BlockArgument>(access.source))
        touched[access.source] +=
            info.countPoints() * info.getDensity() * access.repeats;
  }
  for (Value result : kernel.getReturned())
    if (result.getDefiningOp<kernel::StageOp>())
      touched[result] = std::numeric_limits<double>::infinity();

  double bytes = 0;
  for (auto [value, count] : touched)
    if (int64_t size = cast<ShapedType>(value.getType()).getNumElements())
      bytes += double(getByteSize(value.getType())) *
               std::min(count / double(size), 1.0);
  return bytes;
}
