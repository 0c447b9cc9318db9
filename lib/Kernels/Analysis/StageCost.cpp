//===- StageCost.cpp - What ops, stages and whole kernels cost ------------===//

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Buffers/Storage.h"
#include "Support/Types.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::topt;

double topt::estimateTripCount(Operation *op) {
  constexpr double kGuess = 64;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    std::optional<APInt> count = loop.getStaticTripCount();
    if (count)
      return count->roundToDouble();
    std::optional<Size> begin = getSize(loop.getLowerBound());
    std::optional<Size> end = getSize(loop.getUpperBound());
    return begin && end && isOneInteger(loop.getStep())
               ? double((*end - *begin).getUsual())
               : kGuess;
  }
  return isa<scf::WhileOp>(op) ? kGuess : 1;
}

double topt::estimateCost(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      op->hasTrait<OpTrait::IsTerminator>() ||
      isa<kernel::SizeOp, arith::BitcastOp, complex::CreateOp, complex::ReOp,
          complex::ImOp>(op))
    return 0;
  if (isa<arith::DivFOp, math::SqrtOp, math::RsqrtOp, complex::MulOp,
          kernel::DotOp>(op))
    return 6;
  if (isa<math::AbsFOp, math::AbsIOp, math::CopySignOp, math::FloorOp,
          math::CeilOp, math::RoundEvenOp, math::FmaOp, complex::AddOp,
          complex::SubOp, complex::NegOp>(op))
    return 1;
  if (isa<math::MathDialect, complex::ComplexDialect>(op->getDialect()) ||
      isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
          arith::RemFOp>(op))
    return 24;
  return 1;
}

double StageInfo::getDensity() const {
  double density = 1;
  if (bounds.empty() || countPoints() == 0)
    return density;
  for (size_t second : llvm::seq(loops.size())) {
    for (size_t first : llvm::seq(second)) {
      auto rows = static_cast<double>(loops[first]);
      auto columns = static_cast<double>(loops[second]);
      // A triangle, less the corners that stick out of the rectangle.
      auto countUpTo = [&](int64_t difference) {
        auto triangle = [](double n) { return n > 0 ? n * (n + 1) / 2 : 0; };
        double side = static_cast<double>(difference) + columns;
        return triangle(side) - triangle(side - rows) -
               triangle(side - columns);
      };
      Interval band = getBand(first, second);
      density *= std::max(countUpTo(band.high) - countUpTo(band.low - 1), 1.0) /
                 (rows * columns);
    }
  }
  // A bound that is known only at run time is taken to halve the work.
  for (const Bound &bound : bounds)
    density /= bound.offset ? 1 : 2;
  return density;
}

LoopSet StageInfo::getScatteringLoops() const {
  constexpr double kLeastStores = 8, kMostCostPerAccess = 4;
  LoopSet set = 0;
  double count = 0;
  for (const Access &access : accesses) {
    count += access.repeats;
    if (isa<memref::StoreOp>(access.op) && access.repeats >= kLeastStores)
      set |= access.irregular;
  }
  return arithmeticCost <= kMostCostPerAccess * count ? set : 0;
}

/// Whether it has too few rows to repay transposing its other operand.
bool StageInfo::runsBetterAlongTerms(const Product &found) const {
  constexpr double kLeastRowsToTranspose = 9;
  constexpr int64_t kLongTerms = 64, kLeastGroup = 32;
  auto isAlong = [](const Access &access) {
    return access.strides.back() == 1;
  };
  // Weights may have a scale for each group of terms.
  auto isAlongOrScale = [&](const Access &access) {
    return isAlong(access) ||
           !(getLoopsOf(access.op->getResult(0)) & loopBit(loops.size() - 1));
  };
  if (countPoints(found.rows) >= kLeastRowsToTranspose)
    return false;
  if (loops.back() >= kLongTerms && llvm::all_of(accesses, isAlong))
    return true;
  return loops.back() >= kLeastGroup && getReduced().size() == 2 &&
         accesses.size() > 2 && llvm::count_if(accesses, isAlong) >= 2 &&
         llvm::all_of(accesses, isAlongOrScale);
}

static int getFlops(Operation *op) {
  // Its addition to the total counts by itself.
  if (auto dot = dyn_cast<kernel::DotOp>(op))
    return dot.getType().isF32() ? 3 : 0;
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

/// How many elements come with each that `access` reads, itself included.
static double countFetched(const StageInfo &stage, const Access &access,
                           int64_t granule) {
  int64_t gap = granule / getElementBytes(getElementTypeOrSelf(access.source));
  for (auto [length, stride] : llvm::zip(stage.getLoops(), access.strides))
    if (length > 1 && stride != 0)
      gap = std::min(gap, std::abs(stride));
  return double(std::max<int64_t>(gap, 1));
}

double topt::countBytesMoved(KernelOp kernel, int64_t granule) {
  llvm::MapVector<Value, double> touched;
  for (const StageInfo &info : analyzeStages(kernel)) {
    // A procedure's results are arguments of its body.
    for (const Access &access : info.getAccesses())
      if (isa<BlockArgument>(access.source))
        touched[access.source] += info.countPoints() * info.getDensity() *
                                  access.repeats *
                                  countFetched(info, access, granule);
  }
  for (Value result : kernel.getReturned())
    if (result.getDefiningOp<kernel::StageOp>())
      touched[result] = std::numeric_limits<double>::infinity();

  double bytes = 0;
  for (auto [value, count] : touched)
    if (int64_t size = countElements(value.getType()).getUsual())
      bytes += double(countBytes(value.getType()).getUsual()) *
               std::min(count / double(size), 1.0);
  return bytes;
}
