//===- ImageLayouts.cpp - Networks of convolutions, features last ---------===//

#include "Dialect/Topt/Queries.h"
#include "Import/Handlers/TensorBuilder.h"
#include "Support/DeadCode.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt {
#define GEN_PASS_DEF_LAYOUTIMAGESPASS
#include "Transforms/Passes.h.inc"

/// Fewer features leave most of a vector empty.
constexpr int64_t kLeastFeatures = 8;

static int64_t countPixels(Value tensor, ArrayRef<int64_t> dimensions) {
  return ShapedType::getNumElements(
      entriesAt(shapeOf(tensor), dimensions.drop_front(2)));
}

static bool hasFeaturesLast(ArrayRef<int64_t> dimensions) {
  return dimensions[1] + 1 == std::ssize(dimensions);
}

static bool hasFeaturesForLanes(ConvolutionOp op) {
  return hasPlainShapes(op) &&
         shapeOf(op)[op.getOutputDimensions()[1]] >= kLeastFeatures;
}

/// Rather than the gradient of a kernel, whose own kernel is an image.
static bool givesImage(ConvolutionOp op) {
  return op.getBatchGroupCount() == 1 &&
         countPixels(op, op.getOutputDimensions()) >=
             countPixels(op.getRhs(), op.getKernelDimensions());
}

/// Whether `op` can work in any order of dimensions, and gives the same one.
static bool followsLayout(Operation *op) {
  return (isElementwise(op) || isa<ConcatenateOp, PadOp, ReduceWindowOp,
                                   SelectAndScatterOp, SliceOp>(op)) &&
         hasPlainShapes(op);
}

/// The order of a window's elements settles ties, and matters to a combiner.
static bool keepsWindowsInOrder(Operation *op, ArrayRef<int64_t> order) {
  auto window = op->getAttrOfType<DenseI64ArrayAttr>("window_dimensions");
  return !window ||
         llvm::is_sorted(llvm::filter_to_vector(
             order, [&](int64_t dimension) { return window[dimension] > 1; }));
}

static bool feedsConvolution(Operation *op) {
  SetVector<Operation *> users(llvm::from_range, op->getUsers());
  for (size_t i = 0; i < users.size(); ++i) {
    if (auto next = dyn_cast<ConvolutionOp>(users[i]);
        next && hasFeaturesForLanes(next))
      return true;
    if (followsLayout(users[i]))
      users.insert_range(users[i]->getUsers());
  }
  return false;
}

namespace {

/// Each op that it moves to another layout is followed by a transpose, which
/// its readers look through if they can.
class LayoutAssigner {
public:
  void visit(Operation *op);

private:
  /// Dimension `i` of the result is dimension `order[i]` of `value`.
  Value arrange(TensorBuilder &b, Value value, ArrayRef<int64_t> order);
  Value arrangeKernel(TensorBuilder &b, Value value, ArrayRef<int64_t> order);
  /// Gives `op` results in that order, and its readers what they had.
  void arrangeResults(Operation *op, ArrayRef<int64_t> order,
                      bool spreads = true);
  void visitConvolution(ConvolutionOp op);
  void follow(Operation *op, ArrayRef<int64_t> order);

  /// By the transposes back.
  DenseMap<Value, Sizes> orders;
  std::map<std::tuple<void *, Block *, Sizes>, Value> arranged;
};

} // namespace

Value LayoutAssigner::arrange(TensorBuilder &b, Value value,
                              ArrayRef<int64_t> order) {
  if (auto found = orders.find(value);
      found != orders.end() && found->second == order)
    return value.getDefiningOp()->getOperand(0);
  if (countsFromZero(order))
    return value;
  Value &known = arranged[{value.getAsOpaquePointer(), b.b.getInsertionBlock(),
                           Sizes(order)}];
  if (!known)
    known = b.transpose(value, order);
  return known;
}

/// Moving the last dimension alone transposes a matrix, which is fast. The
/// other moves then keep rows whole, and fuse into their reader.
Value LayoutAssigner::arrangeKernel(TensorBuilder &b, Value value,
                                    ArrayRef<int64_t> order) {
  if (orders.contains(value))
    return arrange(b, value, order);
  Sizes first = otherDimensions(rankOf(value), order.back());
  first.push_back(order.back());
  return arrange(b, arrange(b, value, first),
                 entriesAt(invertPermutationVector(first), order));
}

void LayoutAssigner::arrangeResults(Operation *op, ArrayRef<int64_t> order,
                                    bool spreads) {
  OpBuilder builder(op->getBlock(), std::next(op->getIterator()));
  TensorBuilder b(builder, op->getLoc());
  for (Value result : op->getResults()) {
    result.setType(typeOf(result).clone(entriesAt(shapeOf(result), order)));
    Value back = b.transpose(result, invertPermutationVector(order));
    result.replaceAllUsesExcept(back, back.getDefiningOp());
    if (spreads)
      orders[back] = Sizes(order);
  }
}

