//===- StreamedScores.cpp - Scores computed again, and never stored -------===//
//
// Stages are one kernel if they share their outer loops. So each product or
// reduction over a band of scores gets a copy of what computes them, with the
// dimension that it sums over last. Readers that follow each other along the
// same rows, as those of a softmax do, share a copy. The gradient of attention
// thus has one that goes by queries, and others that go by keys. All copies sum
// their terms in one order, so that they agree to the last bit.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Marks.h"
#include "Structure/Attention/Attention.h"
#include "Support/DeadCode.h"

namespace mlir::topt::structure {

namespace {
/// How matrices lie in a rearranged copy: for each of the copy's dimensions,
/// its own, or -1 where it is repeated. Those of size 1 are left out, and the
/// column is last.
struct View {
  Sizes dimensions, sizes;
  size_t rowPosition;

  /// The dimensions of `x` in their order, but for the column.
  static View of(Value x, int64_t row, int64_t column, bool putsRowLast);
  /// That of the operand, if this is of the result of the rearrangement `op`.
  std::optional<View> ofOperand(Operation *op) const;

  int64_t getRow() const { return dimensions[rowPosition]; }
  int64_t getColumn() const { return dimensions.back(); }
  bool isOfMatrices() const { return getRow() >= 0 && getColumn() >= 0; }
  /// How many dimensions a product has as its batch. Rows that are not last but
  /// one count too, and the other factor is repeated along them.
  size_t countBatch() const {
    return sizes.size() - (rowPosition + 2 == sizes.size() ? 2 : 1);
  }
  /// Where `dimension` lies in the copy, or -1.
  int64_t find(int64_t dimension) const {
    int64_t position = positionIn(dimensions, dimension);
    return position == std::ssize(dimensions) ? -1 : position;
  }
  bool operator==(const View &) const = default;
};

/// A product or a reduction, and the band of one operand that it sums over.
struct Reader {
  Operation *op;
  TermsOp terms;
  unsigned side;

  static std::optional<Reader> of(Operation *op);
};

class Streamer {
public:
  explicit Streamer(Block &block);
  void run();

private:
  bool isOnlyStreamed(Operation *op) const;
  bool isCopied(Value x, const View &view) const;
  std::optional<Sizes> findOrder(Value x, const View &view,
                                 DenseSet<Value> &visited) const;
  View chooseView(const Reader &reader);

  Value copy(BandBuilder &b, Value x, const View &view);
  Value copyProduct(BandBuilder &b, DotGeneralOp op, const View &view);
  Value toCopy(BandBuilder &b, Value x, ArrayRef<int64_t> places,
               const View &view, size_t leading, ArrayRef<int64_t> more) const;
  Value copyReader(BandBuilder &b, const Reader &reader, const View &view);
  void follow(Operation *op);
  void endKernel();

  Block &block;
  /// The ops whose results go to readers and nowhere else.
  DenseSet<Operation *> streamed;

