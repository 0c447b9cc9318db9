//===- Trips.cpp - Loops that know how often they run ---------------------===//
//
// LLVM takes every loop to run 32 times. Its register allocator would then
// spill a product's sums for the sake of a deep nest of short packing loops.
//
// It would also take a tenth of its time to move each loop's test to the end,
// and to compile a second test before loops that are never empty.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Marks.h"
#include "Target/CPU/Passes.h"
#include "Target/CPU/Vectorize/Indices.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUCOUNTTRIPS
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using vectorize::LinearForm;
using vectorize::Ranges;

/// Whether `size` is what a loop around it has yet to count.
static bool isRestOfLoop(Value size, Ranges &ranges) {
  LinearForm form = LinearForm::of(size);
  return llvm::any_of(form.terms.keys(), [&](Value term) {
    scf::ForOp loop = vectorize::getLoopCountedBy(term);
    if (!loop || loop.getUnsignedCmp() ||
        !ranges.isNonNegative(loop.getLowerBound()))
      return false;
    LinearForm rest = LinearForm::of(loop.getUpperBound());
    rest.add(term, -1);
    return form.getOffsetFrom(rest) == 0;
  });
}

static bool isPositive(Value size, Ranges &ranges) {
  if (ranges.get(size).smin().isStrictlyPositive())
    return true;
  if (auto least = size.getDefiningOp<arith::MinSIOp>())
    return isPositive(least.getLhs(), ranges) &&
           isPositive(least.getRhs(), ranges);
  return isRestOfLoop(size, ranges);
}

static void countTrips(scf::ForOp loop, int64_t step, Ranges &ranges) {
  ConstantIntRanges begin = ranges.get(loop.getLowerBound());
  ConstantIntRanges end = ranges.get(loop.getUpperBound());
  bool isEntered = begin.smax().slt(end.smin()) ||
                   (begin.smax().isNonPositive() &&
                    isPositive(loop.getUpperBound(), ranges));
  int64_t most = -1;
  if (begin.smin().isSignedIntN(32) && end.smax().isSignedIntN(32))
    most = llvm::divideCeilSigned(
        std::max<int64_t>(
            end.smax().getSExtValue() - begin.smin().getSExtValue(), 0),
        step);
  marks::trips.set(
      loop, DenseI64ArrayAttr::get(loop.getContext(), {isEntered, most}));
}

namespace {

struct CountTrips : topt::impl::CpuCountTripsBase<CountTrips> {
  void runOnOperation() final {
    Ranges ranges;
    getOperation().walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
      // The program's own loops become `scf.while`, so that they can stop.
      std::optional<int64_t> step = getConstantIntValue(loop.getStep());
      if (step > 0 && loop.getInductionVar().getType().isIndex() &&
          !loop.getUnsignedCmp() && !marks::interruptible.get(loop))
        countTrips(loop, *step, ranges);
    });
  }
};

/// `if (begin < end) do body while ((index += step) < end)`
struct LowerCountedLoop : OpRewritePattern<scf::ForOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(scf::ForOp loop,
                                PatternRewriter &rewriter) const override {
    // Higher counts, multiplied through a nest, would saturate the frequencies.
    constexpr int64_t kMostTrips = 1024;
    auto trips = marks::trips.get(loop);
    if (!trips)
      return failure();
    bool isEntered = trips[0] > 0;
    int64_t most = std::min(trips[1], kMostTrips);

    Location loc = loop.getLoc();
    Block *before = loop->getBlock(), *body = loop.getBody();
    Block *after = rewriter.splitBlock(before, loop->getIterator());
    rewriter.inlineRegionBefore(loop.getRegion(), after);
    for (Type type : loop.getResultTypes())
      after->addArgument(type, loc);

    auto enter = [&](Value index, ValueRange carries, bool isSure,
                     ArrayRef<int32_t> weights) {
      SmallVector<Value> arguments{index};
      llvm::append_range(arguments, carries);
      if (isSure)
        return (void)cf::BranchOp::create(rewriter, loc, body, arguments);
      Value hasMore =
          arith::CmpIOp::create(rewriter, loc, arith::CmpIPredicate::slt, index,
                                loop.getUpperBound());
      cf::CondBranchOp::create(rewriter, loc, hasMore, body, arguments, after,
                               carries, weights);
    };
    rewriter.setInsertionPointToEnd(before);
    enter(loop.getLowerBound(), loop.getInitArgs(), isEntered, {});

    Operation *yield = body->getTerminator();
    rewriter.setInsertionPoint(yield);
    if (most == 0 || most == 1) {
      cf::BranchOp::create(rewriter, loc, after, yield->getOperands());
    } else {
      SmallVector<int32_t> weights;
      if (most > 0)
        weights = {static_cast<int32_t>(most - 1), 1};
      enter(arith::AddIOp::create(rewriter, loc, body->getArgument(0),
                                  loop.getStep()),
            yield->getOperands(), /*isSure=*/false, weights);
    }
    rewriter.eraseOp(yield);
    rewriter.replaceOp(loop, after->getArguments());
    return success();
  }
};

} // namespace

void topt::populateCountedLoopLowering(RewritePatternSet &patterns) {
  patterns.add<LowerCountedLoop>(patterns.getContext(), /*benefit=*/2);
}