void LayoutAssigner::visitConvolution(ConvolutionOp op) {
  Sizes input(op.getInputDimensions()), kernel(op.getKernelDimensions()),
      output(op.getOutputDimensions());
  bool isFed = orders.contains(op.getLhs()) || orders.contains(op.getRhs());
  // Alone, only a strided one of many groups gains more than two transposes
  // cost.
  bool isSlow = op.getFeatureGroupCount() >= kLeastFeatures &&
                !isAll(op.getWindowStrides(), 1);
  if (!hasFeaturesForLanes(op) ||
      !(isFed || (givesImage(op) && !hasFeaturesLast(output) &&
                  (isSlow || feedsConvolution(op)))))
    return;

  // An image's list is the batch, the features and the rest. A kernel's is the
  // output features, the input features and the rest.
  auto asImage = [](ArrayRef<int64_t> list) {
    Sizes order{list[0]};
    llvm::append_range(order, list.drop_front(2));
    order.push_back(list[1]);
    return order;
  };
  auto asKernel = [](ArrayRef<int64_t> list, size_t last) {
    Sizes order(list.drop_front(2));
    order.append({list[1 - last], list[last]});
    return order;
  };
  auto renumber = [](ArrayRef<int64_t> list, ArrayRef<int64_t> order) {
    return entriesAt(invertPermutationVector(order), list);
  };
  auto swapFirst = [](Sizes list) {
    std::swap(list[0], list[1]);
    return list;
  };
  // The operands of a kernel's gradient are images, whose batch it sums over.
  bool isImage = givesImage(op);
  Sizes inputOrder = isImage ? asImage(input) : asImage(swapFirst(input));
  Sizes kernelOrder =
      isImage ? asKernel(kernel, 0) : asImage(swapFirst(kernel));
  Sizes outputOrder = isImage ? asImage(output) : asKernel(output, 1);

  OpBuilder builder(op);
  TensorBuilder b(builder, op.getLoc());
  op->setOperands({arrange(b, op.getLhs(), inputOrder),
                   arrangeKernel(b, op.getRhs(), kernelOrder)});
  op.setInputDimensions(renumber(input, inputOrder));
  op.setKernelDimensions(renumber(kernel, kernelOrder));
  op.setOutputDimensions(renumber(output, outputOrder));
  if (!countsFromZero(outputOrder))
    arrangeResults(op, outputOrder, /*spreads=*/isImage);
}

void LayoutAssigner::follow(Operation *op, ArrayRef<int64_t> order) {
  OpBuilder builder(op);
  TensorBuilder b(builder, op->getLoc());
  for (OpOperand &operand : op->getOpOperands())
    if (rankOf(operand.get()) != 0)
      operand.set(arrange(b, operand.get(), order));
  if (auto joined = dyn_cast<ConcatenateOp>(op))
    joined.setDimension(positionIn(order, joined.getDimension()));
  // Each of their lists has an entry for each dimension.
  for (StringAttr name : op->getName().getAttributeNames())
    if (auto list = op->getAttrOfType<DenseI64ArrayAttr>(name))
      op->setAttr(name, builder.getDenseI64ArrayAttr(entriesAt(list, order)));
  arrangeResults(op, order);
}

void LayoutAssigner::visit(Operation *op) {
  if (auto convolution = dyn_cast<ConvolutionOp>(op))
    return visitConvolution(convolution);
  for (Value operand : op->getOperands())
    if (orders.contains(operand) && followsLayout(op) &&
        keepsWindowsInOrder(op, orders[operand]))
      return follow(op, Sizes(orders[operand]));
}

/// A product then reads its windows where they lie, and packs none of them.
static void padApart(ConvolutionOp op) {
  auto isNegative = [](int64_t width) { return width < 0; };
  ArrayRef<int64_t> input = op.getInputDimensions();
  // With one feature into or out of a group, too few reads would repay a copy.
  Sizes features = entriesAt(shapeOf(op.getRhs()), op.getKernelDimensions());
  auto groups = static_cast<int64_t>(op.getFeatureGroupCount());
  bool isDepthwise = groups != 1 && (features[0] == groups || features[1] == 1);
  if (!hasFeaturesForLanes(op) || !hasFeaturesLast(input) ||
      !hasFeaturesLast(op.getOutputDimensions()) || !givesImage(op) ||
      isDepthwise || !isAll(op.getLhsDilation(), 1) ||
      (isAll(op.getPaddingLow(), 0) && isAll(op.getPaddingHigh(), 0)) ||
      llvm::any_of(op.getPaddingLow(), isNegative) ||
      llvm::any_of(op.getPaddingHigh(), isNegative))
    return;
  Sizes low(input.size()), high(input.size()), padded(shapeOf(op.getLhs())),
      none(input.size());
  for (auto [i, dimension] : llvm::enumerate(input.drop_front(2))) {
    low[dimension] = op.getPaddingLow()[i];
    high[dimension] = op.getPaddingHigh()[i];
    padded[dimension] += low[dimension] + high[dimension];
  }
  if (ShapedType::getNumElements(padded) > 2 * countOf(op.getLhs()))
    return;
  OpBuilder builder(op);
  TensorBuilder b(builder, op.getLoc());
  Value zero = b.splat(elementOf(op.getLhs()), {}, 0.0);
  op.getLhsMutable().set(
      PadOp::create(builder, op.getLoc(), op.getLhs(), zero, low, high, none));
  op.setPaddingLow(ArrayRef(none).drop_front(2));
  op.setPaddingHigh(ArrayRef(none).drop_front(2));
}

namespace {
struct LayOutImages : impl::LayOutImagesPassBase<LayOutImages> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>(
        [&](Operation *op) { ops.push_back(op); });
    if (llvm::none_of(ops, llvm::IsaPred<ConvolutionOp>))
      return markAllAnalysesPreserved();
    LayoutAssigner assigner;
    for (Operation *op : ops)
      assigner.visit(op);
    getOperation().walk(padApart);
    eraseDeadCode(getOperation().front());
  }
};
} // namespace

} // namespace mlir::topt
