//===- Product.cpp - The schedule of products and convolutions ------------===//
//
// A block has a tile of results. For each few terms it computes both operands,
// with whatever was fused into them, and stages them in shared memory. The next
// terms are fetched into registers while the staged ones are multiplied.
//
//===----------------------------------------------------------------------===//

#include "Target/GPU/Costs.h"
#include "Target/GPU/Schedule/Multiplier.h"
#include "Target/GPU/Schedule/Schedules.h"

namespace mlir::topt::simt {
namespace {

/// The rows or the columns of a product, and the operand that has them.
struct Side {
  Value operand;
  Box lines;
  /// Whether neighbouring threads fetch neighbouring terms, or else lines.
  bool runsAlongTerms;
  /// So many neighbours are fetched by one thread, in so many such runs side by
  /// side.
  int64_t width, height;
};

struct Factors {
  Factors(const StageInfo &stage, const Box &box);

  Box batch, terms;
  Sides<Side> sides;
  bool usesTensorCores = false;
};

class ProductEmitter : Factors {
public:
  ProductEmitter(BlockEmitter &b, GpuProductAttr plan, const Chain &chain,
                 const Box &box)
      : Factors(chain.getLeader(), box), b(b), chain(chain),
        stage(chain.getLeader()), tile{plan.getRows(), plan.getColumns()},
        depth(plan.getDepth()) {}
  void emit();

private:
  void planFetch(size_t side);
  /// Visits the line and the term of the first of each run that a thread has.
  void
  forEachRun(size_t side,
             function_ref<void(const IndexExpr &, const IndexExpr &)> visit);
  Scalars fetch(const IndexExpr &step);
  void stageTiles(const Sides<Placement> &tiles, ArrayRef<Scalar> elements);
  Steps getSteps();
  Scalars multiply(Scalar init);
  void store(const Scalars &sums);

