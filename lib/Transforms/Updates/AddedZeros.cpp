//===- AddedZeros.cpp - Additions of zeros that change nothing ------------===//
//
// `x + 0` is `x` if `x` is *clean*: it holds no -0. A total that starts as
// zeros always is. One that starts as an argument soon is, which the loop finds
// out.
//
//===----------------------------------------------------------------------===//

#include "Import/Handlers/TensorBuilder.h"
#include "Transforms/Updates/Narrow.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::topt {

static bool isNegativeZero(Attribute element) {
  if (auto parts = dyn_cast<ArrayAttr>(element))
    return llvm::any_of(parts, isNegativeZero);
  return cast<FloatAttr>(element).getValue().isNegZero();
}

namespace {
/// Proves that a tensor is clean. What is being proved is assumed when it comes
/// up again, which is induction over the steps of a loop.
class CleanSearch {
public:
  /// `given`, if there is one, is a carry that is clean in the present step.
  bool isClean(Value tensor, BlockArgument given = nullptr);

  /// The carries that were met, with those of inner loops first.
  SetVector<BlockArgument> carries;

private:
  bool isCleanResult(OpResult result, BlockArgument given);
  bool isCleanCarry(WhileOp loop, unsigned carry, BlockArgument given) {
    return isClean(loop.getInits()[carry], given) &&
           isClean(getYieldedUse(loop.getBody(), carry).get(), given);
  }

  SetVector<std::pair<Value, Value>> assumed;
  int budget = 1024;
};
} // namespace

bool CleanSearch::isCleanResult(OpResult result, BlockArgument given) {
  if (Attribute element = getSplatElement(result))
    return !isNegativeZero(element);
  auto check = [&](Value operand) { return isClean(operand, given); };
  Operation *op = result.getOwner();
  if (std::optional<Update> update = Update::of(op))
    return check(update->getBase()) &&
           (update->adds() ||
            (update->replaces() && check(update->getValues())));
  // A sum is -0 only if both terms are, or a fused product underflows.
  if (auto sum = dyn_cast<AddOp>(op))
    return !sum.getLhs().getDefiningOp<MulOp>() &&
           !sum.getRhs().getDefiningOp<MulOp>() &&
           (check(sum.getRhs()) || check(sum.getLhs()));
  if (isRearrangement(op) || isa<DynamicSliceOp, GatherOp, SliceOp>(op))
    return check(op->getOperand(0));
  if (auto select = dyn_cast<SelectOp>(op))
    return check(select.getOnTrue()) && check(select.getOnFalse());
  unsigned number = result.getResultNumber();
  if (auto loop = dyn_cast<WhileOp>(op))
    return isCleanCarry(loop, number, given);
  return isa<CaseOp>(op) && llvm::all_of(op->getRegions(), [&](Region &branch) {
           return check(getYieldedUse(branch, number).get());
         });
}

bool CleanSearch::isClean(Value tensor, BlockArgument given) {
  if (tensor == given)
    return true;
  auto argument = dyn_cast<BlockArgument>(tensor);
  // What comes from outside the step may come from earlier steps.
  if (given && ((argument && argument.getOwner() == given.getOwner()) ||
                !given.getParentRegion()->isAncestor(tensor.getParentRegion())))
    given = nullptr;
  size_t before = assumed.size();
  if (!assumed.insert({tensor, given}))
    return true;

  bool holds = --budget >= 0;
  if (!argument) {
    holds = holds && isCleanResult(cast<OpResult>(tensor), given);
  } else if (auto loop =
                 dyn_cast<WhileOp>(argument.getOwner()->getParentOp())) {
    carries.insert(argument);
    holds = holds && isCleanCarry(loop, argument.getArgNumber(), given);
  } else {
    holds = false;
  }
  while (!holds && assumed.size() > before)
    assumed.pop_back();
  return holds;
}

static bool addsZeros(AddOp op) { return isZero(getSplatElement(op.getRhs())); }

void dropAddedZeros(AddOp op) {
  if (addsZeros(op) &&
      (!isInexact(elementOf(op)) || CleanSearch().isClean(op.getLhs()))) {
    op.replaceAllUsesWith(op.getLhs());
    op.erase();
  }
}

