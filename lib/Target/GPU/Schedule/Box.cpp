//===- Box.cpp - The points of a stage that blocks compute ----------------===//

#include "Target/GPU/Schedule/Box.h"

namespace mlir::topt::simt {

Box Box::of(const StageInfo &stage, const Box &tile) {
  Box box = tile;
  for (const Size &extent : stage.getExtents().drop_front(tile.spans.size()))
    box.spans.push_back(
        {static_cast<unsigned>(box.spans.size()), 0, extent, extent});
  return box;
}

Box Box::select(LoopSet loops) const {
  return {llvm::filter_to_vector<4>(
      spans, [&](const Span &span) { return loops & loopBit(span.loop); })};
}

Extents Box::getSizes() const {
  return llvm::map_to_vector(spans, std::mem_fn(&Span::size));
}

int64_t Box::getGrain() const {
  int64_t grain = 1;
  for (const Span &span : llvm::reverse(spans)) {
    grain *= std::gcd(span.size.getContent(), span.extent.getContent());
    if (span.isRagged())
      break;
  }
  return grain;
}

int64_t Box::getAlignment(ArrayRef<int64_t> strides) const {
  int64_t alignment = kWidestAccess;
  for (const Span &span : spans)
    for (const IndexExpr::Term &term : span.begin.getTerms())
      alignment =
          std::gcd(alignment, term.factor.getContent() * strides[span.loop]);
  return alignment;
}

/// Whether each `width` points in a row are one element or one aligned span.
static bool isWide(const Box &box, const Access &access, int64_t width) {
  int64_t stride = access.strides[box.spans.back().loop];
  if (std::abs(stride) > 1)
    return false;
  // The innermost loops, as far as they step through memory evenly.
  Size run = 1;
  int64_t unaligned = 0;
  bool isWhole = true;
  for (const Span &span : llvm::reverse(box.spans)) {
    if (!isWhole || (access.irregular & loopBit(span.loop)) ||
        access.exactStrides[span.loop] != run * stride)
      break;
    unaligned += run.getContent() % width != 0;
    isWhole = span.size == span.extent;
    run *= span.size;
  }
  if (run.getContent() % width != 0 && run != box.countPoints())
    return false;
  if (stride == 0)
    return true;
  auto isUnaligned = [&](const IndexExpr::Term &term) {
    return term.factor.getContent() % width != 0;
  };
  return !access.isConditional &&
         box.getAlignment(access.strides) % width == 0 &&
         (access.position.getOffset() + (stride < 0)).getContent() % width ==
             0 &&
         llvm::count_if(access.position.getTerms(), isUnaligned) == unaligned;
}

int64_t Box::getWidth(ArrayRef<Access> accesses, int64_t most) const {
  if (spans.empty())
    return 1;
  int64_t width = roundDownToPower(std::min(most, kWidestAccess));
  if (isRagged())
    width = std::gcd(width, getGrain());
  for (const Access &access : accesses) {
    if (access.strides[spans.back().loop] != 0)
      width = std::min(width, kWidestAccess /
                                  getElementBytes(access.source.getType()));
    while (width > 1 && !isWide(*this, access, width))
      width /= 2;
  }
  return width;
}

} // namespace mlir::topt::simt
