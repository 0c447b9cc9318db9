//===- CustomCalls.cpp - The custom calls that JAX emits ------------------===//

#include "Import/Handlers/Builtins.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::topt;

static Type getScalarType(Value value) { return scalarOf(elementOf(value)); }

/// Gives the op a region that calls its one called computation.
static bool addCallingRegion(ForeignOp &op, Region &region, TypeRange arguments,
                             TypeRange results) {
  auto callees = dyn_cast_if_present<ArrayAttr>(op.find("called_computations"));
  if (!op.require(callees && callees.size() == 1 &&
                      isa<FlatSymbolRefAttr>(callees[0]),
                  "needs one function in 'called_computations'"))
    return false;
  op.regions = {&region};
  op.fill(region, arguments, [&](ValueRange given) -> SmallVector<Value> {
    auto callee = cast<FlatSymbolRefAttr>(callees[0]);
    return func::CallOp::create(op.b, op.loc, callee, results, given)
        .getResults();
  });
  return true;
}

static std::optional<GraphSize> popK(ForeignOp &op) {
  GraphShape k = op.popSizes("k");
  if (!op.require(k.size() == 1, "needs a scalar k"))
    return std::nullopt;
  return k[0];
}

bool topt::addCalledCombiner(ForeignOp &op, Region &region) {
  SmallVector<Type> scalars = llvm::map_to_vector(op.operands, getScalarType);
  return addCallingRegion(op, region, scalars,
                          ArrayRef(scalars).take_front(scalars.size() / 2));
}

/// JAX compares plainly, which for floats is no order once there is a NaN. In
/// the total order of `top_k`, the rows need not be sorted whole.
static void makeTotal(ForeignOp &op, Region &comparator) {
  auto call = cast<func::CallOp>(comparator.front().front());
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      op.op, call.getCalleeAttr());
  if (!callee || !callee.getBody().hasOneBlock() ||
      !llvm::hasNItems(callee.front(), 2) ||
      !isa<FloatType>(elementOf(op.operands[0])))
    return;
  Operation &test = callee.front().front();
  if (test.getName().stripDialect() != "compare" ||
      !llvm::equal(test.getOperands(), callee.getArguments().take_front(2)) ||
      !llvm::equal(callee.front().back().getOperands(), test.getResults()))
    return;
  for (auto [direction, name] :
       {std::pair(Comparison::GT, "GT"), {Comparison::LT, "LT"}}) {
    auto imported = dyn_cast<CompareOp>(test);
    Attribute given = test.getAttr("comparison_direction");
    if (imported ? imported.getDirection() != direction
                 : !given || !StringRef(getText(given)).contains(name))
      continue;
    OpBuilder b(call);
    call->replaceAllUsesWith(CompareOp::create(
        b, op.loc, call.getType(0), direction, call.getOperand(0),
        call.getOperand(1), /*total_order=*/true));
    return call.erase();
  }
}

/// The exact answer, as XLA gives on a CPU. The operands are the inputs, then
/// an init for each. Without `given`, k is an attribute.
static LogicalResult importApproxTopK(ForeignOp &op,
                                      std::optional<GraphSize> given) {
  op.unpack(op.find("mhlo.backend_config") ? "mhlo.backend_config"
                                           : "backend_config");
  size_t numInputs = std::max<size_t>(op.types.size(), 1);
  int64_t dimension = op.integer("reduction_dim");
  GraphSize k = given ? *given : std::max<int64_t>(op.integer("top_k"), -1);
  if (!op.hasArity(2 * numInputs, numInputs))
    return failure();
  op.operands.truncate(numInputs);
  // Without `aggregate_to_topk`, the result is longer than k.
  auto declared = dyn_cast<RankedTensorType>(op.types[0]);
  SmallVector<Type> compared;
  for (auto [input, type] : llvm::zip_equal(op.operands, op.types)) {
    if (!op.hasDimension(input, dimension))
      return failure();
    compared.append(2, getScalarType(input));
    type = input.getType();
  }
  if (declared && dimension < declared.getRank() &&
      !declared.isDynamicDim(dimension))
    k = declared.getDimSize(dimension);
  else if (!op.resultShapes.empty())
    if (GraphShape shape = op.getResultShape(0); dimension < std::ssize(shape))
      k = shape[dimension];

  Region comparator;
  if (!op.require(!k.isAtMost(-1), "has a negative k") ||
      !addCallingRegion(op, comparator, compared, scalarOf(op.b.getI1Type())))
    return failure();
  makeTotal(op, comparator);
  op.setInteger("dimension", dimension);
  op.setFlag("is_stable", true);
  SmallVector<Value> results;
  for (Value sorted : op.create(SortOp::getOperationName())->getResults())
    results.push_back(op.slice(sorted, dimension, 0, k));
  return op.replace(results);
}

