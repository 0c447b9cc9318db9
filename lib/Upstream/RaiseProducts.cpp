//===- RaiseProducts.cpp - From linalg to dot_general and convolution -----===//
//
// Only bodies and indexing maps are read, so a linalg.generic fares as a named
// op does.
//
//===----------------------------------------------------------------------===//

#include "Upstream/Steps.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::topt;
using upstream::Looped;

/// The two inputs whose products `op` sums, each widened or not.
static SmallVector<OpOperand *, 2> findFactors(linalg::LinalgOp op) {
  Operation *sum = upstream::getCombiner(op, 0);
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(sum))
    return {};
  Value sofar = op.getBlock()->getArguments().back();
  Operation *product =
      sum->getOperand(sum->getOperand(0) == sofar).getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(product))
    return {};
  SmallVector<OpOperand *, 2> factors;
  for (Value factor : product->getOperands()) {
    if (isa_and_present<arith::ExtFOp, arith::ExtSIOp>(factor.getDefiningOp()))
      factor = factor.getDefiningOp()->getOperand(0);
    auto element = dyn_cast<BlockArgument>(factor);
    if (!element || element.getOwner() != op.getBlock() || element == sofar ||
        element.getType().isInteger(1) ||
        op.isScalar(op.getMatchingOpOperand(element)))
      return {};
    factors.push_back(op.getMatchingOpOperand(element));
  }
  return factors;
}

static int64_t findLoop(ArrayRef<int64_t> loops, int64_t loop) {
  const int64_t *found = llvm::find(loops, loop);
  return found == loops.end() ? -1 : found - loops.begin();
}

