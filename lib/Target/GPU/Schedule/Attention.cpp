//===- Attention.cpp - Scores that never leave the registers --------------===//

#include "Target/GPU/Schedule/Attention.h"

#include "Kernels/Buffers/InPlace.h"
#include "Kernels/Combiners.h"
#include "Target/GPU/Costs.h"

namespace mlir::topt::simt {

/// A thread keeps its share of a query and of a result in registers.
static constexpr int64_t kLargestHead = 128;
/// A tile of terms has two multiplications at least.
static constexpr int64_t kGranule = 32;

static int64_t padHead(ArrayRef<int64_t> head) {
  return std::max(roundUpToPower(ShapedType::getNumElements(head)), kGranule);
}

bool Attention::isScores(Value tensor) const {
  auto stage = tensor.getDefiningOp<kernel::StageOp>();
  return stage &&
         llvm::equal(stage.getShape(), products[0]->getParallelExtents()) &&
         (!stage.isReduction() ||
          llvm::any_of(products, [&](const StageInfo *product) {
            return product->getOp() == stage;
          }));
}

SmallVector<const StageInfo *>
Attention::findSources(const StageInfo &pass) const {
  SmallVector<const StageInfo *> sources;
  DenseSet<Operation *> needed{pass.getOp()};
  for (const StageInfo &stage : llvm::reverse(kernel->stages)) {
    if (!needed.contains(stage.getOp()))
      continue;
    if (&stage != &pass)
      sources.insert(sources.begin(), &stage);
    for (const Access &access : stage.getAccesses())
      if (isScores(access.source))
        needed.insert(access.source.getDefiningOp());
  }
  return sources;
}

bool Attention::isPass(const Chain &chain) const {
  return !isRecomputed(chain) &&
         llvm::any_of(chain.getLeader().getAccesses(),
                      [&](const Access &a) { return isScores(a.source); });
}

bool Attention::hasTensorCores(const StageInfo &stage,
                               ArrayRef<int64_t> head) const {
  const std::optional<Product> &product = stage.getProduct();
  if (!product || stage.isOpen() || stage.getShape().size() != rank + 1 ||
      !(product->rows & loopBit(rank - 1)) ||
      !(product->columns & loopBit(rank)) || padHead(head) > kLargestHead)
    return false;
  std::optional<TensorCores> cores = TensorCores::of(stage);
  return cores && isa<FloatType>(cores->element);
}

bool Attention::readsOwnScore(const StageInfo &stage, const Access &access,
                              size_t loop) const {
  SmallVector<int64_t> expected(stage.getLoops().size());
  int64_t stride = countColumns();
  expected[loop] = 1;
  for (size_t outer : llvm::reverse(llvm::seq(rank)))
    expected[outer] = std::exchange(stride, stride * stage.getLoops()[outer]);
  return !access.irregular && access.position.getOffset() == 0 &&
         stage.getLoops()[loop] == countColumns() &&
         llvm::all_of(llvm::seq(expected.size()), [&](size_t i) {
           return stage.getLoops()[i] == 1 || access.strides[i] == expected[i];
         });
}

bool Attention::suits(const Chain &chain) const {
  for (const StageInfo &stage : chain.getStages()) {
    bool hasScores = isScores(stage.getOp()->getResult(0));
    // A map of scores, or the leader of a pass.
    bool mayRead = stage.getReduced().size() == (hasScores ? 0 : 1);
    if (stage.isOpen() || hasScores != isRecomputed(chain))
      return false;
    for (const Access &access : stage.getAccesses())
      if (isScores(access.source) &&
          !(mayRead &&
            readsOwnScore(stage, access, stage.getLoops().size() - 1)))
        return false;
  }
  const StageInfo &leader = chain.getLeader();
  // Any other product would need a larger block.
  if (!isPass(chain))
    return isRecomputed(chain) || !isTiledProduct(leader);
  if (leader.getShape().size() > rank)
    return hasTensorCores(leader, leader.getShape().back());
  return !leader.getCombiners().empty() && !leader.sumsInOrder();
}

std::optional<Attention> Attention::find(const ChainedKernel &kernel) {
  Attention found;
  found.kernel = &kernel;
  found.rank = kernel.tiledLoops.size();
  if (found.rank == 0 || !kernel.tiledLoops.back().isAtLeast(kRows))
    return std::nullopt;
  auto readsArguments = [](const Access &access) {
    return isa<BlockArgument>(access.source);
  };
  for (const StageInfo &stage : kernel.stages)
    if (found.hasTensorCores(stage, stage.getReduced()) &&
        (found.products.empty()
             ? stage.getShape().back() >= kLargestHead
             : stage.getShape().back() == found.countColumns() &&
                   llvm::all_of(stage.getAccesses(), readsArguments)))
      found.products.push_back(&stage);
  if (found.products.empty())
    return std::nullopt;
  auto op = found.products[0]->getOp()->getParentOfType<KernelOp>();
  // A result may take the memory of an argument that a later pass still reads.
  std::optional<unsigned> overwriting = getOverwritingResult(op);
  if (llvm::any_of(op.getReturned(),
                   [&](Value x) { return found.isScores(x); }) ||
      !llvm::all_of(kernel.chains,
                    [&](auto &chain) { return found.suits(chain); }) ||
      (overwriting && llvm::any_of(kernel.chains, [&](const Chain &chain) {
         return found.isPass(chain) &&
                op.getReturned()[*overwriting].getDefiningOp()->isBeforeInBlock(
                    chain.getLeader().getOp());
       })))
    return std::nullopt;
  return found;
}

SmallVector<int64_t> Attention::getTile() const {
  SmallVector<int64_t> tile(rank, 1);
  tile.back() = kRows;
  return tile;
}

int64_t Attention::countTileBytes(int64_t window) const {
  // Two buffers of 16-bit elements, in either layout.
  auto count = [&](ArrayRef<int64_t> head) {
    return 4 * (padHead(head) * window + 8 * std::max(padHead(head), window));
  };
  int64_t bytes = 0, values = 0;
  for (const StageInfo *product : products)
    bytes += count(product->getReduced());
  for (const Chain &chain : kernel->chains)
    if (isPass(chain) && chain.getLeader().getShape().size() > rank)
      values = std::max(values, count(chain.getLeader().getShape().back()));
  return bytes + values;
}

GpuAttentionAttr Attention::choosePlan() const {
  constexpr int64_t kWide = 2 * kGranule;
  return GpuAttentionAttr::get(
      products[0]->getOp()->getContext(),
      countTileBytes(kWide) < kMostSharedBytes - 4096 ? kWide : kGranule);
}

/// Lane `4g + t` has the rows `g` and `g + 8` of its warp, which are its
/// halves.
class PassEmitter {
public:
  PassEmitter(BlockEmitter &b, const Attention &attention, int64_t window,
              const Chain &chain, const Box &tile);
  void emit();

private:
  using Fragments = SmallVector<Scalars>;

