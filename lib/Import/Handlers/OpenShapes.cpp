//===- OpenShapes.cpp - Moves of data by open amounts ---------------------===//

#include "Import/Handlers/Builtins.h"
#include "Import/Open/OpenSizes.h"

using namespace mlir;
using namespace mlir::topt;

static LogicalResult importOpenPad(ForeignOp &op) {
  if (!op.hasArity(5, 1))
    return failure();
  size_t rank = rankOf(op.operands[0]);
  GraphShape interior = op.popSizes("interior_padding", rank);
  GraphShape high = op.popSizes("edge_padding_high", rank);
  GraphShape low = op.popSizes("edge_padding_low", rank);
  if (!op.isSound())
    return failure();
  if (!low.isKnown() || !high.isKnown() || !interior.isKnown())
    return op.replace(
        op.pad(op.operands[0], op.operands[1], low, high, interior));
  op.shadow("edge_padding_low", low.getStatic());
  op.shadow("edge_padding_high", high.getStatic());
  op.shadow("interior_padding", interior.getStatic());
  return op.importAs("stablehlo.pad");
}

static LogicalResult importOpenGather(ForeignOp &op) {
  if (!op.hasArity(3, 1))
    return failure();
  int64_t rank = rankOf(op.operands[0]);
  GraphShape box = op.popSizes("slice_sizes", rank);
  op.unpack("dimension_numbers");
  auto list = [&](StringRef name) {
    Integers values = op.list(name, 0, 0);
    op.set(name, values);
    return values;
  };
  Integers offsets = list("offset_dims");
  Integers kept = otherDimensions(rank, list("collapsed_slice_dims"),
                                  list("operand_batching_dims"));
  list("start_indices_batching_dims");
  list("start_index_map");
  int64_t vectorDimension = op.integer("index_vector_dim", 0);
  op.setInteger("index_vector_dim", vectorDimension);
  for (int64_t d : otherDimensions(rank, kept))
    box[d] = box[d].getKnownOr(1);
  if (box.isKnown()) {
    op.set("slice_sizes", box.getStatic());
    return op.become<GatherOp>();
  }

  GraphShape shape;
  for (int64_t d : otherDimensions(rankOf(op.operands[1]), vectorDimension))
    shape.push_back(op.sizeOf(op.operands[1], d));
  op.require(
      offsets.size() == kept.size(),
      "needs an entry of 'offset_dims' for each dimension that a slice keeps");
  for (auto [offset, d] : llvm::zip(offsets, kept))
    if (op.require(offset >= 0 && offset <= std::ssize(shape) &&
                       !box[d].isAtMost(-1),
                   "has 'offset_dims' or 'slice_sizes' out of range"))
      shape.insert(shape.begin() + offset, box[d]);
  if (!op.isSound())
    return failure();
  op.types[0] = shape.getType(elementOf(op.operands[0]));
  llvm::append_range(op.operands, shape.getOpen());
  return op.become<DynamicGatherOp>();
}

/// Asserts that a slice lies in `value`, where its start follows from sizes.
/// One from data is clamped.
static void assertSliceFits(ForeignOp &op, Value value, int64_t d,
                            GraphSize start, GraphSize length) {
  if (start == 0 ||
      (!start.isKnown() && !op.open->tracer.trace(start.getOpen())))
    return;
  std::string along = " along dimension " + std::to_string(d);
  op.requireLater(start, Comparison::GE, 0, "starts at {0}" + along);
  op.requireLater(op.add(start, length), Comparison::LE, op.sizeOf(value, d),
                  "reaches {0}" + along + ", whose size is {1}");
}

