//===- Windows.cpp - Tiles of ops with a sliding window -------------------===//

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/Tiling/Plan.h"

namespace mlir::topt::tiling {
namespace {

/// The part of a padded input that the windows of a tile cover. Along a loop
/// that is cut, the padding moves out of the op and into that part.
struct Halo {
  Halo(Tiler &t, Box box)
      : t(t), box(std::move(box)), paddings(std::ssize(this->box.sizes)) {}

  void cover(int64_t d, int64_t loop, OpFoldResult window, int64_t stride,
             int64_t dilation) {
    box.offsets[d] = t.apply(t.s0 * stride, t.tile.offsets[loop]);
    AffineExpr span = (t.s0 - 1) * stride + (t.s1 - 1) * dilation + 1;
    Mixed operands{t.tile.sizes[loop], window};
    box.sizes[d] = stride == 1
                       ? t.apply(span, operands)
                       : t.max({span, t.getAffineConstantExpr(0)}, operands);
  }

  void takeOver(int64_t d, int64_t &low, int64_t &high, int64_t &dilation) {
    paddings.low[d] = std::exchange(low, 0);
    paddings.high[d] = std::exchange(high, 0);
    paddings.interior[d] = std::exchange(dilation, 1) - 1;
  }

  Value take(Value input, Value padding) {
    return t.takePadded(input, padding, paddings, box);
  }

  Tiler &t;
  Box box;
  Paddings paddings;
};

} // namespace

static Operation *tileReduceWindow(Tiler &t, ReduceWindowOp op) {
  Halo halo(t, t.getWhole(op.getInputs().front()));
  Sizes low(op.getPaddingLow()), high(op.getPaddingHigh());
  Sizes dilations(op.getBaseDilations());
  for (int64_t d : llvm::seq(std::ssize(low))) {
    if (!t.isCut[d])
      continue;
    halo.cover(d, d, t.getIndexAttr(op.getWindowDimensions()[d]),
               op.getWindowStrides()[d], op.getWindowDilations()[d]);
    halo.takeOver(d, low[d], high[d], dilations[d]);
  }
  SmallVector<Value> operands;
  for (auto [input, init] : llvm::zip_equal(op.getInputs(), op.getInits()))
    operands.push_back(halo.take(input, init));
  llvm::append_range(operands, op.getInits());
  auto copy = cast<ReduceWindowOp>(t.copyOn(operands));
  copy.setPaddingLow(low);
  copy.setPaddingHigh(high);
  copy.setBaseDilations(dilations);
  return copy;
}

static Plan planReduceWindow(ReduceWindowOp op) {
  Plan plan(op);
  plan.emit = [op](Tiler &t) { return tileReduceWindow(t, op); };
  return plan;
}

static Operation *tileConvolution(Tiler &t, ConvolutionOp op) {
  ArrayRef<int64_t> inputs = op.getInputDimensions();
  ArrayRef<int64_t> outputs = op.getOutputDimensions();
  Halo halo(t, t.getOperandTile(0));
  Box kernel = t.getOperandTile(1);

  int64_t groups = op.getFeatureGroupCount();
  if (groups > 1 && t.isCut[outputs[1]]) {
    groups = t.getTileType().getDimSize(outputs[1]);
    if (ShapedType::isDynamic(groups))
      return t.refuse("the number of groups is an attribute, so the size of a "
                      "tile must divide that of the features");
    int64_t width = shapeOf(op.getRhs())[op.getKernelDimensions()[1]];
    halo.box.offsets[inputs[1]] =
        t.apply(t.s0 * width, t.tile.offsets[outputs[1]]);
    halo.box.sizes[inputs[1]] = t.getIndexAttr(groups * width);
  }

  Sizes low(op.getPaddingLow()), high(op.getPaddingHigh());
  Sizes dilations(op.getLhsDilation());
  for (size_t i : llvm::seq(low.size())) {
    if (!t.isCut[outputs[i + 2]])
      continue;
    halo.cover(inputs[i + 2], outputs[i + 2],
               kernel.sizes[op.getKernelDimensions()[i + 2]],
               op.getWindowStrides()[i], op.getRhsDilation()[i]);
    halo.takeOver(inputs[i + 2], low[i], high[i], dilations[i]);
  }
  RankedTensorType scalar = scalarOf(elementOf(op.getLhs()));
  Value zero = ConstantOp::create(
      t, scalar, DenseElementsAttr::get(scalar, zeroOf(op.getLhs())));
  Value lhs = halo.take(op.getLhs(), zero);
  auto copy = cast<ConvolutionOp>(t.copyOn({lhs, t.take(op.getRhs(), kernel)}));
  copy.setPaddingLow(low);
  copy.setPaddingHigh(high);
  copy.setLhsDilation(dilations);
  copy.setFeatureGroupCount(groups);
  return copy;
}

static Plan planConvolution(ConvolutionOp op) {
  Plan plan(op);
  ArrayRef<int64_t> kernel = op.getKernelDimensions();
  ArrayRef<int64_t> outputs = op.getOutputDimensions();
  Sizes weights = entriesAt(shapeOf(op.getRhs()), kernel);
  plan.operands[0][op.getInputDimensions()[0]] = outputs[0];
  plan.operands[1][kernel[0]] = outputs[1];
  for (int64_t d : kernel.drop_front())
    plan.reduced.emplace_back(op.getRhs(), d);
  if (op.getBatchGroupCount() > 1)
    plan.forbid(outputs.take_front(2), "the batch is in groups");
  if (int64_t groups = op.getFeatureGroupCount();
      groups > 1 && (groups != weights[0] || ShapedType::isDynamic(weights[1])))
    plan.forbid(outputs[1], "a tile could hold a part of a group");
  if (llvm::is_contained(weights, 0))
    plan.forbid(outputs.drop_front(2), "the kernel is empty");
  plan.emit = [op](Tiler &t) { return tileConvolution(t, op); };
  return plan;
}

static Plan planSelectAndScatter(SelectAndScatterOp op) {
  Plan plan(op);
  for (int64_t d : llvm::seq(rankOf(op)))
    if (op.getWindowDimensions()[d] != 1 || op.getWindowStrides()[d] != 1 ||
        op.getPaddingLow()[d] != 0 || op.getPaddingHigh()[d] != 0)
      plan.forbid(d, "the window moves along it");
  plan.alignAll();
  return plan;
}

void addWindowPlanners(Planners &planners) {
  planners.add(planConvolution);
  planners.add(planReduceWindow);
  planners.add(planSelectAndScatter);
}

} // namespace mlir::topt::tiling
