//===- Dynamic.cpp - Ops whose sizes are operands -------------------------===//
//
// Once those operands are constants, each op is its static twin.
//
//===----------------------------------------------------------------------===//

#include "Import/Handlers/Builtins.h"

using namespace mlir;
using namespace mlir::topt;

bool topt::popResultShape(ForeignOp &op) {
  if (!op.require(!op.types.empty() && !op.operands.empty(),
                  "needs a result and its shape"))
    return false;
  auto declared = cast<TensorType>(op.types.back());
  if (declared.hasStaticShape() && !getConstantIntegers(op.operands.back())) {
    op.operands.pop_back();
    return true;
  }
  Integers shape = op.popConstant("shape");
  for (int64_t size : shape)
    if (!op.require(size >= 0, "is given the negative size " + Twine(size)))
      return false;
  op.types.back() = RankedTensorType::get(shape, declared.getElementType());
  return op.isSound();
}

static LogicalResult importGetDimensionSize(ForeignOp &op) {
  int64_t dimension = op.integer("dimension");
  if (!op.hasArity(1, 1) || !op.hasDimension(op.operands[0], dimension))
    return failure();
  int64_t size = shapeOf(op.operands[0])[dimension];
  if (!op.require(llvm::isInt<32>(size),
                  "cannot give the size " + Twine(size) + " as an i32"))
    return failure();
  return op.replace(op.splat(op.b.getI32Type(), {}, static_cast<double>(size)));
}

static LogicalResult importSetDimensionSize(ForeignOp &op) {
  int64_t dimension = op.integer("dimension");
  if (!op.hasArity(2, 1) || !op.hasDimension(op.operands[0], dimension))
    return failure();
  Integers size = op.popConstant("size");
  if (!op.require(size.size() == 1 && size[0] >= 0, "needs one size"))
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

/// Removes the last operands, and makes them the `?`s of the one result.
static bool popUnknownSizes(ForeignOp &op) {
  auto declared = cast<RankedTensorType>(op.types[0]);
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
  op.types[0] = declared.clone(shape);
  return true;
}

static LogicalResult importDynamicBroadcast(ForeignOp &op) {
  op.set("dimensions", op.find("dimensions"));
  return popUnknownSizes(op) ? op.become<BroadcastOp>() : failure();
}

static LogicalResult importDynamicReshape(ForeignOp &op) {
  return popUnknownSizes(op) ? op.become<ReshapeOp>() : failure();
}

static LogicalResult importDimensionSize(ForeignOp &op) {
  int64_t size = shapeOf(op.operands[0])[op.integer("dimension")];
  return op.replace(op.splat(op.b.getI64Type(), {}, static_cast<double>(size)));
}

void Builtins::addDynamicOps() {
  for (StringRef twin : {"broadcast_in_dim", "iota", "reshape"})
    ops[("stablehlo.dynamic_" + twin).str()] = {
        Needs::Constants, [twin](ForeignOp &op) {
          return popResultShape(op) ? op.importAs("stablehlo." + twin)
                                    : failure();
        }};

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

  ops["stablehlo.get_dimension_size"] = {Needs::Sizes, importGetDimensionSize};
  ops["stablehlo.set_dimension_size"] = {Needs::Constants,
                                         importSetDimensionSize};
  ops["stablehlo.real_dynamic_slice"] = {Needs::Constants,
                                         importRealDynamicSlice};

  ops[DimensionSizeOp::getOperationName()] = {Needs::Sizes,
                                              importDimensionSize};
  ops[DynamicBroadcastOp::getOperationName()] = {Needs::Constants,
                                                 importDynamicBroadcast};
  ops[DynamicReshapeOp::getOperationName()] = {Needs::Constants,
                                               importDynamicReshape};
}
