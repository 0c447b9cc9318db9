//===- ControlFlow.cpp - Branches, calls, loops and sharding --------------===//

#include "Import/Handlers/Builtins.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::topt;

static LogicalResult importIf(ForeignOp &op) {
  if (!op.require(op.operands.size() == 1 && op.regions.size() == 2 &&
                      elementOf(op.operands[0]).isInteger(1),
                  "needs a boolean and two branches"))
    return failure();
  op.operands = {op.convert(op.operands[0], op.b.getI32Type())};
  std::swap(op.regions[0], op.regions[1]);
  return op.become<CaseOp>();
}

static LogicalResult importComposite(ForeignOp &op) {
  // An export wraps CHLO's ops, and we have better than their decompositions.
  StringRef name = op.string("name");
  if (name.starts_with("chlo.") && Builtins::get().findOp(name) &&
      op.regions.empty() && name != "chlo.scan" && name != "chlo.ragged_dot") {
    if (op.find("composite_attributes"))
      op.unpack("composite_attributes");
    return op.importAs(name);
  }
  auto callee =
      dyn_cast_if_present<FlatSymbolRefAttr>(op.find("decomposition"));
  if (!op.require(static_cast<bool>(callee), "needs a 'decomposition'"))
    return failure();
  op.set("callee", callee);
  op.regions.clear();
  return op.become<func::CallOp>();
}

/// Whether the op has one region, which takes `arguments` and yields `results`.
static bool hasBody(ForeignOp &op, TypeRange arguments, TypeRange results) {
  if (!op.require(op.regions.size() == 1, "needs one region"))
    return false;
  Block &body = op.regions[0]->front();
  return op.require(llvm::equal(body.getArgumentTypes(), arguments) &&
                        llvm::equal(body.back().getOperandTypes(), results),
                    "has a region whose types do not fit its own");
}

/// Moves the op's body to the end of what has been built, and gives its values.
static SmallVector<Value> inlineBody(ForeignOp &op, ValueRange arguments) {
  Block &body = op.regions[0]->front();
  Operation *yield = &body.back();
  op.rewriter.inlineBlockBefore(&body, op.b.getInsertionBlock(),
                                op.b.getInsertionPoint(), arguments);
  SmallVector<Value> values(yield->getOperands());
  op.rewriter.eraseOp(yield);
  return values;
}

static LogicalResult importComputation(ForeignOp &op) {
  if (!op.require(op.regions.size() == 1 &&
                      llvm::equal(op.regions[0]->getArgumentTypes(),
                                  ValueRange(op.operands).getTypes()),
                  "splits its operands among devices, but a program runs on "
                  "one"))
    return failure();
  return op.replace(inlineBody(op, op.operands));
}

static RankedTensorType withoutDimension(Type type, int64_t dimension) {
  return RankedTensorType::Builder(cast<RankedTensorType>(type))
      .dropDim(dimension);
}

/// Runs the op's body on each position along `dimension` of `inputs`, in turn.
/// The body takes those parts, then the carries. It yields a part of each
/// output, then the next carries. Gives the outputs, then the last carries.
static FailureOr<SmallVector<Value>>
buildSweep(ForeignOp &op, ValueRange inputs, ValueRange inits,
           int64_t dimension, GraphSize length, bool reverse) {
  if (!op.require(op.regions.size() == 1 &&
                      op.regions[0]->front().back().getNumOperands() >=
                          inits.size(),
                  "needs a region that yields its carries"))
    return failure();
  SmallVector<Type> arguments;
  SmallVector<Type> yields(op.regions[0]->front().back().getOperandTypes());
  yields.pop_back_n(inits.size());
  SmallVector<Value> state;
  for (Type part : yields) {
    auto type = cast<RankedTensorType>(part);
    if (!op.require(dimension <= type.getRank() && type.hasStaticShape(),
                    "yields a part that has no place in an output"))
      return failure();
    GraphShape shape = type.getShape();
    shape.insert(shape.begin() + dimension, length);
    state.push_back(op.splat(type.getElementType(), shape, 0));
  }
  size_t numOutputs = state.size();
  for (Value input : inputs)
    arguments.push_back(withoutDimension(input.getType(), dimension));
  llvm::append_range(arguments, inits.getTypes());
  llvm::append_range(yields, inits.getTypes());
  if (!hasBody(op, arguments, yields))
    return failure();
  llvm::append_range(state, inits);
  if (length == 0)
    return state;

  auto index = [&](GraphSize value) { return op.toScalar(value); };
  state.push_back(index(reverse ? op.subtract(length, 1) : 0));
  SmallVector<Type> types(ValueRange(state).getTypes());
  auto loop = WhileOp::create(op.b, op.loc, types, state);
  op.fill(loop.getCond(), types, [&](ValueRange now) -> SmallVector<Value> {
    return {
        op.compare(Comparison::NE, now.back(), index(reverse ? -1 : length))};
  });
  op.fill(loop.getBody(), types, [&](ValueRange now) {
    auto getBox = [&](Value whole) {
      SmallVector<Value> corner(rankOf(whole), index(0));
      GraphShape sizes = op.sizesOf(whole);
      corner[dimension] = now.back();
      sizes[dimension] = 1;
      return std::pair(corner, sizes);
    };
    SmallVector<Value> parts;
    for (Value input : inputs) {
      auto [corner, sizes] = getBox(input);
      Value part = op.box(input, corner, sizes);
      sizes.erase(sizes.begin() + dimension);
      parts.push_back(op.reshape(part, sizes));
    }
    llvm::append_range(parts, now.slice(numOutputs, inits.size()));
    SmallVector<Value> next = inlineBody(op, parts);
    for (size_t i = 0; i < numOutputs; ++i) {
      auto [corner, sizes] = getBox(now[i]);
      next[i] = DynamicUpdateSliceOp::create(
          op.b, op.loc, types[i], now[i], op.reshape(next[i], sizes), corner);
    }
    next.push_back(op.apply<AddOp>(now.back(), index(reverse ? -1 : 1)));
    return next;
  });
  return SmallVector<Value>(loop.getResults().drop_back());
}