static LogicalResult importDynamicReduceWindow(ForeignOp &op) {
  for (StringRef name : {"padding", "window_dilations", "base_dilations",
                         "window_strides", "window_dimensions"})
    op.shadow(name, op.popConstant(name));
  Region combiner;
  if (!addCalledCombiner(op, combiner))
    return failure();
  return op.importAs("stablehlo.reduce_window");
}

static LogicalResult importTopK(ForeignOp &op) {
  if (!op.require(op.flag("largest", true), "supports only the largest"))
    return failure();
  return op.importAs("chlo.top_k");
}

/// The contents are unspecified.
static LogicalResult importAllocation(ForeignOp &op) {
  if (!op.hasArity(0, 1))
    return failure();
  GraphShape shape = op.getResultShape(0);
  return op.replace(op.splat(getElementTypeOrSelf(op.types[0]), shape, 0));
}

void Builtins::addCustomCalls() {
  for (StringRef target :
       {"Sharding", "SPMDFullToShardShape", "SPMDShardToFullShape",
        "xla.sdy.FuncResultSharding", "LayoutConstraint",
        "annotate_device_placement", "MoveToDevice", "MoveToHost", "Pin",
        "Unpin", "xla.sdy.GlobalToLocalShape", "xla.sdy.LocalToGlobalShape",
        "xla.sdy.PropagationBarrier", "xla.async_dynamic_update_slice_done"})
    customCalls[target] = takingOpenSizes(importIdentity);
  // These keep or order values, and no result can tell.
  for (StringRef target : {"dce_sink", "control_dep", "xla.sdy.ShardingGroup"})
    customCalls[target] = {Needs::Ranks,
                           [](ForeignOp &op) { return op.replace({}); }};
  customCalls["xla.async_dynamic_update_slice_start"] = {
      Needs::Ranks, [](ForeignOp &op) {
        return op.importAs("stablehlo.dynamic_update_slice");
      }};

  // Exports hold the ops that StableHLO lacks as calls named after MHLO's.
  ops["mhlo.topk"] = {Needs::Ranks, importTopK};
  for (StringRef target :
       {"mhlo.topk", "mhlo.erf", "mhlo.tan", "mhlo.acos", "mhlo.acosh",
        "mhlo.asin", "mhlo.asinh", "mhlo.atanh", "mhlo.cosh", "mhlo.sinh"})
    customCalls[target] = {Needs::Ranks, [target](ForeignOp &op) {
                             if (op.find("mhlo.attributes"))
                               op.unpack("mhlo.attributes");
                             return op.importAs(target);
                           }};

  for (StringRef platform : {"cpu", "cu", "hip"})
    for (StringRef function : {"lgamma", "digamma"})
      customCalls[(platform + "_" + function + "_ffi").str()] = {
          Needs::Ranks, [function](ForeignOp &op) {
            return op.importAs("chlo." + function);
          }};

  for (StringRef target : {"AllocateBuffer", "CreateBuffer"})
    customCalls[target] = takingOpenSizes(importAllocation);
  customCalls["ApproxTopK"] = takingOpenSizes(
      [](ForeignOp &op) { return importApproxTopK(op, std::nullopt); });
  customCalls["stablehlo.dynamic_approx_top_k"] = takingOpenSizes(
      [](ForeignOp &op) {
        std::optional<GraphSize> k = popK(op);
        return k ? importApproxTopK(op, k) : failure();
      },
      Needs::Constants);
  customCalls["stablehlo.dynamic_top_k"] = {
      Needs::Constants, [](ForeignOp &op) {
        std::optional<GraphSize> k = popK(op);
        if (!k)
          return failure();
        op.shadow("k", op.b.getI64IntegerAttr(k->getKnown()));
        return importTopK(op);
      }};
  customCalls["stablehlo.dynamic_reduce_window"] = {Needs::Constants,
                                                    importDynamicReduceWindow};
}