/// A carry of a loop around `op` that stays clean once it is, and then makes
/// the operand of `op` clean; or null.
static BlockArgument findDecidingCarry(AddOp op) {
  CleanSearch search;
  (void)search.isClean(op.getLhs());
  for (BlockArgument carry : llvm::reverse(search.carries)) {
    Region &body = cast<WhileOp>(carry.getOwner()->getParentOp()).getBody();
    CleanSearch step;
    if (carry.getParentRegion() == &body &&
        body.isAncestor(op->getParentRegion()) &&
        typeOf(carry).hasStaticShape() && step.isClean(op.getLhs(), carry) &&
        step.isClean(getYieldedUse(body, carry.getArgNumber()).get(), carry))
      return carry;
  }
  return nullptr;
}

/// An `i32` scalar: 1 if `tensor` holds a -0, and else 0.
static Value findNegativeZero(TensorBuilder &t, Value tensor, Value zero) {
  Value found = CompareOp::create(t.b, t.loc, Comparison::EQ, tensor,
                                  t.splatLike(tensor, -0.0),
                                  /*total_order=*/true);
  auto any = ReduceOp::create(t.b, t.loc, t.convert(found, elementOf(zero)),
                              zero, sequence(0, rankOf(tensor)));
  t.fill(any.getCombiner(), {zero.getType(), zero.getType()},
         [&](ValueRange pair) {
           return SmallVector<Value>{t.apply<MaxOp>(pair[0], pair[1])};
         });
  return any.getResult(0);
}

/// Gives `loop` one more carry, which its body must yet yield, and gives the
/// argument for that in the body.
static Value appendCarry(RewriterBase &rewriter, WhileOp loop, Value init) {
  SmallVector<Value> inits(loop.getInits());
  inits.push_back(init);
  SmallVector<Type> types(loop.getResultTypes());
  types.push_back(init.getType());
  auto longer = WhileOp::create(rewriter, loop.getLoc(), types, inits);
  for (auto [to, from] :
       llvm::zip_equal(longer->getRegions(), loop->getRegions())) {
    to.takeBody(from);
    to.addArgument(init.getType(), init.getLoc());
  }
  rewriter.replaceOp(loop, longer.getResults().drop_back());
  return longer.getBody().getArguments().back();
}

/// A scalar that is 0 from the first step in which `carry` is clean. Only the
/// steps up to that one look.
static Value trackCleanness(RewriterBase &rewriter, BlockArgument carry) {
  Block *body = carry.getOwner();
  auto loop = cast<WhileOp>(body->getParentOp());
  rewriter.setInsertionPoint(loop);
  TensorBuilder t(rewriter, loop.getLoc());
  Value one = t.splat(rewriter.getI32Type(), Sizes(), 1.0);
  Value zero = t.splatLike(one, 0);
  Value before = appendCarry(rewriter, loop, one);
  rewriter.setInsertionPointToStart(body);
  GraphBuilder b(rewriter, t.loc);
  Value flag = branchOn(b, before, zero,
                        [&] { return findNegativeZero(t, carry, zero); });
  cast<YieldOp>(body->getTerminator()).getValuesMutable().append(flag);
  return flag;
}

void skipAddedZeros(RewriterBase &rewriter, Operation *function) {
  SmallVector<AddOp> sums;
  function->walk([&](AddOp op) {
    // An addition that would fuse into its reader costs nothing.
    if (hasPlainShapes(op) && addsZeros(op) && isSmallPart(0, op) &&
        isa<FloatType>(elementOf(op)) && isState(op.getLhs()) &&
        llvm::none_of(op->getUsers(),
                      [](Operation *user) { return isElementwise(user); }))
      sums.push_back(op);
  });
  DenseMap<Value, Value> flags;
  for (AddOp op : sums) {
    BlockArgument carry = findDecidingCarry(op);
    if (!carry)
      continue;
    Value &flag = flags[carry];
    if (!flag)
      flag = trackCleanness(rewriter, carry);
    rewriter.setInsertionPoint(op);
    GraphBuilder b(rewriter, op.getLoc());
    rewriter.replaceOp(op, branchOn(b, flag, op.getLhs(), [&] {
                         return rewriter.clone(*op)->getResult(0);
                       }));
  }
}

} // namespace mlir::topt
