//===- OpenWindows.cpp - Windows whose sizes or padding are open ----------===//

#include "Import/Handlers/Builtins.h"
#include "Import/Open/OpenSizes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::topt;

namespace {
/// What is done to an input before windows slide over it.
struct Spreading {
  /// `edges` has the low and the high padding of each of `dimensions`, and
  /// `dilations` their dilations.
  Spreading(ForeignOp &op, int64_t rank, ArrayRef<int64_t> dimensions,
            GraphShape &edges, GraphShape &dilations, bool takesAll);

  Value apply(ForeignOp &op, Value input, Value padding) const {
    return isNeeded ? op.pad(input, padding, low, high, interior) : input;
  }

  GraphShape low, high, interior;
  bool isNeeded = false;
};
} // namespace

/// Takes the dimensions with an open amount out of both lists, or all with
/// `takesAll`.
Spreading::Spreading(ForeignOp &op, int64_t rank, ArrayRef<int64_t> dimensions,
                     GraphShape &edges, GraphShape &dilations, bool takesAll)
    : low(Integers(rank, 0)), high(low), interior(low) {
  for (auto [i, d] : llvm::enumerate(dimensions)) {
    GraphShape amounts{edges[2 * i], edges[2 * i + 1], dilations[i]};
    if (takesAll ? amounts == GraphShape{0, 0, 1} : amounts.isKnown())
      continue;
    isNeeded = true;
    low[d] = std::exchange(edges[2 * i], 0);
    high[d] = std::exchange(edges[2 * i + 1], 0);
    interior[d] = op.subtract(std::exchange(dilations[i], 1), 1);
  }
}

static LogicalResult importOpenConvolution(ForeignOp &op) {
  if (!op.hasArity(3, 1) || !op.hasDimension(op.operands[0], 1))
    return failure();
  Value &input = op.operands[0];
  int64_t rank = rankOf(input), spatial = rank - 2;
  GraphShape edges = op.popSizes("padding", 2 * spatial);
  GraphShape dilations;
  for (int64_t dilation : op.list("lhs_dilation", spatial, 1))
    dilations.push_back(std::max<int64_t>(dilation, 0));
  Integers layout = setConvolutionLayouts(op).input;
  if (!op.require(std::ssize(layout) == rank &&
                      std::ssize(dilations) == spatial &&
                      otherDimensions(rank, layout).empty(),
                  "needs a layout and an 'lhs_dilation' that fit its input"))
    return failure();
  Spreading spreading(op, rank, ArrayRef(layout).drop_front(2), edges,
                      dilations, /*takesAll=*/false);
  input = spreading.apply(op, input, op.splat(elementOf(input), {}, 0));
  op.shadow("padding", edges.getStatic());
  op.shadow("lhs_dilation", dilations.getStatic());
  return op.importAs("stablehlo.convolution");
}

namespace {
class OpenReduceWindow {
public:
  OpenReduceWindow(ForeignOp &op, size_t count)
      : op(op), count(count), rank(rankOf(op.operands[0])),
        edges(op.popSizes("padding", 2 * rank)),
        windowDilations(op.popSizes("window_dilations", rank)),
        baseDilations(op.popSizes("base_dilations", rank)),
        strides(op.popSizes("window_strides", rank)),
        window(op.popSizes("window_dimensions", rank)) {}

  LogicalResult import() {
    if (!op.isSound() || !addCalledCombiner(op, combiner))
      return failure();
    if (std::optional<int64_t> d = findCumulativeDimension())
      return op.replace(scanIfWhole(*d));
    if (!window.isKnown() || !strides.isKnown() || !windowDilations.isKnown())
      return op.replace(reduceGathered());
    spreadInputs(/*takesAll=*/false);
    op.shadow("padding", edges.getStatic());
    op.shadow("window_dilations", windowDilations.getStatic());
    op.shadow("base_dilations", baseDilations.getStatic());
    op.shadow("window_strides", strides.getStatic());
    op.shadow("window_dimensions", window.getStatic());
    return op.importAs("stablehlo.reduce_window");
  }

private:
  ValueRange getInputs() { return ValueRange(op.operands).take_front(count); }
  ValueRange getInits() { return ValueRange(op.operands).drop_front(count); }
  AffineExpr formOf(GraphSize size) {
    return op.open->forms.valueOf(op.toScalar(size));
  }

  void spreadInputs(bool takesAll) {
    Spreading spreading(op, rank, sequence(0, rank), edges, baseDilations,
                        takesAll);
    for (size_t i : llvm::seq(count))
      op.operands[i] =
          spreading.apply(op, op.operands[i], op.operands[count + i]);
  }

