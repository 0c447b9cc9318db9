//===- Dynamic.cpp - Ops whose sizes are operands -------------------------===//
//
// Once those operands are constants, each op is its static twin. OpenShapes.cpp
// and OpenWindows.cpp have what the others become while sizes are open.
//
//===----------------------------------------------------------------------===//

#include "Import/Handlers/Builtins.h"
#include "Import/Open/OpenSizes.h"

using namespace mlir;
using namespace mlir::topt;

bool topt::popResultShape(ForeignOp &op) {
  GraphShape shape = op.popShape();
  if (!op.isSound())
    return false;
  op.types.back() = shape.getType(getElementTypeOrSelf(op.types.back()));
  llvm::append_range(op.operands, shape.getOpen());
  return true;
}

static LogicalResult importGetDimensionSize(ForeignOp &op) {
  int64_t dimension = op.integer("dimension");
  if (!op.hasArity(1, 1) || !op.hasDimension(op.operands[0], dimension))
    return failure();
  GraphSize size = op.sizeOf(op.operands[0], dimension);
  if (!size.isKnown()) {
    if (op.open->narrowed
            .insert({op.op->getBlock(), op.open->forms.valueOf(size.getOpen())})
            .second)
      op.requireLater(size, Comparison::LE, INT32_MAX,
                      "cannot give the size {0} as an i32");
    return op.replace(op.convert(size.getOpen(), op.b.getI32Type()));
  }
  if (!op.require(llvm::isInt<32>(size.getKnown()), "cannot give the size " +
                                                        Twine(size.getKnown()) +
                                                        " as an i32"))
    return failure();
  return op.replace(
      op.splat(op.b.getI32Type(), {}, static_cast<double>(size.getKnown())));
}

static LogicalResult importSetDimensionSize(ForeignOp &op) {
  int64_t dimension = op.integer("dimension");
  if (!op.hasArity(2, 1) || !op.hasDimension(op.operands[0], dimension))
    return failure();
  GraphShape size = op.popSizes("size");
  if (!op.require(size.size() == 1 && !size[0].isAtMost(-1), "needs one size"))
    return failure();
  return op.replace(op.slice(op.operands[0], dimension, 0, size[0]));
}

/// The sizes of a box whose corner is known only at run time. JAX gives them as
/// `limit = start + sizes`.
static std::optional<Integers> getBoxSizes(Value start, Value limit,
                                           Type result) {
  if (auto sum = limit.getDefiningOp<AddOp>()) {
    if (sum.getLhs() == start)
      return getConstantIntegers(sum.getRhs());
    if (sum.getRhs() == start)
      return getConstantIntegers(sum.getLhs());
  }
  if (auto type = cast<TensorType>(result); type.hasStaticShape())
    return Integers(type.getShape());
  return std::nullopt;
}

static LogicalResult importRealDynamicSlice(ForeignOp &op) {
  if (!op.hasArity(4, 1))
    return failure();
  Integers strides = op.popConstant("strides");
  Value input = op.operands[0], start = op.operands[1], limit = op.operands[2];
  std::optional<Integers> sizes = getBoxSizes(start, limit, op.types[0]);
  if (!getConstantIntegers(start) && sizes &&
      llvm::count(strides, 1) == rankOf(input)) {
    if (!op.require(shapeOf(start) == ArrayRef(rankOf(input)) &&
                        llvm::none_of(*sizes, [](int64_t n) { return n < 0; }),
                    "needs a start and a size for each dimension"))
      return failure();
    return op.replace(op.dynamicSlice(input, start, *sizes));
  }
  op.shadow("strides", strides);
  op.shadow("limit_indices", op.popConstant("limit_indices"));
  op.shadow("start_indices", op.popConstant("start_indices"));
  return op.importAs("stablehlo.slice");
}

/// Removes the last operands, and makes them the `?`s of the last result.
static bool popUnknownSizes(ForeignOp &op) {
  auto declared = cast<RankedTensorType>(op.types.back());
  Integers shape(declared.getShape());
  for (int64_t &size : llvm::reverse(shape)) {
    if (ShapedType::isStatic(size))
      continue;
    Integers given = op.popConstant("sizes");
    if (!op.isSound() ||
        !op.require(given[0] >= 0,
                    "is given the negative size " + Twine(given[0])))
      return false;
    size = given[0];
  }
  op.types.back() = declared.clone(shape);
  return true;
}

/// For a topt op whose static `Twin` has the same attributes.
template <typename Twin>
static LogicalResult importAsTwin(ForeignOp &op) {
  for (NamedAttribute attribute : op.op->getAttrDictionary())
    op.set(attribute.getName(), attribute.getValue());
  return popUnknownSizes(op) ? op.become<Twin>() : failure();
}

