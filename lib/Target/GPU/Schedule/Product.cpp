//===- Product.cpp - The schedule of products and convolutions ------------===//
//
// A block has a tile of results. For each few terms it computes both operands,
// with whatever was fused into them, and stages them in shared memory. The next
// terms are on their way while the staged ones are multiplied.
//
//===----------------------------------------------------------------------===//

#include "Target/GPU/Costs.h"
#include "Target/GPU/Schedule/Multiplier.h"
#include "Target/GPU/Schedule/Schedules.h"

namespace mlir::topt::simt {
namespace {

struct Factors {
  Factors(const StageInfo &stage, const Box &box)
      : Factors(stage, box, *stage.getProduct()) {}
  Factors(const StageInfo &stage, const Box &box, const Product &product)
      : batch(box.getResults(stage).select(~(product.rows | product.columns))),
        terms(box.getTerms(stage)),
        sides{Factor(stage, box, product.rowOperand, product.rows),
              Factor(stage, box, product.columnOperand, product.columns)},
        cores(TensorCores::of(stage)) {}

  Box batch, terms;
  Sides<Factor> sides;
  std::optional<TensorCores> cores;
};

class ProductEmitter : Factors {
public:
  ProductEmitter(BlockEmitter &b, GpuProductAttr plan, const Chain &chain,
                 const Box &box)
      : Factors(chain.getLeader(), box), b(b), chain(chain),
        stage(chain.getLeader()), tile{plan.getRows(), plan.getColumns()},
        depth(plan.getDepth()) {
    if (cores && (std::min(tile[0], tile[1]) < kWarpSize ||
                  depth < 2 * cores->countTerms()))
      cores.reset();
  }
  void emit();

private:
  TileLayout layOut(size_t side) const;
  Steps getSteps();
  void emitTile();
  void store(const Multiplier &multiplier, const Scalars &sums);

  BlockEmitter &b;
  const Chain &chain;
  const StageInfo &stage;
  Sides<int64_t> tile;
  int64_t depth;
  bool hasBlockToItself = b.ownsGrid();
  /// Of the current tile.
  Sides<IndexExpr> origin;
};

} // namespace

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
  auto [batch, terms, sides, cores] = Factors(stage, site.box);
  constexpr size_t kShortChain = 32;
  bool hasRoom = (site.ownsGrid || sides[0].lines.size() <= kWarpSize) &&
                 site.chain.getOpCount() <= kShortChain &&
                 stage.getWidestBits() <= 32;
  Sides<int64_t> tile;
  for (size_t side : {0, 1})
    tile[side] = std::clamp<int64_t>(roundUpToPower(sides[side].lines.size()),
                                     cores ? 32 : 16, hasRoom ? 128 : 64);
  // Unless it is copied, each element under a condition takes a register.
  for (size_t side : {0, 1})
    if (cores && !sides[side].isPaddedRead() &&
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
                             cores ? 2 * cores->countTerms()
                                   : std::max<int64_t>(depth, 16));
}

const char *findLack(GpuProductAttr plan, const Site &site) {
  if (!canTile(site))
    return "256 threads, and a product with 8 rows and columns or more";
  for (int64_t size : {plan.getRows(), plan.getColumns(), plan.getDepth()})
    if (!isPowerWithin(size, 16, 128))
      return "powers of two from 16 to 128";
  return nullptr;
}

TileLayout ProductEmitter::layOut(size_t side) const {
  return cores ? cores->layOut(sides[side], tile[side], depth)
               : TileLayout{sides[side].operand.getType(), tile[side], depth,
                            /*hasTermsLast=*/false};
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

void ProductEmitter::emitTile() {
  Sides<TileLayout> layouts{layOut(0), layOut(1)};
  std::unique_ptr<Multiplier> multiplier =
      cores ? Multiplier::onTensorCores(b, layouts, *cores)
            : Multiplier::onCores(b, layouts, stage.getProduct()->contracts);
  Steps steps = getSteps();
  Stager stagers[] = {
      {b, sides[0], layouts[0], origin[0], /*stepsAlongTerms=*/true},
      {b, sides[1], layouts[1], origin[1], /*stepsAlongTerms=*/true}};
  Scalars sums = foldTiles(
      b, stagers, steps, hasBlockToItself ? kMostSharedBytes : 0,
      Scalars(tile[0] * tile[1] / b.threads,
              b.wrap(stage.getOp()->getOperand(0))),
      [&](const IndexExpr &, ArrayRef<Placement> tiles, const Scalars &sofar) {
        return multiplier->accumulate(tiles, sofar);
      });
  multiplier->regroup(sums);
  store(*multiplier, sums);
}

void ProductEmitter::store(const Multiplier &multiplier, const Scalars &sums) {
  int64_t run = std::gcd(multiplier.getRun(), sides[1].lines.getGrain());
  for (int64_t first = 0; first < std::ssize(sums); first += run) {
    Sides<IndexExpr> at = multiplier.locateSum(first);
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
    Point place = b.split(piece, counts);
    origin = {place[1] * tile[0], place[2] * tile[1]};
    b.moveTo(batch, place[0]);
    // The whole block agrees on this, so barriers may stand under it.
    b.when(b.exists(batch, place[0]), [&] { emitTile(); });
  });
}

void emitBox(BlockEmitter &b, GpuProductAttr plan, const Chain &chain,
             const Box &box) {
  ProductEmitter(b, plan, chain, box).emit();
}

} // namespace mlir::topt::simt
