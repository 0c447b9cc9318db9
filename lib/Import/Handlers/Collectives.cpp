//===- Collectives.cpp - Collectives of one device ------------------------===//
//
// A device that is alone in its group exchanges data with itself, and a
// reduction of one term never calls its combiner.
//
//===----------------------------------------------------------------------===//

#include "Import/Handlers/Builtins.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::topt;

static constexpr StringLiteral kReplicas = "mhlo.num_replicas",
                               kPartitions = "mhlo.num_partitions";

static bool declaresSeveral(ForeignOp &op, StringRef count) {
  auto devices =
      op.op->getParentOfType<ModuleOp>()->getAttrOfType<IntegerAttr>(count);
  return devices && !devices.getValue().isOne();
}

static LogicalResult importDeviceId(ForeignOp &op, StringRef count) {
  if (!op.require(!declaresSeveral(op, count),
                  "tells devices apart, but a program runs on one"))
    return failure();
  return op.replace(op.splat(op.b.getIntegerType(32, false), {}, 0));
}

/// Gives the ids in `attribute`, or reports that they name another device. With
/// none, a group is all the devices.
static Integers getOwnIds(ForeignOp &op, StringRef attribute, size_t most) {
  Attribute given = op.find(attribute);
  // JAX names a group by the axes of a mesh only if that has several devices.
  bool isAlone = !declaresSeveral(op, kReplicas) &&
                 !declaresSeveral(op, kPartitions) &&
                 !(given && isa<OpaqueAttr>(given));
  Integers ids = isAlone ? op.list(attribute) : Integers();
  // It pads groups of different sizes.
  llvm::erase(ids, -1);
  op.require(isAlone && ids.size() <= most &&
                 llvm::count(ids, 0) == std::ssize(ids),
             "is not supported over several devices: a program runs on one");
  return ids;
}

static LogicalResult importGroupCollective(ForeignOp &op) {
  getOwnIds(op, "replica_groups", 1);
  // The roots, which can only be this device.
  if (op.flag("has_dynamic_root") && !op.operands.empty())
    op.operands.pop_back();
  if (!op.hasArity(op.types.size(), op.types.size()))
    return failure();
  return importIdentity(op);
}

/// Its combiner may work in a wider type than the operand's.
static LogicalResult importReducingCollective(ForeignOp &op) {
  for (auto [operand, type] : llvm::zip(op.operands, op.types))
    operand = op.convert(operand, getElementTypeOrSelf(type));
  return importGroupCollective(op);
}

/// A device to which nothing is sent gets zeros.
static LogicalResult importPermute(ForeignOp &op) {
  bool receives = !getOwnIds(op, "source_target_pairs", 2).empty();
  if (!op.hasArity(1, 1))
    return failure();
  Value operand = op.operands[0];
  return op.replace(receives ? operand : op.splatLike(operand, 0));
}

/// JAX gives the devices of an asynchronous collective as JSON, under `key`.
static LogicalResult importStart(ForeignOp &op, StringRef key,
                                 StringRef attribute, StringRef opName) {
  op.unpack("mhlo.frontend_attributes");
  StringRef text = op.string("async_collective_config");
  // The parser recurses.
  constexpr size_t maxBrackets = 256;
  std::optional<llvm::json::Value> config;
  if (text.count('[') + text.count('{') <= maxBrackets)
    config = llvm::expectedToOptional(llvm::json::parse(text));
  const llvm::json::Object *fields = config ? config->getAsObject() : nullptr;
  const llvm::json::Value *given = fields ? fields->get(key) : nullptr;
  std::vector<std::vector<int64_t>> groups;
  llvm::json::Path::Root root;
  if (!op.require(given && llvm::json::fromJSON(*given, groups, root),
                  "needs '" + key + "' in its 'async_collective_config'"))
    return failure();
  Integers ids;
  for (const std::vector<int64_t> &group : groups)
    llvm::append_range(ids, group);
  op.shadow(attribute, ids);
  return op.importAs(opName);
}

/// Copies runs of rows from the first operand over the second. The others hold
/// each run's start there, its length, its start here, and its length again.
static LogicalResult importRaggedAllToAll(ForeignOp &op) {
  op.unpack(op.find("mhlo.backend_config") ? "mhlo.backend_config"
                                           : "backend_config");
  getOwnIds(op, "replica_groups", 1);
  if (!op.hasArity(6, 1))
    return failure();
  Value input = op.operands[0], output = op.operands[1];
  auto isIndexVector = [&](Value value) {
    return rankOf(value) == 1 && elementOf(value).isInteger() &&
           shapeOf(value) == shapeOf(op.operands[2]);
  };
  if (!op.hasDimension(input, 0) || !op.hasDimension(output, 0) ||
      !op.require(llvm::all_of(llvm::drop_begin(op.operands, 2), isIndexVector),
                  "needs offsets and sizes in integer vectors of one length"))
    return failure();
  if (shapeOf(input)[0] == 0)
    return op.replace(output);

  // For each run and each row of the output.
  Type index = op.b.getI64Type();
  Integers shape{shapeOf(op.operands[2])[0], shapeOf(output)[0]};
  auto spread = [&](unsigned operand) {
    return op.broadcast(op.convert(op.operands[operand], index), shape, {0});
  };
  Value zero = op.splat(index, shape, 0);
  Value within = op.apply<SubOp>(op.iota(index, shape, 1), spread(4));
  Value covers = op.apply<AndOp>(op.compare(Comparison::GE, within, zero),
                                 op.compare(Comparison::LT, within, spread(3)));
  Value source = op.select(covers, op.apply<AddOp>(spread(2), within), zero);
  Value isWritten =
      op.convert(op.sum(op.convert(covers, index), {0}), op.b.getI1Type());
  return op.replace(op.select(op.broadcast(isWritten, shapeOf(output), {0}),
                              op.gather(input, 0, op.sum(source, {0})),
                              output));
}

void Builtins::addCollectives() {
  ops["stablehlo.partition_id"] = {Needs::Ranks, [](ForeignOp &op) {
                                     return importDeviceId(op, kPartitions);
                                   }};
  ops["stablehlo.replica_id"] = {Needs::Ranks, [](ForeignOp &op) {
                                   return importDeviceId(op, kReplicas);
                                 }};

  for (StringRef name :
       {"stablehlo.all_gather", "stablehlo.all_to_all",
        "stablehlo.collective_broadcast", "stablehlo.cross-replica-sum"})
    ops[name] = {Needs::Sizes, importGroupCollective};
  for (StringRef name : {"stablehlo.all_reduce", "stablehlo.collective_reduce",
                         "stablehlo.reduce_scatter"})
    ops[name] = {Needs::Sizes, importReducingCollective};
  ops["stablehlo.collective_permute"] = {Needs::Sizes, importPermute};
  customCalls["ragged_all_to_all"] = {Needs::Sizes, importRaggedAllToAll};

  auto addAsynchronous = [&](StringRef target, StringRef key,
                             StringRef attribute, StringRef opName) {
    customCalls[(target + "-start").str()] = {
        Needs::Sizes,
        [=](ForeignOp &op) { return importStart(op, key, attribute, opName); }};
    customCalls[(target + "-done").str()] = {Needs::Sizes, importIdentity};
  };
  for (StringRef target :
       {"all-gather", "all-reduce", "all-to-all", "reduce-scatter"})
    addAsynchronous(target, "replica_groups", "replica_groups",
                    "stablehlo.all_gather");
  addAsynchronous("collective-permute", "permutation", "source_target_pairs",
                  "stablehlo.collective_permute");
}