/// The elements from `start` on, `strides` apart, within `lengths`.
static LogicalResult becomeOpenSlice(ForeignOp &op, const GraphShape &start,
                                     const GraphShape &lengths,
                                     const GraphShape &strides) {
  Value value = op.operands[0];
  auto declared = dyn_cast<RankedTensorType>(op.types[0]);
  SmallVector<Value> corner;
  GraphShape shape;
  Integers steps;
  for (auto [d, first, length, stride] :
       llvm::enumerate(start, lengths, strides)) {
    if (!op.require(!stride.isAtMost(0) && !length.isAtMost(-1),
                    "needs positive strides, and no limit below its start"))
      return failure();
    assertSliceFits(op, value, d, first, length);
    op.requireLater(stride, Comparison::GT, 0, "has the stride {0}");
    GraphSize count = op.divide(op.add(length, op.subtract(stride, 1)), stride);
    if (!count.isKnown() && declared && d < declared.getShape().size() &&
        !declared.isDynamicDim(d))
      count = declared.getDimSize(d);
    shape.push_back(count);
    steps.push_back(stride.getKnownOr(1));
    corner.push_back(op.toScalar(stride.isKnown() ? first : 0));
    if (!stride.isKnown())
      value = op.gather(value, d, op.progression({count}, 0, first, stride));
  }
  return op.replace(op.box(value, corner, shape, steps));
}

static LogicalResult importOpenSlice(ForeignOp &op) {
  if (!op.hasArity(4, 1))
    return failure();
  size_t rank = rankOf(op.operands[0]);
  GraphShape strides = op.popSizes("strides", rank);
  // JAX gives `limit = start + sizes`, where the start may come from data.
  auto sum = op.operands[2].getDefiningOp<AddOp>();
  bool givesLengths =
      sum && llvm::is_contained(sum->getOperands(), op.operands[1]);
  if (givesLengths)
    op.operands[2] =
        sum.getLhs() == op.operands[1] ? sum.getRhs() : sum.getLhs();
  GraphShape lengths = op.popSizes("limit_indices", rank);
  GraphShape start = op.popSizes("start_indices", rank);
  if (!givesLengths)
    for (auto [length, first] : llvm::zip_equal(lengths, start))
      length = op.subtract(length, first);
  return becomeOpenSlice(op, start, lengths, strides);
}

/// A size of -1 reaches to the end of its dimension.
static LogicalResult importOpenTfSlice(ForeignOp &op) {
  if (!op.hasArity(3, 1))
    return failure();
  size_t rank = rankOf(op.operands[0]);
  GraphShape lengths = op.popSizes("size", rank),
             start = op.popSizes("begin", rank);
  for (auto [d, length] : llvm::enumerate(lengths))
    if (length == -1)
      length = op.subtract(op.sizeOf(op.operands[0], d), start[d]);
  return becomeOpenSlice(op, start, lengths, Integers(rank, 1));
}

/// The start of a stable sort, with the indices carried along.
static LogicalResult importOpenTopK(ForeignOp &op) {
  if (!op.hasArity(2, 2) || !op.hasDimension(op.operands[0], 0))
    return failure();
  GraphSize k = op.popSizes("k", 1)[0];
  if (k.isKnown()) {
    op.setInteger("k", k.getKnown());
    return op.become<TopKOp>();
  }
  Value x = op.operands[0];
  int64_t last = rankOf(x) - 1;
  SmallVector<Value> inputs{x, op.iota(op.b.getI32Type(), op.sizesOf(x), last)};
  auto sort = SortOp::create(op.b, op.loc, ValueRange(inputs).getTypes(),
                             inputs, last, /*is_stable=*/true);
  Type key = scalarOf(elementOf(x)), index = scalarOf(op.b.getI32Type());
  op.fill(sort.getComparator(), {key, key, index, index},
          [&](ValueRange pair) -> SmallVector<Value> {
            return {CompareOp::create(
                op.b, op.loc, Comparison::GT, pair[0], pair[1],
                /*total_order=*/isa<FloatType>(elementOf(x)))};
          });
  return op.replace({op.slice(sort.getResult(0), last, 0, k),
                     op.slice(sort.getResult(1), last, 0, k)});
}

void Builtins::addOpenShapes() {
  ops["stablehlo.dynamic_gather"].open = importOpenGather;
  ops["stablehlo.dynamic_pad"].open = importOpenPad;
  ops["stablehlo.real_dynamic_slice"].open = importOpenSlice;
  ops["tf.Slice"].open = importOpenTfSlice;
  customCalls["stablehlo.dynamic_top_k"].open = importOpenTopK;
}