  BlockEmitter &b;
  const Chain &chain;
  const StageInfo &stage;
  Sides<int64_t> tile;
  int64_t depth;
  bool hasBlockToItself = b.ownsGrid();
  std::unique_ptr<Multiplier> multiplier;
  /// Of the current tile.
  Sides<IndexExpr> origin;
};

} // namespace

Factors::Factors(const StageInfo &stage, const Box &box)
    : terms(box.getTerms(stage)) {
  const Product &product = *stage.getProduct();
  batch = box.getResults(stage).select(~(product.rows | product.columns));
  sides = {Side{product.rowOperand, box.select(product.rows)},
           Side{product.columnOperand, box.select(product.columns)}};

  auto row = product.rowOperand.getDefiningOp<arith::ExtFOp>();
  auto column = product.columnOperand.getDefiningOp<arith::ExtFOp>();
  if (row && column && row.getType().isF32() &&
      row.getIn().getType() == column.getIn().getType() &&
      isa<Float16Type, BFloat16Type>(row.getIn().getType())) {
    usesTensorCores = true;
    sides[0].operand = row.getIn();
    sides[1].operand = column.getIn();
  }
  for (Side &side : sides) {
    auto countContiguous = [&](const Box &box) {
      return llvm::count_if(
          stage.getAccessesOf(side.operand), [&](const Access &access) {
            return std::abs(access.strides[box.spans.back().loop]) == 1;
          });
    };
    side.runsAlongTerms = countContiguous(terms) >= countContiguous(side.lines);
    side.height = usesTensorCores && !side.runsAlongTerms ? 2 : 1;
  }
}

static bool canTile(const Site &site) {
  const StageInfo &stage = site.chain.getLeader();
  return isTiledProduct(stage) && site.threads == kBlockSize &&
         site.box.select(stage.getProduct()->rows).size() > 1 &&
         site.box.select(stage.getProduct()->columns).size() > 1;
}

/// The largest tile that keeps the sums in registers and leaves enough blocks.
GpuProductAttr chooseProduct(const Site &site) {
  if (!canTile(site))
    return {};
  const StageInfo &stage = site.chain.getLeader();
  auto [batch, terms, sides, usesTensorCores] = Factors(stage, site.box);
  constexpr size_t kShortChain = 32;
  bool hasRoom = (site.ownsGrid || sides[0].lines.size() <= kWarpSize) &&
                 site.chain.getOpCount() <= kShortChain &&
                 stage.getWidestBits() <= 32;
  Sides<int64_t> tile;
  for (size_t side : {0, 1})
    tile[side] =
        std::clamp<int64_t>(roundUpToPower(sides[side].lines.size()),
                            usesTensorCores ? 32 : 16, hasRoom ? 128 : 64);
  // Under a condition, such as padding, each element takes a register.
  for (size_t side : {0, 1})
    if (usesTensorCores &&
        llvm::any_of(stage.getAccessesOf(sides[side].operand),
                     std::mem_fn(&Access::isConditional)))
      tile[side] = std::min<int64_t>(tile[side], 64);
  auto countBlocks = [&] {
    return batch.size() * divideUp(sides[0].lines.size(), tile[0]) *
           divideUp(sides[1].lines.size(), tile[1]);
  };
  // Small tiles follow the edge of a narrow band more closely.
  constexpr double kSparse = 0.25;
  while (site.ownsGrid && std::max(tile[0], tile[1]) > kWarpSize &&
         (countBlocks() < kFillingBlocks || stage.getDensity() < kSparse))
    tile[tile[0] >= tile[1] ? 0 : 1] /= 2;
  // A small tile has little to do while it waits for the next terms.
  constexpr int64_t kStagedBytes = 1 << 14;
  int64_t bytes =
      std::max<int64_t>(getElementBytes(sides[0].operand.getType()), 4);
  int64_t depth =
      std::min(roundUpToPower(terms.size()) / 2,
               roundDownToPower(kStagedBytes / bytes / (tile[0] + tile[1])));
  return GpuProductAttr::get(site.chain.getContext(), tile[0], tile[1],
                             usesTensorCores ? Multiplier::kTensorCoreDepth
                                             : std::max<int64_t>(depth, 16));
}

const char *findLack(GpuProductAttr plan, const Site &site) {
  if (!canTile(site))
    return "256 threads, and a product with 8 rows and columns or more";
  bool usesTensorCores =
      Factors(site.chain.getLeader(), site.box).usesTensorCores;
  for (int64_t size : {plan.getRows(), plan.getColumns(), plan.getDepth()})
    if (!isPowerWithin(size, usesTensorCores ? 32 : 16, 128))
      return "powers of two from 16, or on tensor cores from 32, to 128";
  if (usesTensorCores && plan.getDepth() != Multiplier::kTensorCoreDepth)
    return "a depth of 32, on tensor cores";
  return nullptr;
}

void ProductEmitter::planFetch(size_t number) {
  Side &side = sides[number];
  SmallVector<Access> accesses = stage.getAccessesOf(side.operand);
  const Box &along = side.runsAlongTerms ? terms : side.lines;
  int64_t most =
      std::min(tile[number] * depth / (b.threads * side.height),
               kWidestAccess / getElementBytes(side.operand.getType()));
  side.width = std::gcd(along.getWidth(accesses, most), along.getGrain());
}

void ProductEmitter::forEachRun(
    size_t number,
    function_ref<void(const IndexExpr &, const IndexExpr &)> visit) {
  const Side &side = sides[number];
  int64_t slow = tile[number], fast = depth;
  if (!side.runsAlongTerms)
    std::swap(slow, fast);
  int64_t across = fast / side.width, down = b.threads / across;
  Point place = b.split(b.thread, {down, across});
  for (int64_t run : llvm::seq(slow / down)) {
    IndexExpr line =
        (place[0] + run / side.height * down) * side.height + run % side.height;
    IndexExpr term = place[1] * side.width;
    if (!side.runsAlongTerms)
      std::swap(line, term);
    visit(line, term);
  }
}

/// This thread's share of both operands. What does not exist is zero.
Scalars ProductEmitter::fetch(const IndexExpr &step) {
  Scalars elements;
  for (size_t number : {0, 1}) {
    const Side &side = sides[number];
    forEachRun(number, [&](IndexExpr line, IndexExpr term) {
      line += origin[number];
      term += step * depth;
      Scalar exists = b.exists(side.lines, line);
      exists = exists & b.exists(terms, term);
      auto evaluate = [&] {
        Scalars run;
        for (int64_t offset : llvm::seq(side.width)) {
          b.moveTo(side.lines, line + (side.runsAlongTerms ? 0 : offset));
          b.moveTo(terms, term + (side.runsAlongTerms ? offset : 0));
          run.append(b.evaluateOnly(side.operand, stage.getBody(), b.point));
        }
        return run;
      };
      elements.append(b.chooseAll(exists, evaluate, [&] {
        return Scalars(side.width, b.constant(side.operand.getType(), 0));
      }));
    });
  }
  return elements;
}

void ProductEmitter::stageTiles(const Sides<Placement> &tiles,
                                ArrayRef<Scalar> elements) {
  for (size_t number : {0, 1}) {
    const Side &side = sides[number];
    // In order, so that neighbours join into wide stores.
    std::map<IndexExpr, Scalar> stores;
    forEachRun(number, [&](IndexExpr line, IndexExpr term) {
      for (Scalar element : elements.take_front(side.width)) {
        stores[multiplier->getPosition(number, line, term)] = element;
        (side.runsAlongTerms ? term : line) += 1;
      }
      elements = elements.drop_front(side.width);
    });
    for (auto &[position, element] : stores)
      b.store(tiles[number], position, element);
  }
}

Steps ProductEmitter::getSteps() {
  Point first = b.point, last = b.point;
  for (size_t side : {0, 1}) {
    // Only the outermost of a side's loops is narrowed by the tile.
    const Box &lines = sides[side].lines;
    Size inner = multiplyAll(ArrayRef(lines.getSizes()).drop_front());
    for (const Span &span : lines.spans) {
      first[span.loop] = span.begin;
      last[span.loop] = span.begin + span.size - 1;
    }
    const Span &outer = lines.spans[0];
    first[outer.loop] += b.algebra.floorDiv(origin[side], inner);
    last[outer.loop] =
        outer.begin + b.algebra.floorDiv(origin[side] + tile[side] - 1, inner);
  }
  return getNeededSteps(b, stage, terms, depth, first, last);
}

Scalars ProductEmitter::multiply(Scalar init) {
  Type element = sides[0].operand.getType();
  Steps steps = getSteps();
  // With two tiles in turn, no thread waits for the others to finish with one.
  Sides<int64_t> sizes{multiplier->getTileSize(0), multiplier->getTileSize(1)};
  int64_t copies =
      hasBlockToItself && !steps.count.isAtMost(1) &&
              2 * (sizes[0] + sizes[1]) * getElementBytes(element) <=
                  kMostSharedBytes
          ? 2
          : 1;
  Sides<Placement> memory{b.borrow(copies * sizes[0], element),
                          b.borrow(copies * sizes[1], element)};
  int64_t sumCount = tile[0] * tile[1] / b.threads;
  // The sums, and then the elements that have been fetched.
  Scalars carried(sumCount, init);
  carried.append(fetch(steps.begin));
  auto step = [&](const IndexExpr &index, const Scalars &sofar) {
    Scalars fetched(ArrayRef(sofar).drop_front(sumCount));
    Sides<Placement> tiles = memory;
    for (size_t side : {0, 1})
      tiles[side].offset += b.algebra.mod(index, copies) * sizes[side];
    stageTiles(tiles, fetched);
    b.barrier();
    if (!steps.count.isAtMost(1))
      fetched = b.chooseAll(
          b.isBelow(index + 1 - steps.end, 0),
          [&] { return fetch(b.pin(index + 1, steps.count)); },
          [&] { return fetched; });
    Scalars next = multiplier->accumulate(
        tiles, Scalars(ArrayRef(sofar).take_front(sumCount)));
    if (copies == 1)
      b.barrier();
    next.append(fetched);
    return next;
  };
  carried = b.foldIndex(steps.begin, steps.end, steps.count, carried, step);
  carried.truncate(sumCount);
  return carried;
}

void ProductEmitter::store(const Scalars &sums) {
  int64_t run = std::gcd(multiplier->getRun(), sides[1].lines.getGrain());
  for (int64_t first = 0; first < std::ssize(sums); first += run) {
    Sides<IndexExpr> at = multiplier->locateSum(first);
    IndexExpr row = origin[0] + at[0], column = origin[1] + at[1];
    Scalar exists = b.exists(sides[0].lines, row);
    b.when(exists & b.exists(sides[1].lines, column), [&] {
      chain.complete(b, run, [&](int64_t offset) {
        b.moveTo(sides[0].lines, row);
        b.moveTo(sides[1].lines, column + offset);
        return Scalars{sums[first + offset]};
      });
    });
  }
}

void ProductEmitter::emit() {
  Extents counts{batch.countPoints(),
                 sides[0].lines.countPoints().ceilDiv(tile[0]),
                 sides[1].lines.countPoints().ceilDiv(tile[1])};
  b.forPieces(multiplyAll(counts), [&](const IndexExpr &piece) {
    Type element = sides[0].operand.getType();
    multiplier = usesTensorCores
                     ? Multiplier::onTensorCores(
                           b, tile, element,
                           {sides[0].runsAlongTerms, sides[1].runsAlongTerms})
                     : Multiplier::onCores(b, tile, element, depth,
                                           stage.getProduct()->contracts);
    planFetch(0);
    planFetch(1);
    Point place = b.split(piece, counts);
    origin = {place[1] * tile[0], place[2] * tile[1]};
    b.moveTo(batch, place[0]);
    // The whole block agrees on this, so barriers may stand under it.
    b.when(b.exists(batch, place[0]),
           [&] { store(multiply(b.wrap(stage.getOp()->getOperand(0)))); });
  });
}

void emitBox(BlockEmitter &b, GpuProductAttr plan, const Chain &chain,
             const Box &box) {
  ProductEmitter(b, plan, chain, box).emit();
}

} // namespace mlir::topt::simt
