//===- WindowRules.cpp - Long windows as several short ones ---------------===//

#include "Transforms/Simplify.h"

#include "mlir/IR/Matchers.h"

namespace mlir::topt {

namespace {

/// What a reduce_window does along one dimension. The default is nothing.
struct Slide {
  int64_t window = 1, stride = 1, baseDilation = 1, dilation = 1, low = 0,
          high = 0;

  int64_t countPlaces(int64_t size) const {
    int64_t room =
        (size - 1) * baseDilation + low + high - (window - 1) * dilation;
    return room < 0 ? 0 : room / stride + 1;
  }
};
using Slides = SmallVector<Slide>;

} // namespace

static Slides getSlides(ReduceWindowOp op) {
  Slides slides;
  for (auto [window, stride, baseDilation, dilation, low, high] :
       llvm::zip_equal(op.getWindowDimensions(), op.getWindowStrides(),
                       op.getBaseDilations(), op.getWindowDilations(),
                       op.getPaddingLow(), op.getPaddingHigh()))
    slides.push_back({window, stride, baseDilation, dilation, low, high});
  return slides;
}

static Sizes getResultShape(ArrayRef<int64_t> shape, ArrayRef<Slide> slides) {
  Sizes places;
  for (auto [size, slide] : llvm::zip_equal(shape, slides))
    places.push_back(slide.countPlaces(size));
  return places;
}

/// In terms, of which a store is worth several.
static double getCost(ArrayRef<int64_t> shape, ArrayRef<Slide> slides) {
  constexpr double kStoreCost = 6;
  double places = 1, terms = 1;
  for (auto [size, slide] : llvm::zip_equal(shape, slides)) {
    places *= double(slide.countPlaces(size));
    terms *= double(slide.window);
  }
  return places * (terms + kStoreCost);
}

/// Whether its terms may be combined in any groups, each with the init.
static bool canRegroup(ReduceWindowOp op) {
  Operation *combiner =
      op.getNumResults() == 1 ? getPlainOp(op.getCombiner()) : nullptr;
  Type element = elementOf(op.getResult(0));
  if (!combiner || isa<ComplexType>(element) || !hasPlainShapes(op))
    return false;
  if (isa<AndOp, MaxOp, MinOp, OrOp>(combiner))
    return true;
  // A narrow float would be rounded between the groups.
  Value init = op.getInits()[0];
  return getArithmeticType(element) == element &&
         (isa<AddOp>(combiner)
              ? matchPattern(init, m_Zero()) ||
                    matchPattern(init, m_AnyZeroFloat())
              : isa<MulOp>(combiner) && (matchPattern(init, m_One()) ||
                                         matchPattern(init, m_OneFloat())));
}

/// As `like`, but on `x` and with `slides`.
static Value emitWindow(GraphBuilder &b, ReduceWindowOp like, Value x,
                        ArrayRef<Slide> slides) {
  auto getAll = [&](int64_t Slide::*field) {
    return llvm::map_to_vector(slides, std::mem_fn(field));
  };
  auto op = b.make<ReduceWindowOp>(
      Type(typeOf(x).clone(getResultShape(shapeOf(x), slides))), x,
      like.getInits(), getAll(&Slide::window), getAll(&Slide::stride),
      getAll(&Slide::baseDilation), getAll(&Slide::dilation),
      getAll(&Slide::low), getAll(&Slide::high));
  b.rewriter.cloneRegionBefore(like.getCombiner(), op.getCombiner(),
                               op.getCombiner().end());
  return op.getResult(0);
}

/// A box is a window along one dimension, and then one along the others.
static Value separateDimensions(GraphBuilder &b, ReduceWindowOp op) {
  Slides rest = getSlides(op), first(rest.size());
  auto isLong = [](const Slide &slide) { return slide.window > 1; };
  if (llvm::count_if(rest, isLong) < 2 || !canRegroup(op))
    return nullptr;
  Value x = op.getInputs()[0];
  double whole = getCost(shapeOf(x), rest);
  size_t d = llvm::find_if(rest, isLong) - rest.begin();
  std::swap(first[d], rest[d]);
  if (1.5 * (getCost(shapeOf(x), first) +
             getCost(getResultShape(shapeOf(x), first), rest)) >
      whole)
    return nullptr;
  return emitWindow(b, op, emitWindow(b, op, x, first), rest);
}

/// A window of `a * b + r` is `b` windows of `a`, which its neighbours share,
/// and one of `r`. Repeated, that leaves work logarithmic in the width. Nothing
/// is subtracted, so no error or infinity outlasts its own windows.
static Value shareShortWindows(GraphBuilder &b, ReduceWindowOp op) {
  Slides slides = getSlides(op), inner(slides.size()), outer = slides,
         rest = slides;
  if (slides.empty() || !canRegroup(op))
    return nullptr;
  size_t d =
      std::ranges::max_element(slides, {}, &Slide::window) - slides.begin();
  const Slide &slide = slides[d];
  int64_t width = 8;
  for (int64_t divisor : {12, 11, 5, 6, 7, 10, 9, 8})
    width = slide.window % divisor == 0 ? divisor : width;
  int64_t groups = slide.window / width, left = slide.window % width;
  if (groups < 2)
    return nullptr;

  inner[d] = slide;
  inner[d].window = width;
  inner[d].stride = 1;
  outer[d] = {.window = groups,
              .stride = slide.stride,
              .dilation = width * slide.dilation,
              .high = -left * slide.dilation};
  rest[d].window = left;
  rest[d].low -= groups * width * slide.dilation;
  Value x = op.getInputs()[0];
  double cost = getCost(shapeOf(x), inner) +
                getCost(getResultShape(shapeOf(x), inner), outer) +
                (left ? getCost(shapeOf(x), rest) : 0);
  if (1.5 * cost > getCost(shapeOf(x), slides))
    return nullptr;
  Value total = emitWindow(b, op, emitWindow(b, op, x, inner), outer);
  return left
             ? b.apply(op.getCombiner(), {total, emitWindow(b, op, x, rest)})[0]
             : total;
}

void addWindowRules(Rules &rules) {
  rules.add(separateDimensions);
  rules.add(shareShortWindows);
}

} // namespace mlir::topt