static LogicalResult importDynamicGather(ForeignOp &op) {
  auto gather = cast<DynamicGatherOp>(op.op);
  // The twin's box follows from the result's shape.
  ForeignOp sized(op);
  if (!popUnknownSizes(sized))
    return failure();
  Integers sizes(rankOf(gather.getOperand()), 1);
  Integers kept =
      otherDimensions(std::ssize(sizes), gather.getCollapsedSliceDims(),
                      gather.getOperandBatchingDims());
  for (auto [d, size] : llvm::enumerate(sizes))
    size = std::min<int64_t>(shapeOf(gather.getOperand())[d], 1);
  for (auto [d, offset] : llvm::zip_equal(kept, gather.getOffsetDims()))
    sizes[d] = cast<ShapedType>(sized.types[0]).getDimSize(offset);
  op.set("slice_sizes", sizes);
  return importAsTwin<GatherOp>(op);
}

static LogicalResult importDynamicPad(ForeignOp &op) {
  int64_t rank = rankOf(op.operands[0]);
  for (StringRef name : {"interior", "high", "low"}) {
    Integers amounts(rank);
    for (int64_t &amount : llvm::reverse(amounts))
      amount = op.popSizes(name, 1)[0].getKnown();
    op.set(name, amounts);
  }
  return op.isSound() ? op.become<PadOp>() : failure();
}

static LogicalResult importSizedSlice(ForeignOp &op) {
  if (!popUnknownSizes(op))
    return failure();
  return op.replace(op.box(op.operands[0], ValueRange(op.operands).drop_front(),
                           cast<ShapedType>(op.types[0]).getShape(),
                           op.list("strides")));
}

static LogicalResult importDimensionSize(ForeignOp &op) {
  int64_t size = shapeOf(op.operands[0])[op.integer("dimension")];
  return op.replace(op.splat(op.b.getI64Type(), {}, static_cast<double>(size)));
}

void Builtins::addDynamicOps() {
  auto addShaped = [&](StringRef twin, StringRef openOp) {
    auto handler = [twin, openOp](ForeignOp &op) {
      if (!popResultShape(op))
        return failure();
      if (!cast<TensorType>(op.types.back()).hasStaticShape())
        op.dynamicTwin = openOp;
      return op.importAs("stablehlo." + twin);
    };
    ops[("stablehlo.dynamic_" + twin).str()] =
        takingOpenSizes(handler, Needs::Constants);
  };
  addShaped("broadcast_in_dim", DynamicBroadcastOp::getOperationName());
  addShaped("iota", DynamicIotaOp::getOperationName());
  addShaped("reshape", DynamicReshapeOp::getOperationName());

  // The last operands of these are attributes of the twin.
  auto addTwin = [&](StringRef name, StringRef twin,
                     const std::vector<StringRef> &attributes) {
    ops[name] = {Needs::Constants, [twin, attributes](ForeignOp &op) {
                   for (StringRef attribute : llvm::reverse(attributes))
                     op.shadow(attribute, op.popConstant(attribute));
                   return op.importAs(twin);
                 }};
  };
  addTwin("stablehlo.dynamic_conv", "stablehlo.convolution", {"padding"});
  addTwin("stablehlo.dynamic_gather", "stablehlo.gather", {"slice_sizes"});
  addTwin("stablehlo.dynamic_pad", "stablehlo.pad",
          {"edge_padding_low", "edge_padding_high", "interior_padding"});

  ops["stablehlo.get_dimension_size"] = takingOpenSizes(importGetDimensionSize);
  ops["stablehlo.set_dimension_size"] =
      takingOpenSizes(importSetDimensionSize, Needs::Constants);
  ops["stablehlo.real_dynamic_slice"] = {Needs::Constants,
                                         importRealDynamicSlice};

  ops[DimensionSizeOp::getOperationName()] = {Needs::Sizes,
                                              importDimensionSize};
  auto addOwn = [&]<typename Op>(Op, LogicalResult (*handler)(ForeignOp &)) {
    ops[Op::getOperationName()] = {Needs::Constants, handler};
  };
  addOwn(DynamicBroadcastOp(), importAsTwin<BroadcastOp>);
  addOwn(DynamicGatherOp(), importDynamicGather);
  addOwn(DynamicIotaOp(), importAsTwin<IotaOp>);
  addOwn(DynamicPadOp(), importDynamicPad);
  addOwn(DynamicReshapeOp(), importAsTwin<ReshapeOp>);
  addOwn(DynamicRngBitGeneratorOp(), importAsTwin<RngBitGeneratorOp>);
  addOwn(SizedSliceOp(), importSizedSlice);
}