  // The kernel that is being written.
  Sizes shape;
  DenseMap<Value, SmallVector<std::pair<View, Value>, 1>> copies;
  /// The results of its reductions, and what follows from them row by row.
  DenseSet<Value> fresh;
  /// The ops that have followed so, in any kernel.
  SmallVector<Operation *> followers;
};
} // namespace

View View::of(Value x, int64_t row, int64_t column, bool putsRowLast) {
  View view;
  for (int64_t d : otherDimensions(rankOf(x), column))
    if (shapeOf(x)[d] != 1 && !(putsRowLast && d == row))
      view.dimensions.push_back(d);
  if (putsRowLast)
    view.dimensions.push_back(row);
  view.rowPosition = positionIn(view.dimensions, row);
  view.dimensions.push_back(column);
  view.sizes = entriesAt(shapeOf(x), view.dimensions);
  return view;
}

std::optional<View> View::ofOperand(Operation *op) const {
  View inner = *this;
  bool regroups = false;
  for (int64_t &dimension : inner.dimensions) {
    if (dimension < 0)
      continue;
    dimension = toOperandDimension(op, dimension).value_or(-1);
    regroups |= dimension < 0 && isa<ReshapeOp>(op);
  }
  if (!regroups)
    return inner;
  // The batch keeps the order of its matrices.
  if (!inner.isOfMatrices() ||
      *this != of(op->getResult(0), getRow(), getColumn(),
                  /*putsRowLast=*/true))
    return std::nullopt;
  return of(op->getOperand(0), inner.getRow(), inner.getColumn(),
            /*putsRowLast=*/true);
}

std::optional<Reader> Reader::of(Operation *op) {
  if (!isa<DotGeneralOp, ReduceOp>(op) || op->getNumResults() != 1)
    return std::nullopt;
  auto lhs = op->getOperand(0).getDefiningOp<TermsOp>();
  auto rhs = op->getOperand(1).getDefiningOp<TermsOp>();
  if (bool(lhs) == bool(rhs))
    return std::nullopt;
  Reader reader{op, lhs ? lhs : rhs, lhs ? 0U : 1U};
  auto product = dyn_cast<DotGeneralOp>(op);
  Sizes summed = product ? Factor::of(product)[reader.side].contracting
                         : Sizes(cast<ReduceOp>(op).getDimensions());
  if (summed != Sizes{reader.terms.getColumn()})
    return std::nullopt;
  return reader;
}

/// Whether `op` is better computed again than stored.
static bool isThin(DotGeneralOp op, const View &view) {
  return canSumInOrder(op) &&
         2 * Factor::of(op)[0].countTerms() <=
             std::min(view.sizes[view.rowPosition], view.sizes.back());
}

/// Whether few ops make `x`, as they do a mask, from tensors that are smaller
/// than a matrix of so many `elements`.
static bool isSimple(Value x, int64_t elements, int &budget) {
  Operation *op = x.getDefiningOp();
  if (!op || !hasPlainShapes(op) || countOf(x) < elements ||
      !(isElementwise(op) || isRearrangement(op)))
    return true;
  return --budget >= 0 && llvm::all_of(op->getOperands(), [&](Value operand) {
    return isSimple(operand, elements, budget);
  });
}

Streamer::Streamer(Block &block) : block(block) {
  for (Operation &op : llvm::reverse(block))
    if (isOnlyStreamed(&op))
      streamed.insert(&op);
}

bool Streamer::isOnlyStreamed(Operation *op) const {
  if (isa<TermsOp>(op))
    return llvm::all_of(op->getUsers(), [&](Operation *user) {
      return user->getBlock() == &block && Reader::of(user);
    });
  // A copy would rearrange its factors, which skipped terms do not allow.
  if (llvm::any_of(op->getOperands(),
                   [](Value x) { return x.getDefiningOp<TermsOp>(); }))
    return false;
  return (isElementwise(op) || isRearrangement(op) || isa<DotGeneralOp>(op)) &&
         llvm::all_of(op->getUsers(),
                      [&](Operation *user) {
                        return streamed.contains(user) &&
                               !isa<DotGeneralOp>(user);
                      }) &&
         hasPlainShapes(op);
}

/// Or else it is read.
bool Streamer::isCopied(Value x, const View &view) const {
  Operation *op = x.getDefiningOp();
  if (!op || !view.isOfMatrices() || !hasPlainShapes(op))
    return false;
  if (DotGeneralOp product = findProduct(x, view.getRow(), view.getColumn()))
    return streamed.contains(op) && streamed.contains(product) &&
           isThin(product, view);
  int budget = 48;
  return (isElementwise(op) || isRearrangement(op)) &&
         isSimple(x, view.sizes[view.rowPosition] * view.sizes.back(), budget);
}

/// The permutation of `view` that makes it meet this kernel's copy of the
/// scores.
std::optional<Sizes> Streamer::findOrder(Value x, const View &view,
                                         DenseSet<Value> &visited) const {
  if (!visited.insert(x).second || !isCopied(x, view) ||
      !findProduct(x, view.getRow(), view.getColumn()))
    return std::nullopt;
  if (auto found = copies.find(x); found != copies.end()) {
    const View &made = found->second.front().first;
    if (made.getRow() != view.getRow() ||
        made.getColumn() != view.getColumn() ||
        !std::ranges::is_permutation(made.dimensions, view.dimensions) ||
        llvm::is_contained(view.dimensions, -1))
      return std::nullopt;
    return llvm::map_to_vector(made.dimensions,
                               [&](int64_t d) { return view.find(d); });
  }
  Operation *op = x.getDefiningOp();
  if (isRearrangement(op)) {
    std::optional<View> inner = view.ofOperand(op);
    std::optional<Sizes> order =
        inner ? findOrder(op->getOperand(0), *inner, visited) : std::nullopt;
    if (!order || inner->sizes == view.sizes)
      return order;
    if (countsFromZero(*order))
      return llvm::to_vector(llvm::seq(std::ssize(view.sizes)));
  } else if (isElementwise(op)) {
    for (Value operand : op->getOperands())
      if (rankOf(operand) != 0)
        if (std::optional<Sizes> order = findOrder(operand, view, visited))
          return order;
  }
  return std::nullopt;
}

/// Begins a new kernel unless `reader` can join this one.
View Streamer::chooseView(const Reader &reader) {
  TermsOp terms = reader.terms;
  Value x = terms.getInput();
  Band axes = getBand(terms);
  View view = View::of(x, axes.row, axes.column, /*putsRowLast=*/true);
  DenseSet<Value> visited;
  if (std::optional<Sizes> order = findOrder(x, view, visited))
    return {entriesAt(view.dimensions, *order), entriesAt(view.sizes, *order),
            size_t(positionIn(*order, int64_t(view.rowPosition)))};
  endKernel();
  // What follows from a reduction has the order of its result.
  if (isa<ReduceOp>(reader.op))
    view = View::of(x, axes.row, axes.column, /*putsRowLast=*/false);
  shape = view.sizes;
  return view;
}

/// `x`, whose dimensions lie at `places` among the first `leading` of `view`
/// and then `more`. A leading dimension becomes that of the kernel.
Value Streamer::toCopy(BandBuilder &b, Value x, ArrayRef<int64_t> places,
                       const View &view, size_t leading,
                       ArrayRef<int64_t> more) const {
  size_t dropped = view.sizes.size() - leading;
  Sizes own(ArrayRef(view.sizes).drop_back(dropped));
  Sizes common(ArrayRef(shape).drop_back(dropped));
  own.append(more.begin(), more.end());
  common.append(more.begin(), more.end());
  return b.reshape(b.spread(x, own, places), common);
}

Value Streamer::copyProduct(BandBuilder &b, DotGeneralOp op, const View &view) {
  std::array<Factor, 2> factors = Factor::of(op);
  if (!factors[0].findFree(view.getRow()))
    std::swap(factors[0], factors[1]);
  size_t last = view.sizes.size() - 1, batch = view.countBatch();
  int64_t kernelBatch = std::ssize(shape) - int64_t(view.sizes.size() - batch);
  for (auto [side, factor] : llvm::enumerate(factors)) {
    size_t leading = side == 0 ? last : batch;
    Sizes more(side, view.sizes.back()), places;
    for (int64_t place : factor.places)
      places.push_back(place == view.getColumn() ? int64_t(leading)
                       : place < 0               ? place
                                                 : view.find(place));
    for (int64_t terms : factor.contracting) {
      places[terms] = int64_t(leading + more.size());
      more.push_back(shapeOf(factor.value)[terms]);
    }
    Value x = toCopy(b, factor.value, places, view, leading, more);
    factor = {x, llvm::to_vector(llvm::seq(kernelBatch)),
              llvm::to_vector(llvm::seq(
                  rankOf(x) - std::ssize(factor.contracting), rankOf(x)))};
  }
  Value copy = b.multiply(elementOf(op), factors[0], factors[1]);
  for (Operation *each : {op.getOperation(), copy.getDefiningOp()})
    marks::inOrder.set(each);
  return copy;
}

Value Streamer::copy(BandBuilder &outer, Value x, const View &view) {
  for (const auto &[earlier, made] : copies.lookup(x))
    if (earlier == view)
      return made;
  Operation *op = x.getDefiningOp();
  BandBuilder b = outer.at(x.getLoc());
  bool isMade = isCopied(x, view);
  Value made;
  if (Attribute same = getSplatElement(x)) {
    made = b.constant(shape, elementOf(x), same);
  } else if (isMade && isElementwise(op)) {
    made = b.repeat(op, llvm::map_to_vector(op->getOperands(), [&](Value y) {
                      return rankOf(y) == 0 ? b.broadcast(y, shape)
                                            : copy(b, y, view);
                    }));
  } else if (isMade && isa<DotGeneralOp>(op)) {
    made = copyProduct(b, cast<DotGeneralOp>(op), view);
  } else if (auto inner = isMade ? view.ofOperand(op) : std::nullopt) {
    made = copy(b, op->getOperand(0), *inner);
  } else {
    Sizes places = llvm::map_to_vector(llvm::seq(rankOf(x)),
                                       [&](int64_t d) { return view.find(d); });
    made = toCopy(b, x, places, view, view.sizes.size(), {});
  }
  copies[x].emplace_back(view, made);
  return made;
}

Value Streamer::copyReader(BandBuilder &b, const Reader &reader,
                           const View &view) {
  TermsOp terms = reader.terms;
  Band band = getBand(terms);
  int64_t column = band.column;
  band.column = std::ssize(shape) - 1;
  band.row = band.column - int64_t(view.sizes.size() - 1 - view.rowPosition);
  Value scores = b.mark<TermsOp>(copy(b, terms.getInput(), view), band,
                                 terms.getNeutral());

  Sizes sizes(ArrayRef(view.sizes).drop_back());
  Sizes places(ArrayRef(view.dimensions).drop_back());
  Value result;
  if (auto reduce = dyn_cast<ReduceOp>(reader.op)) {
    for (int64_t &place : places)
      place -= place > column;
    result = b.reduceLike(reduce, scores, band.column);
  } else {
    auto product = cast<DotGeneralOp>(reader.op);
    Factor rows = Factor::of(product)[reader.side];
    Factor other = Factor::of(product)[1 - reader.side];
    places = entriesAt(rows.places, places);
    size_t batch = view.countBatch();
    Sizes more{view.sizes.back()}, moved;
    for (auto [d, size, place] :
         llvm::enumerate(shapeOf(other.value), other.places)) {
      if (!other.isFree(int64_t(d))) {
        moved.push_back(place < 0 ? int64_t(batch)
                                  : view.find(rows.batching[place]));
        continue;
      }
      moved.push_back(int64_t(batch + more.size()));
      more.push_back(size);
      sizes.push_back(size);
      places.push_back(place);
    }
    Value x = toCopy(b, other.value, moved, view, batch, more);
    int64_t kernelBatch = rankOf(x) - std::ssize(more);
    Sizes batching = llvm::to_vector(llvm::seq(kernelBatch));
    result = b.multiply(elementOf(product), {scores, batching, {band.column}},
                        {x, batching, {kernelBatch}});
  }
  return b.broadcast(b.reshape(result, sizes), shapeOf(reader.op->getResult(0)),
                     places);
}

/// A kernel ends at an op that may need all of one of its results, and at one
/// that stages are not moved past.
void Streamer::follow(Operation *op) {
  bool isFresh = llvm::any_of(op->getOperands(),
                              [&](Value x) { return fresh.contains(x); });
  if (isFresh && (isElementwise(op) || isa<BroadcastOp, ReshapeOp>(op))) {
    fresh.insert(op->getResult(0));
    followers.push_back(op);
  } else if (isFresh ? !streamed.contains(op)
                     : isa<DynamicUpdateSliceOp>(op) ||
                           (op->getNumRegions() != 0 && !isa<ReduceOp>(op))) {
    endKernel();
  }
}

void Streamer::endKernel() {
  copies.clear();
  fresh.clear();
}

void delay(Operation *op) {
  Operation *first = op->getBlock()->getTerminator();
  for (Operation *user : op->getUsers()) {
    user = op->getBlock()->findAncestorOpInBlock(*user);
    first = user->isBeforeInBlock(first) ? user : first;
  }
  op->moveBefore(first);
}

void Streamer::run() {
  IRRewriter rewriter(block.getParentOp()->getContext());
  KnownElements known(/*assumeFinite=*/false);
  Derivatives made;
  for (Operation &op : block) {
    std::optional<Reader> reader = Reader::of(&op);
    Value x = reader ? reader->terms.getInput() : Value();
    Band axes = reader ? getBand(reader->terms) : Band{};
    if (!reader || !findProduct(x, axes.row, axes.column) ||
        !isCopied(x,
                  View::of(x, axes.row, axes.column, /*putsRowLast=*/true))) {
      follow(&op);
      continue;
    }
    BandBuilder b(rewriter, &op, known, made);
    Value result = copyReader(b, *reader, chooseView(*reader));
    op.getResult(0).replaceAllUsesWith(result);
    if (isa<ReduceOp>(op))
      fresh.insert(result);
    else
      endKernel();
  }
  // One that only a later kernel needs would cut this one in two.
  for (Operation *op : llvm::reverse(followers))
    delay(op);
  eraseDeadCode(block);
}

void streamScores(Block &block, bool takesNarrow) {
  bool hasLarge = markLargeScores(block, takesNarrow);
  if (!block.getOps<TermsOp>().empty())
    Streamer(block).run();
  if (hasLarge)
    unmarkWholeScores(block);
}

} // namespace mlir::topt::structure
