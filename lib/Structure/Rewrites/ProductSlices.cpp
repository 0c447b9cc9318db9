//===- ProductSlices.cpp - A slice of a product, without the rest ---------===//

#include "Dialect/Marks.h"
#include "Dialect/Roundings.h"
#include "Structure/Rewrites/Rewrites.h"
#include "Support/Remarks.h"

namespace mlir::topt::structure {

namespace {
/// What a slice takes of one dimension. With `late`, it starts there.
struct Cut {
  int64_t size, start = 0, stride = 1;
  Value late = {};
};
using Window = SmallVector<Cut>;
} // namespace

static Window getWindow(Operation *op) {
  auto slice = dyn_cast<SliceOp>(op);
  Window window;
  for (auto [d, size] : llvm::enumerate(shapeOf(op->getResult(0))))
    window.push_back(
        slice ? Cut{size, slice.getStart()[d], slice.getStride()[d]}
              : Cut{size, 0, 1, cast<DynamicSliceOp>(op).getStartIndices()[d]});
  return window;
}

/// The window of an operand whose dimensions lie at `places`, or are read
/// whole.
static Window getWindowOf(Value operand, ArrayRef<int64_t> places,
                          const Window &window) {
  Window own;
  for (auto [size, place] : llvm::zip_equal(shapeOf(operand), places))
    own.push_back(place < 0 ? Cut{size} : window[place]);
  return own;
}

static Sizes getSizes(const Window &window) {
  return llvm::map_to_vector(window, std::mem_fn(&Cut::size));
}

static Value readWindow(BandBuilder &b, Value x, const Window &window) {
  const Cut *late =
      llvm::find_if(window, [](Cut cut) { return bool(cut.late); });
  if (late == window.end())
    return b.slice(x, llvm::map_to_vector(window, std::mem_fn(&Cut::start)),
                   getSizes(window),
                   llvm::map_to_vector(window, std::mem_fn(&Cut::stride)));
  SmallVector<Value> corner;
  for (const Cut &cut : window)
    corner.push_back(cut.late ? cut.late : b.splat(late->late, 0));
  return b.make<DynamicSliceOp>(x, corner, getSizes(window));
}

static bool isOnlyWayToProduct(Value x, Block *block, int depth = 0);

/// Whether a product in `block` goes into `op`'s result, and nowhere else.
static bool leadsToProduct(Operation *op, Block *block, int depth = 0) {
  constexpr int kMostDepth = 8;
  if (!op || depth > kMostDepth || op->getBlock() != block ||
      op->getNumResults() != 1 || !hasPlainShapes(op))
    return false;
  return isa<DotGeneralOp>(op) ||
         ((isElementwise(op) || isa<ReduceOp, TransposeOp>(op)) &&
          llvm::any_of(op->getOperands(), [&](Value x) {
            return isOnlyWayToProduct(x, block, depth + 1);
          }));
}

static bool isOnlyWayToProduct(Value x, Block *block, int depth) {
  return rankOf(x) > 0 && x.hasOneUse() &&
         leadsToProduct(x.getDefiningOp(), block, depth);
}

bool canSumInOrder(DotGeneralOp op) {
  // A GPU takes all the terms in one accumulator.
  constexpr int64_t kMostTerms = 1 << 16;
  int64_t terms = Factor::of(op)[0].countTerms();
  if (isa<IntegerType>(elementOf(op)))
    return true;
  // Blocks are alike only along one loop, and a complex product has two.
  if (isa<ComplexType>(elementOf(op)))
    return 2 * terms <= kSumBlock;
  return terms <= (op.getLhsContractingDimensions().size() == 1 ? kMostTerms
                                                                : kSumBlock);
}

/// Whether two windows of `op` can be made to agree on an element that they
/// share, by summing its terms in order.
static bool canAgree(Operation *op) {
  if (auto product = dyn_cast<DotGeneralOp>(op);
      product && !canSumInOrder(product))
    return false;
  if (auto reduce = dyn_cast<ReduceOp>(op);
      reduce && isInexact(elementOf(op->getResult(0))) &&
      getCombine(reduce).value_or(Combine::Add) == Combine::Add)
    return false;
  return llvm::all_of(op->getOperands(), [&](Value x) {
    return !isOnlyWayToProduct(x, op->getBlock()) ||
           canAgree(x.getDefiningOp());
  });
}

static void markInOrder(Operation *op) {
  if (isa<DotGeneralOp>(op))
    marks::inOrder.set(op);
  for (Value x : op->getOperands())
    if (isOnlyWayToProduct(x, op->getBlock()))
      markInOrder(x.getDefiningOp());
}

static Value computeWindow(BandBuilder &b, Operation *op, const Window &window);

static Value getOperandWindow(BandBuilder &b, Value x, const Window &window) {
  if (ArrayRef(getSizes(window)) == shapeOf(x))
    return x;
  if (rankOf(x) == 0)
    return b.broadcast(x, getSizes(window));
  return isOnlyWayToProduct(x, b.rewriter.getInsertionBlock())
             ? computeWindow(b, x.getDefiningOp(), window)
             : readWindow(b, x, window);
}

static Value computeWindow(BandBuilder &b, Operation *op,
                           const Window &window) {
  auto getOperand = [&](Value x, ArrayRef<int64_t> places) {
    return getOperandWindow(b, x, getWindowOf(x, places, window));
  };
  if (isElementwise(op))
    return b.repeat(op, llvm::map_to_vector(op->getOperands(), [&](Value x) {
                      return getOperandWindow(b, x, window);
                    }));
  if (auto product = dyn_cast<DotGeneralOp>(op)) {
    explain(op->getLoc(),
            "only a slice of this product is read: {0} of its {1} elements",
            ShapedType::getNumElements(getSizes(window)), countOf(product));
    std::array<Factor, 2> factors = Factor::of(product);
    for (Factor &factor : factors)
      factor.value = getOperand(factor.value, factor.places);
    Value part = b.multiply(elementOf(product), factors[0], factors[1]);
    part.getDefiningOp()->setDiscardableAttrs(
        op->getDiscardableAttrDictionary());
    return part;
  }

  Value x = op->getOperand(0);
  auto reduce = dyn_cast<ReduceOp>(op);
  Sizes sources = reduce ? otherDimensions(rankOf(x), reduce.getDimensions())
                         : Sizes(cast<TransposeOp>(op).getPermutation());
  Sizes places(rankOf(x), -1);
  for (auto [place, source] : llvm::enumerate(sources))
    places[source] = static_cast<int64_t>(place);
  x = getOperand(x, places);
  return reduce ? b.reduceLike(reduce, x, reduce.getDimensions())
                : b.transpose(x, sources);
}

static bool areApart(const Window &first, const Window &second) {
  auto precedes = [](Cut a, Cut b) {
    return !a.late && !b.late && a.start + (a.size - 1) * a.stride < b.start;
  };
  return llvm::any_of(llvm::zip_equal(first, second), [&](auto cuts) {
    auto [a, b] = cuts;
    return precedes(a, b) || precedes(b, a);
  });
}

static bool haveOverlap(Value::user_range slices) {
  SmallVector<Window> windows = llvm::map_to_vector(slices, getWindow);
  for (ArrayRef<Window> rest = windows; !rest.empty();) {
    const Window &first = rest.consume_front();
    if (!llvm::all_of(rest, std::bind_front(areApart, first)))
      return true;
  }
  return false;
}

/// Whether slices are all that read `x`, and are cheaper than it is.
static bool isReadOnlyInSlices(Value x) {
  constexpr unsigned kMostSlices = 4;
  if (x.hasNUsesOrMore(kMostSlices + 1))
    return false;
  int64_t count = 0;
  for (Operation *user : x.getUsers()) {
    if (!isa<DynamicSliceOp, SliceOp>(user) || !hasPlainShapes(user) ||
        user->getBlock() != x.getParentBlock())
      return false;
    count += countOf(user->getResult(0));
  }
  return x.hasOneUse() || count <= countOf(x) / 2;
}

Value rewriteSlice(BandBuilder &b, Operation *op) {
  Value x = op->getOperand(0);
  if (!leadsToProduct(x.getDefiningOp(), op->getBlock()) ||
      !isReadOnlyInSlices(x))
    return {};
  if (haveOverlap(x.getUsers())) {
    if (!canAgree(x.getDefiningOp()))
      return {};
    markInOrder(x.getDefiningOp());
  }
  return computeWindow(b, x.getDefiningOp(), getWindow(op));
}

} // namespace mlir::topt::structure
