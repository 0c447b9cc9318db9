//===- Transposition.cpp - Maps that read across their rows ---------------===//
//
// A square of each such input is read along its own rows into shared memory,
// and from there along the rows of the result. Its rows there are a little
// longer, so that a column lies in all the banks. If the result has only a few
// rows, the square is flattened to as many.
//
//===----------------------------------------------------------------------===//

#include "Target/GPU/Schedule/Schedules.h"

namespace mlir::topt::simt {

constexpr int64_t kSide = kWarpSize;

/// The loop, other than the last, along which `access` is contiguous.
static std::optional<unsigned>
findCrossLoop(const StageInfo &stage, const Box &box, const Access &access) {
  const Span &last = box.spans.back();
  if (access.op->getBlock() != &stage.getBody() ||
      last.size.getUsual() < kSide / 2)
    return std::nullopt;
  int64_t stride = std::abs(access.strides[last.loop]);
  auto isWorthTiles = [&](const Span &span) {
    if (span.size.getUsual() >= kSide / 2)
      return stride >= kSide / 4;
    return span.size.isAtLeast(3) && span.size == span.extent &&
           span.size.isAtMost(stride) && last.size.getUsual() >= kBlockSize;
  };
  for (const Span &span : box.spans)
    if (std::abs(access.strides[span.loop]) == 1 && isWorthTiles(span) &&
        !(access.irregular & loopBit(span.loop)))
      return span.loop;
  return std::nullopt;
}

namespace {
/// The reads that pass through squares, and the loops along and beside those.
struct Crossing {
  Crossing(const Chain &chain, const Box &box);

  SmallVector<Operation *> reads;
  Box rows, columns, others;
};
} // namespace

Crossing::Crossing(const Chain &chain, const Box &box) {
  constexpr size_t kMostSquares = 4;
  const StageInfo &stage = chain.getLeader();
  if (box.spans.size() < 2)
    return;
  std::optional<unsigned> cross;
  for (const Access &access : stage.getAccesses()) {
    std::optional<unsigned> loop = findCrossLoop(stage, box, access);
    if (loop && loop == cross.value_or(*loop) && reads.size() < kMostSquares) {
      cross = loop;
      reads.push_back(access.op);
    }
  }
  LoopSet across = loopBit(cross.value_or(0)),
          along = loopBit(box.spans.back().loop);
  rows = box.select(across);
  columns = box.select(along);
  others = box.select(~(across | along));
}

GpuTranspositionAttr chooseTransposition(const Site &site) {
  const auto &[chain, box, threads, ownsGrid] = site;
  auto [reads, rows, columns, others] = Crossing(chain, box);
  if (reads.empty() || threads != kBlockSize)
    return {};
  // A larger square keeps more loads under way.
  constexpr size_t kShortChain = 32;
  bool isLarge = ownsGrid && reads.size() == 1 &&
                 chain.getLeader().getWidestBits() <= 64 &&
                 chain.getOpCount() <= kShortChain &&
                 std::min(rows.size(), columns.size()) >= 8 * kSide &&
                 box.size() >= 16 * kFillingBlocks * kSide * kSide;
  return GpuTranspositionAttr::get(chain.getContext(),
                                   isLarge ? 2 * kSide : kSide);
}

const char *findLack(GpuTranspositionAttr plan, const Site &site) {
  Crossing crossing(site.chain, site.box);
  if (site.chain.isReduction() || crossing.reads.empty() ||
      site.threads != kBlockSize ||
      isa<kernel::ProcedureOp>(site.chain.getLeader().getOp()))
    return "256 threads, and a map that reads across its rows";
  if (!isPowerWithin(plan.getSide(), kSide,
                     crossing.rows.size() < 16 ? kSide : 2 * kSide))
    return "a side of 32 or, with 16 rows or more, of 64";
  return nullptr;
}

void emitBox(BlockEmitter &b, GpuTranspositionAttr plan, const Chain &chain,
             const Box &box) {
  const StageInfo &stage = chain.getLeader();
  auto [reads, rows, columns, others] = Crossing(chain, box);
  int64_t side = plan.getSide();
  int64_t height = std::min(side, roundUpToPower(rows.size()));
  int64_t width = side * side / height, pitch = width + divideUp(kSide, height);
  Extents counts{others.countPoints(), rows.countPoints().ceilDiv(height),
                 columns.countPoints().ceilDiv(width)};
  b.forPieces(multiplyAll(counts), [&](const IndexExpr &piece) {
    Point tile = b.split(piece, counts);
    SmallVector<Placement, 4> squares;
    for (Operation *read : reads)
      squares.push_back(b.borrow(height * pitch, read->getResult(0).getType()));

    auto forSquare = [&](bool isAcross, auto visit) {
      int64_t length = isAcross ? height : width, lines = b.threads / length;
      Point place = b.split(b.thread, {lines, length});
      for (int64_t turn : llvm::seq(height * width / b.threads)) {
        IndexExpr row = place[0] + turn * lines, column = place[1];
        if (isAcross)
          std::swap(row, column);
        std::pair<const Box &, IndexExpr> parts[] = {
            {others, tile[0]},
            {rows, tile[1] * height + row},
            {columns, tile[2] * width + column}};
        Scalar exists = b.constant(b.getI1Type(), 1);
        for (auto &[part, number] : parts) {
          b.moveTo(part, number);
          exists = exists & b.exists(part, number);
        }
        visit(exists, row * pitch + column);
      }
    };
    // No store waits for its load until all the loads are under way.
    std::vector<std::tuple<Placement, IndexExpr, Scalar>> fetched;
    forSquare(/*isAcross=*/true, [&](Scalar exists, const IndexExpr &position) {
      for (auto [read, square] : llvm::zip(reads, squares)) {
        Value element = read->getResult(0);
        auto load = [&] {
          return b.evaluateOnly(element, stage.getBody(), b.point)[0];
        };
        fetched.emplace_back(square, position, b.choose(exists, load, [&] {
          return b.constant(element.getType(), 0);
        }));
      }
    });
    for (auto &[square, position, element] : fetched)
      b.store(square, position, element);
    b.barrier();
    auto compute = [&](Scalar exists, const IndexExpr &position) {
      auto lead = [&](int64_t) {
        for (auto [read, square] : llvm::zip(reads, squares))
          b.forwarded[read] =
              b.load(square, position, read->getResult(0).getType());
        return b.evaluate(stage.getBody(), b.point);
      };
      b.when(exists, [&] { chain.complete(b, 1, lead); });
    };
    forSquare(/*isAcross=*/false, compute);
  });
}

} // namespace mlir::topt::simt