  /// The one dimension along which there is an open window, if each window ends
  /// or starts at its own place.
  std::optional<int64_t> findCumulativeDimension() {
    GraphShape ones(Integers(rank, 1));
    Integers moving = llvm::filter_to_vector(llvm::seq(rank), [&](int64_t d) {
      return window[d] != 1 || edges[2 * d] != 0 || edges[2 * d + 1] != 0;
    });
    if (strides != ones || baseDilations != ones || windowDilations != ones ||
        moving.size() != 1 || window.isKnown())
      return std::nullopt;
    int64_t d = moving[0];
    GraphSize low = edges[2 * d], high = edges[2 * d + 1];
    bool fits = (low == 0 || high == 0) &&
                formOf(low == 0 ? high : low) ==
                    op.open->forms.simplify(formOf(window[d]) - 1);
    return fits ? std::optional(d) : std::nullopt;
  }

  /// Such a window that is as long as its dimension is how JAX writes `cumsum`.
  /// Where that cannot be proved, the sizes decide when the program runs.
  SmallVector<Value> scanIfWhole(int64_t d) {
    auto scan = [&](ValueRange) -> SmallVector<Value> {
      auto made =
          ScanOp::create(op.b, op.loc, getInputs().getTypes(), getInputs(),
                         getInits(), d, /*reverse=*/edges[2 * d] == 0);
      IRMapping copies;
      combiner.cloneInto(&made.getCombiner(), copies);
      return made.getResults();
    };
    if (formOf(window[d]) == op.open->forms.sizeOf(op.operands[0], d))
      return scan({});
    GraphShape shape = op.sizesOf(op.operands[0]);
    Value slides =
        op.compare(Comparison::LT, window[d].getOpen(), op.toScalar(shape[d]));
    auto choice = CaseOp::create(op.b, op.loc, getInputs().getTypes(),
                                 op.convert(slides, op.b.getI32Type()),
                                 /*branchesCount=*/2);
    op.fill(choice.getBranches()[0], {}, scan);
    op.fill(choice.getBranches()[1], {},
            [&](ValueRange) { return reduceGathered(); });
    return llvm::map_to_vector(choice.getResults(), [&](Value result) {
      return op.reshape(result, shape);
    });
  }

  /// Gives each window dimensions of its own, and reduces those. The gathers
  /// fuse into the reduction.
  SmallVector<Value> reduceGathered() {
    spreadInputs(/*takesAll=*/true);
    Integers reduced;
    for (int64_t d : llvm::seq(rank)) {
      if (window[d] == 1 && strides[d] == 1)
        continue;
      for (GraphSize size : {window[d], strides[d], windowDilations[d]}) {
        op.require(!size.isAtMost(0),
                   "needs positive windows, strides and dilations");
        op.requireLater(size, Comparison::GT, 0,
                        "has a window, stride or dilation of {0}");
      }
      if (!op.isSound())
        return {};
      int64_t at = d + std::ssize(reduced);
      GraphSize size = op.sizeOf(op.operands[0], at);
      GraphSize room =
          op.subtract(size, op.span(window[d], windowDilations[d]));
      GraphShape shape{
          op.divide(op.larger(op.add(room, strides[d]), 0), strides[d]),
          window[d]};
      Value starts = op.progression(shape, 0, 0, strides[d]);
      Value indices = op.apply<AddOp>(
          starts, op.progression(shape, 1, 0, windowDilations[d]));
      for (size_t i : llvm::seq(count))
        op.operands[i] = op.gather(op.operands[i], at, indices);
      reduced.push_back(at + 1);
    }
    op.set("dimensions", reduced);
    return op.create(ReduceOp::getOperationName())->getResults();
  }

  ForeignOp &op;
  size_t count;
  int64_t rank;
  GraphShape edges, windowDilations, baseDilations, strides, window;
  Region combiner;
};
} // namespace

static LogicalResult importOpenReduceWindow(ForeignOp &op) {
  size_t count = std::max<size_t>(op.types.size(), 1);
  if (!op.hasArity(2 * count + 5, count) ||
      !op.require(llvm::all_equal(llvm::map_to_vector(
                      ArrayRef(op.operands).take_front(count), rankOf)),
                  "needs inputs of one shape"))
    return failure();
  return OpenReduceWindow(op, count).import();
}

void Builtins::addOpenWindows() {
  ops["stablehlo.dynamic_conv"].open = importOpenConvolution;
  customCalls["stablehlo.dynamic_reduce_window"].open = importOpenReduceWindow;
}