static void assertSameSize(ForeignOp &op, ValueRange inputs, int64_t d) {
  for (Value input : inputs.drop_front())
    op.requireLater(op.sizeOf(inputs[0], d), Comparison::EQ,
                    op.sizeOf(input, d),
                    "needs inputs of one size, but has {0} and {1}");
}

static LogicalResult importScan(ForeignOp &op) {
  auto segments =
      dyn_cast_if_present<DenseI32ArrayAttr>(op.find("operandSegmentSizes"));
  int64_t dimension = op.integer("dimension");
  if (!op.require(segments && segments.size() == 2 && segments[0] > 0 &&
                      segments[0] <= std::ssize(op.operands),
                  "needs at least one input"))
    return failure();
  ValueRange inputs = ValueRange(op.operands).take_front(segments[0]);
  for (Value input : inputs)
    if (!op.hasDimension(input, dimension) ||
        !op.require(shapeOf(input)[dimension] == shapeOf(inputs[0])[dimension],
                    "needs inputs of one length"))
      return failure();
  assertSameSize(op, inputs, dimension);
  FailureOr<SmallVector<Value>> results = buildSweep(
      op, inputs, ValueRange(op.operands).drop_front(segments[0]), dimension,
      op.sizeOf(inputs[0], dimension), op.flag("is_reverse"));
  return succeeded(results) ? op.replace(*results) : failure();
}

static LogicalResult importMap(ForeignOp &op) {
  if (!op.require(!op.operands.empty(), "needs at least one input"))
    return failure();
  GraphShape shape = op.sizesOf(op.operands[0]);
  GraphSize count = 1;
  for (auto [d, size] : llvm::enumerate(shape)) {
    assertSameSize(op, op.operands, d);
    count = op.multiply(count, size);
  }
  for (Value &input : op.operands)
    input = op.reshape(input, count);
  FailureOr<SmallVector<Value>> results =
      buildSweep(op, op.operands, {}, 0, count, false);
  if (failed(results))
    return failure();
  for (Value &result : *results)
    result = op.reshape(result, shape);
  return op.replace(*results);
}

void Builtins::addControlFlow() {
  // JAX ends the combiners that its custom calls name as it ends regions.
  ops["stablehlo.return"] = {
      Needs::Ranks, [](ForeignOp &op) { return op.become<func::ReturnOp>(); }};
  ops["stablehlo.if"] = {Needs::Ranks, importIf};
  ops["stablehlo.composite"] = takingOpenSizes(importComposite);
  ops["stablehlo.map"] = takingOpenSizes(importMap);
  ops["chlo.scan"] = takingOpenSizes(importScan);

  for (StringRef name : {"sdy.manual_computation", "sdy.named_computation",
                         "stablehlo.async_start"})
    ops[name] = takingOpenSizes(importComputation);
  for (StringRef name :
       {"sdy.sharding_constraint", "sdy.reshard", "sdy.propagation_barrier",
        "sdy.data_flow_edge", "sdy.func_data_flow_edge", "mhlo.copy",
        "stablehlo.async_done"})
    ops[name] = takingOpenSizes(importIdentity);
  for (StringRef name : {"sdy.mesh", "sdy.sharding_group",
                         "stablehlo.create_token", "stablehlo.after_all"})
    ops[name] = {Needs::Ranks, [](ForeignOp &op) { return op.replace({}); }};
}