static Value raiseContraction(TensorBuilder &t, linalg::LinalgOp op, Looped lhs,
                              Looped rhs, ArrayRef<int64_t> kept) {
  // The columns of the result should be those of the right factor.
  if (!kept.empty() && findLoop(rhs.loops, kept.back()) < 0)
    std::swap(lhs, rhs);
  Integers loops, batching[2], contracting[2];
  for (int64_t loop : lhs.loops) {
    int64_t right = findLoop(rhs.loops, loop);
    if (right < 0)
      continue;
    bool isBatch = llvm::is_contained(kept, loop);
    Integers *lists = isBatch ? batching : contracting;
    lists[0].push_back(findLoop(lhs.loops, loop));
    lists[1].push_back(right);
    if (isBatch)
      loops.push_back(loop);
  }
  for (auto [own, other] : {std::pair(&lhs, &rhs), std::pair(&rhs, &lhs)})
    for (int64_t loop : own->loops)
      if (findLoop(other->loops, loop) < 0)
        loops.push_back(loop);
  if (contracting[0].empty() ||
      loops.size() + contracting[0].size() != op.getNumLoops() ||
      !std::ranges::is_permutation(loops, kept))
    return {};
  Type type = typeOf(op->getResult(0))
                  .clone(entriesAt(op.getStaticLoopRanges(), loops));
  Value sums =
      DotGeneralOp::create(t.b, t.loc, type, lhs.value, rhs.value, batching[0],
                           batching[1], contracting[0], contracting[1]);
  return upstream::arrangeAs(t, {sums, loops}, op, op.getDpsInitOperand(0));
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

namespace {
/// An index of the image: `stride * place + dilation * tap`.
struct Slide {
  int64_t place, stride, tap, dilation;
};

/// A tensor with one dimension for each role, and where that is.
struct Layout {
  Integers shape, dimensions;
};
} // namespace

/// A loop, and the positive constant that multiplies it.
static std::optional<std::pair<int64_t, int64_t>> matchScaled(AffineExpr term) {
  constexpr int64_t kMostStep = 1 << 15;
  int64_t scale = 1;
  if (term.getKind() == AffineExprKind::Mul) {
    auto product = cast<AffineBinaryOpExpr>(term);
    auto constant = dyn_cast<AffineConstantExpr>(product.getRHS());
    scale = constant ? constant.getValue() : 0;
    term = product.getLHS();
  }
  auto loop = dyn_cast<AffineDimExpr>(term);
  if (!loop || scale <= 0 || scale > kMostStep)
    return std::nullopt;
  return {{loop.getPosition(), scale}};
}

static std::optional<Slide> matchSlide(AffineExpr index,
                                       ArrayRef<int64_t> kept) {
  if (index.getKind() != AffineExprKind::Add)
    return std::nullopt;
  auto place = matchScaled(cast<AffineBinaryOpExpr>(index).getLHS());
  auto tap = matchScaled(cast<AffineBinaryOpExpr>(index).getRHS());
  if (!place || !tap)
    return std::nullopt;
  if (!llvm::is_contained(kept, place->first))
    std::swap(place, tap);
  return Slide{place->first, place->second, tap->first, tap->second};
}

/// Joins the dimensions of each role, whose loops must be neighbours among
/// `loops`, and in order. A role with no loop gets a dimension of size 1.
static std::optional<Layout> layOut(ArrayRef<int64_t> shape,
                                    ArrayRef<int64_t> loops,
                                    ArrayRef<Integers> roles) {
  Layout layout{{}, Integers(roles.size(), -1)};
  auto add = [&](size_t role, int64_t size) {
    layout.dimensions[role] = std::ssize(layout.shape);
    layout.shape.push_back(size);
  };
  for (auto [role, own] : llvm::enumerate(roles))
    if (own.empty())
      add(role, 1);
  for (size_t at = 0; at < loops.size();) {
    const Integers *own = llvm::find_if(roles, [&](ArrayRef<int64_t> role) {
      return !role.empty() &&
             loops.drop_front(at).take_front(role.size()) == role;
    });
    if (own == roles.end())
      return std::nullopt;
    add(own - roles.begin(),
        ShapedType::getNumElements(shape.slice(at, own->size())));
    at += own->size();
  }
  if (layout.shape.size() != roles.size() ||
      llvm::is_contained(layout.dimensions, -1))
    return std::nullopt;
  return layout;
}

static Value reshapeOnce(TensorBuilder &t, Value value,
                         ArrayRef<int64_t> shape) {
  while (auto earlier = value.getDefiningOp<ReshapeOp>())
    value = earlier.getOperand();
  return shapeOf(value) == shape ? value : t.reshape(value, shape);
}

/// Takes off `image` the zeros around its `spatial` dimensions, and gives how
/// many there were before and after each.
static std::pair<Integers, Integers> stripZeros(Value &image,
                                                ArrayRef<int64_t> spatial) {
  Integers none(spatial.size(), 0);
  auto pad = image.getDefiningOp<PadOp>();
  if (!pad || !isAll(pad.getInterior(), 0) ||
      !(matchPattern(pad.getPaddingValue(), m_PosZeroFloat()) ||
        matchPattern(pad.getPaddingValue(), m_Zero())))
    return {none, none};
  for (int64_t other : otherDimensions(rankOf(image), spatial))
    if (pad.getLow()[other] != 0 || pad.getHigh()[other] != 0)
      return {none, none};
  image = pad.getOperand();
  return {entriesAt(pad.getLow(), spatial), entriesAt(pad.getHigh(), spatial)};
}

static Value raiseConvolution(TensorBuilder &t, linalg::LinalgOp op,
                              OpOperand *input, const Looped &kernel,
                              ArrayRef<int64_t> kept) {
  SmallVector<Slide> slides;
  Integers along, batch, groups, channels, features;
  for (AffineExpr index : op.getMatchingIndexingMap(input).getResults()) {
    if (auto plain = dyn_cast<AffineDimExpr>(index)) {
      int64_t loop = along.emplace_back(plain.getPosition());
      (!llvm::is_contained(kept, loop)          ? channels
       : llvm::is_contained(kernel.loops, loop) ? groups
                                                : batch)
          .push_back(loop);
    } else if (std::optional<Slide> slide = matchSlide(index, kept)) {
      along.push_back(slides.emplace_back(*slide).place);
    } else {
      return {};
    }
  }
  for (int64_t loop : kept)
    if (!llvm::is_contained(along, loop))
      features.push_back(loop);
  auto grouped = [&](Integers loops) {
    loops.insert(loops.begin(), groups.begin(), groups.end());
    return loops;
  };
  SmallVector<Integers> ofImage{batch, grouped(channels)},
      ofKernel{grouped(features), channels}, ofSums{batch, grouped(features)};
  Integers all = along;
  all.append(features);
  for (const Slide &slide : slides) {
    ofImage.push_back({slide.place});
    ofKernel.push_back({slide.tap});
    ofSums.push_back({slide.place});
    all.push_back(slide.tap);
  }
  Integers extents = op.getStaticLoopRanges();
  auto image = layOut(shapeOf(input->get()), along, ofImage);
  auto weights = layOut(shapeOf(kernel.value), kernel.loops, ofKernel);
  auto sums = layOut(entriesAt(extents, kept), kept, ofSums);
  if (slides.empty() || !image || !weights || !sums ||
      !std::ranges::is_permutation(all, sequence(0, std::ssize(extents))))
    return {};

  Value lhs = reshapeOnce(t, input->get(), image->shape);
  ArrayRef<int64_t> spatial = ArrayRef(image->dimensions).drop_front(2);
  auto [low, high] = stripZeros(lhs, spatial);
  Integers strides, dilations;
  for (auto [slide, dimension, after] : llvm::zip(slides, spatial, high)) {
    int64_t spare = image->shape[dimension] - 1 -
                    (extents[slide.place] - 1) * slide.stride -
                    (extents[slide.tap] - 1) * slide.dilation;
    if (spare < 0)
      return {};
    // An image may have room for more windows than the result takes.
    if (spare >= slide.stride)
      after -= spare;
    strides.push_back(slide.stride);
    dilations.push_back(slide.dilation);
  }
  RankedTensorType type = typeOf(op->getResult(0));
  Value result = ConvolutionOp::create(
      t.b, t.loc, type.clone(sums->shape), lhs,
      reshapeOnce(t, kernel.value, weights->shape), image->dimensions,
      weights->dimensions, sums->dimensions, strides, low, high,
      Integers(slides.size(), 1), dilations,
      SmallVector<bool>(slides.size(), false),
      ShapedType::getNumElements(entriesAt(extents, groups)),
      /*batch_group_count=*/1);
  return reshapeOnce(t, result, type.getShape());
}

Value upstream::raiseProduct(TensorBuilder &t, linalg::LinalgOp op) {
  SmallVector<OpOperand *, 2> factors = findFactors(op);
  std::optional<Integers> kept = getLoops(op, op.getDpsInitOperand(0));
  if (factors.empty() || !kept)
    return {};
  std::optional<Looped> lhs = viewByLoops(t, op, factors[0]),
                        rhs = viewByLoops(t, op, factors[1]);
  if (lhs && rhs)
    return raiseContraction(t, op, *lhs, *rhs, *kept);
  if (lhs || rhs)
    return raiseConvolution(t, op, factors[lhs ? 1 : 0], lhs ? *lhs : *rhs,
                            *kept);
  return {};
}