  /// Moves to a row. One past the last repeats that row.
  void moveTo(int64_t half, ArrayRef<IndexExpr> rest);
  Fragments loadQueries(const StageInfo &scores);
  /// Adds to `sums` the product of `rows` and the first `lines` of a tile.
  void multiply(const TensorCores &cores, const Fragments &rows,
                const Placement &tile, const TileLayout &layout, int64_t lines,
                Scalars &sums);
  /// Gives `wanted` of the pass at one of this lane's columns in a window, or
  /// `otherwise` past the last column.
  Scalars evaluate(ValueRange wanted, const Scalars &otherwise,
                   const IndexExpr &step, int64_t half, int64_t column);
  Scalars addToReduction(const IndexExpr &step, const Scalars &sums);
  void finishReduction(const Scalars &sums);
  void finishProduct(const Scalars &sums);

  BlockEmitter &b;
  const Attention &attention;
  const StageInfo &pass;
  const Chain &chain;
  const Box &tile;
  int64_t window;
  bool isProduct;
  /// The warp, `g` and `t`.
  Point lane;
  Sides<IndexExpr> rows;
  Sides<Scalar> hasRow;
  /// What the pass needs, in order.
  SmallVector<const StageInfo *> products, maps;
  /// This lane's results of each of the products, in the current window.
  SmallVector<Scalars> windows;
};

PassEmitter::PassEmitter(BlockEmitter &b, const Attention &attention,
                         int64_t window, const Chain &chain, const Box &tile)
    : b(b), attention(attention), pass(chain.getLeader()), chain(chain),
      tile(tile), window(window),
      isProduct(pass.getShape().size() > attention.rank),
      lane(b.split(b.thread, {b.threads / kWarpSize, 8, 4})) {
  const Span &span = tile.spans.back();
  for (int64_t half : {0, 1}) {
    IndexExpr row = span.begin + lane[0] * 16 + lane[1] + half * 8;
    hasRow[half] = b.isBelow(row, span.extent);
    rows[half] = b.getMinimum(row, span.extent - 1);
  }
  for (const StageInfo *stage : attention.findSources(pass))
    (stage->getReduced().empty() ? maps : products).push_back(stage);
}

void PassEmitter::moveTo(int64_t half, ArrayRef<IndexExpr> rest) {
  b.point = tile.getOrigin();
  b.point.back() = rows[half];
  llvm::append_range(b.point, rest);
}

PassEmitter::Fragments PassEmitter::loadQueries(const StageInfo &scores) {
  TensorCores cores = *TensorCores::of(scores);
  Box terms = Box::of(scores, tile).getTerms(scores);
  Value operand = scores.getProduct()->rowOperand;
  Fragments queries;
  for (int64_t first = 0; first < terms.size(); first += cores.countTerms())
    queries.push_back(cores.computeRows([&](int64_t half, int64_t offset) {
      IndexExpr term = lane[2] * 2 + first + offset;
      auto read = [&] {
        moveTo(half, Point(scores.getReduced().size() + 1));
        b.moveTo(terms, term);
        return b.evaluateOnly(operand, scores.getBody(), b.point)[0];
      };
      return b.choose(b.exists(terms, term), read,
                      [&] { return b.constant(operand.getType(), 0); });
    }));
  return queries;
}

void PassEmitter::multiply(const TensorCores &cores, const Fragments &rows,
                           const Placement &tile, const TileLayout &layout,
                           int64_t lines, Scalars &sums) {
  for (int64_t i = 0; i < std::ssize(rows); i += 2)
    for (int64_t j : llvm::seq(divideUp(lines, 8))) {
      Scalars both =
          cores.loadColumns(b, tile, layout, j * 8, i * cores.countTerms());
      for (auto [half, fragment] :
           llvm::enumerate(ArrayRef(rows).drop_front(i).take_front(2)))
        cores.multiply(fragment, ArrayRef(both).slice(2 * half, 2),
                       MutableArrayRef(sums).slice(4 * j, 4));
    }
}

Scalars PassEmitter::evaluate(ValueRange wanted, const Scalars &otherwise,
                              const IndexExpr &step, int64_t half,
                              int64_t column) {
  int64_t length = attention.countColumns();
  IndexExpr at = step * window + lane[2] * 2 + column;
  Scalar exists = b.isBelow(at, length);
  at = b.getMinimum(at, length - 1);

  llvm::SmallDenseMap<Value, Value> known;
  for (auto [product, sums] : llvm::zip_equal(products, windows))
    known[product->getOp()->getResult(0)] =
        sums[column / 8 * 4 + half * 2 + column % 2];
  auto forward = [&](const StageInfo &stage) {
    for (const Access &access : stage.getAccesses())
      if (Value element = known.lookup(access.source))
        b.forwarded[access.op] = element;
  };
  moveTo(half, at);
  for (const StageInfo *map : maps) {
    forward(*map);
    for (auto [result, element] : llvm::zip_equal(
             map->getOp()->getResults(), b.evaluate(map->getBody(), b.point)))
      known[result] = element;
  }
  forward(pass);
  if (isProduct)
    moveTo(half, {0, at});
  Scalars values = b.evaluateOnly(wanted, pass.getBody(), b.point);
  b.forwarded.clear();
  for (auto [value, other] : llvm::zip_equal(values, otherwise))
    value = select(exists, value, other);
  return values;
}

/// `sums` has the results of one half, and then those of the other.
Scalars PassEmitter::addToReduction(const IndexExpr &step,
                                    const Scalars &sums) {
  Scalars identities = getIdentities(b, pass), next;
  for (int64_t half : {0, 1}) {
    // A long sum stays accurate if each window is added up apart.
    Scalars part;
    for (int64_t i : llvm::seq(window / 4)) {
      Scalars term = evaluate(getContributions(pass), identities, step, half,
                              i / 2 * 8 + i % 2);
      part = i == 0 ? term : combine(pass, part, term);
    }
    next.append(combine(
        pass, Scalars(ArrayRef(sums).slice(half * part.size(), part.size())),
        part));
  }
  return next;
}

void PassEmitter::finishReduction(const Scalars &sums) {
  Scalars inits = b.wrapAll(cast<kernel::StageOp>(pass.getOp()).getInits());
  for (int64_t half : {0, 1}) {
    Scalars totals(ArrayRef(sums).slice(half * inits.size(), inits.size()));
    for (int64_t distance : {1, 2})
      totals =
          combine(pass, totals, llvm::map_to_vector<4>(totals, [&](Scalar sum) {
                    return shuffleXor(sum, distance);
                  }));
    b.when(hasRow[half] & b.isBelow(lane[2], 1), [&] {
      chain.complete(b, 1, [&](int64_t) {
        moveTo(half, {});
        return combine(pass, inits, totals);
      });
    });
  }
}

void PassEmitter::finishProduct(const Scalars &sums) {
  int64_t head = pass.getShape().back(), run = std::gcd(head, 2);
  for (int64_t first = 0; first < std::ssize(sums); first += run) {
    int64_t half = first / 2 % 2;
    IndexExpr column = lane[2] * 2 + first / 4 * 8 + first % 2;
    b.when(hasRow[half] & b.isBelow(column, head), [&] {
      chain.complete(b, run, [&](int64_t offset) {
        moveTo(half, column + offset);
        return Scalars{sums[first + offset]};
      });
    });
  }
}

void PassEmitter::emit() {
  size_t rank = attention.rank;
  Box box = Box::of(pass, tile);
  Point first = box.getOrigin(), last = first;
  last[rank - 1] += Attention::kRows - 1;
  if (isProduct)
    last[rank] += pass.getShape().back() - 1;
  Steps steps =
      getNeededSteps(b, pass, box.getTerms(pass), window, first, last);

  SmallVector<Stager, 2> stagers;
  SmallVector<Fragments> queries;
  for (const StageInfo *product : products) {
    queries.push_back(loadQueries(*product));
    Box own = Box::of(*product, tile);
    b.point = own.getOrigin();
    Factor keys(*product, own, product->getProduct()->columnOperand,
                loopBit(rank));
    stagers.emplace_back(b, keys,
                         TensorCores::of(*product)->layOut(
                             keys, window, padHead(product->getReduced())),
                         0,
                         /*stepsAlongTerms=*/false);
  }
  std::optional<TensorCores> ownCores;
  Scalars sums;
  int64_t head = pass.getShape().back();
  if (isProduct) {
    ownCores = TensorCores::of(pass);
    b.point = first;
    Factor values(pass, box, pass.getProduct()->columnOperand, loopBit(rank));
    stagers.emplace_back(b, values,
                         ownCores->layOut(values, padHead(head), window), 0,
                         /*stepsAlongTerms=*/true);
    sums.assign(4 * divideUp(head, 8), b.wrap(pass.getOp()->getOperand(0)));
  } else {
    sums = getIdentities(b, pass);
    sums.append(getIdentities(b, pass));
  }

  auto addWindow = [&](const IndexExpr &step, ArrayRef<Placement> tiles,
                       Scalars next) {
    windows.clear();
    for (auto [i, product] : llvm::enumerate(products))
      multiply(*TensorCores::of(*product), queries[i], tiles[i],
               stagers[i].layout, window,
               windows.emplace_back(window / 2,
                                    b.wrap(product->getOp()->getOperand(0))));
    if (!isProduct)
      return addToReduction(step, next);
    Value operand = pass.getProduct()->rowOperand;
    Scalars zero{b.constant(operand.getType(), 0)};
    Fragments weights;
    for (int64_t column = 0; column < window; column += ownCores->countTerms())
      weights.push_back(
          ownCores->computeRows([&](int64_t half, int64_t offset) {
            return evaluate(operand, zero, step, half, column + offset)[0];
          }));
    multiply(*ownCores, weights, tiles.back(), stagers.back().layout, head,
             next);
    return next;
  };
  sums = foldTiles(b, stagers, steps, kMostSharedBytes, sums, addWindow);
  isProduct ? finishProduct(sums) : finishReduction(sums);
}

void Attention::emitPass(BlockEmitter &b, GpuAttentionAttr plan,
                         const Chain &chain, const Box &tile) const {
  BlockEmitter::Scope scope(b);
  b.setLoc(chain.getLeader().getOp()->getLoc());
  PassEmitter(b, *this, plan.getWindow(), chain, tile).emit();
}

} // namespace mlir::topt::simt
