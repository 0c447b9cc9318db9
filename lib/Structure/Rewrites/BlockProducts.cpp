//===- BlockProducts.cpp - Products with blocks that are padded with zeros ===//
//
// `pad` and `block_diag` leave zeros that no narrow band holds. Each block
// is multiplied on its own, and NaNs are restored as in BandProducts.cpp.
//
//===----------------------------------------------------------------------===//

#include "Structure/Rewrites/Rewrites.h"
#include "Support/Remarks.h"

namespace mlir::topt::structure {

namespace {
/// Rows of a factor that are `value` from `firstTerm` on, and zero elsewhere.
struct Strip {
  int64_t firstRow, rows;
  Value value = {};
  int64_t firstTerm = 0;
};
} // namespace

/// Each block takes a kernel of its own.
constexpr size_t kMostBlocks = 16;

static bool padsWithZeros(PadOp op, const Band &axes) {
  for (auto [dimension, low, high] : llvm::enumerate(op.getLow(), op.getHigh()))
    if (std::min(low, high) < 0 ||
        (low + high != 0 && !axes.spans(static_cast<int64_t>(dimension))))
      return false;
  return isAll(op.getInterior(), 0) &&
         isZero(getSplatElement(op.getPaddingValue()));
}

/// Appends the parts of `whole` that are not padding.
static void findBlocks(Strip whole, const Band &axes,
                       SmallVectorImpl<Strip> &blocks, size_t depth = 0) {
  auto visit = [&](Value part, int64_t down, int64_t right) {
    findBlocks({whole.firstRow + down, shapeOf(part)[axes.row], part,
                whole.firstTerm + right},
               axes, blocks, depth + 1);
  };
  Operation *op = whole.value.getDefiningOp();
  if (!op || !hasPlainShapes(op) || blocks.size() > kMostBlocks ||
      depth > 2 * kMostBlocks)
    return blocks.push_back(whole);
  if (auto pad = dyn_cast<PadOp>(op); pad && padsWithZeros(pad, axes))
    return visit(pad.getOperand(), pad.getLow()[axes.row],
                 pad.getLow()[axes.column]);
  auto joined = dyn_cast<ConcatenateOp>(op);
  if (!joined || !axes.spans(static_cast<int64_t>(joined.getDimension())))
    return blocks.push_back(whole);
  Sizes origin(rankOf(joined));
  for (Value part : joined.getInputs()) {
    visit(part, origin[axes.row], origin[axes.column]);
    origin[joined.getDimension()] += shapeOf(part)[joined.getDimension()];
  }
}

/// All rows of `x`, from the top. Empty if two blocks share a row.
static SmallVector<Strip> findStrips(Value x, const Band &axes) {
  int64_t rows = shapeOf(x)[axes.row], next = 0;
  SmallVector<Strip> blocks, strips;
  findBlocks({0, rows, x}, axes, blocks);
  if (blocks.size() > kMostBlocks)
    return {};
  auto addZerosUpTo = [&](int64_t end) {
    if (next < end)
      strips.push_back({next, end - next});
  };
  for (const Strip &block : blocks) {
    if (block.firstRow < next)
      return {};
    addZerosUpTo(block.firstRow);
    strips.push_back(block);
    next = block.firstRow + block.rows;
  }
  addZerosUpTo(rows);
  return strips;
}

static Value multiplyStrips(BandBuilder &b, DotGeneralOp op, unsigned side,
                            const Band &axes, ArrayRef<Strip> strips) {
  const std::array<Factor, 2> factors = Factor::of(op);
  const Factor &other = factors[1 - side];
  int64_t row = factors[side].places[axes.row], terms = other.contracting[0];
  Span span;
  if (isInexact(elementOf(op)) && !b.known.assumeFinite)
    span = findSpan(b, b.isNotFinite(other.value), terms,
                    Band{.low = 0, .high = 0});

  SmallVector<Value> parts;
  for (const Strip &strip : strips) {
    Sizes shape = withSize(shapeOf(op), row, strip.rows);
    int64_t count = strip.value ? shapeOf(strip.value)[axes.column] : 0;
    Value part;
    if (strip.value) {
      std::array<Factor, 2> own = factors;
      own[side].value = strip.value;
      own[1 - side].value =
          b.sliceAlong(other.value, terms, strip.firstTerm, count);
      part = b.multiply(elementOf(op), own[0], own[1]);
    } else {
      part = b.constant(shape, elementOf(op));
    }
    if (span.first) {
      Value isBefore = b.compare(Comparison::LT, span.first, strip.firstTerm);
      Value isAfter =
          b.compare(Comparison::GE, span.last, strip.firstTerm + count);
      part = b.spoil(
          part, b.spread(b.either(isBefore, isAfter), shape, other.places));
    }
    parts.push_back(part);
  }
  return b.make<ConcatenateOp>(parts, row);
}

Value multiplyBlocks(BandBuilder &b, DotGeneralOp op) {
  constexpr int64_t kLeastZerosPerStrip = 4096;
  for (auto [side, factor] : llvm::enumerate(Factor::of(op))) {
    Sizes free = factor.getFreeDimensions();
    if (free.empty())
      continue;
    Band axes{free.back(), factor.contracting[0]};
    SmallVector<Strip> strips = findStrips(factor.value, axes);
    int64_t all = countOf(factor.value), kept = 0;
    for (const Strip &strip : strips)
      kept += strip.value ? countOf(strip.value) : 0;
    if (strips.empty() || 3 * kept > 2 * all ||
        all - kept < kLeastZerosPerStrip * std::ssize(strips))
      continue;
    explain(op.getLoc(),
            "the {0} factor is padded with zeros: {1} of its {2} elements are "
            "multiplied",
            side == 0 ? "left" : "right", kept, all);
    return multiplyStrips(b, op, side, axes, strips);
  }
  return {};
}

} // namespace mlir::topt::structure
