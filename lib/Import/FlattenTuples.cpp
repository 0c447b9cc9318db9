//===- FlattenTuples.cpp - Tuples become their leaves ---------------------===//
//
// Side effects keep the order of the text, so a token counts as an empty tuple.
//
//===----------------------------------------------------------------------===//

#include "Import/Functions.h"
#include "Import/Importer.h"

using namespace mlir;
using namespace mlir::topt;

bool topt::isToken(Type type) {
  if (auto opaque = dyn_cast<OpaqueType>(type))
    return opaque.getTypeData() == "token";
  StringRef name = type.getAbstractType().getName();
  return name == "stablehlo.token" || name == "mhlo.token";
}

static bool isAggregate(Type type) {
  return !isa<TensorType>(type) && (isa<TupleType>(type) || isToken(type));
}

static SmallVector<Type> getLeaves(TypeRange types) {
  SmallVector<Type> leaves;
  for (Type type : types)
    if (auto tuple = dyn_cast<TupleType>(type))
      leaves.append(getLeaves(tuple.getTypes()));
    else if (!isToken(type))
      leaves.push_back(type);
  return leaves;
}

static SmallVector<Type> getTypes(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op))
    return llvm::to_vector(llvm::concat<const Type>(function.getArgumentTypes(),
                                                    function.getResultTypes()));
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(types, block.getArgumentTypes());
  return types;
}

static bool usesAggregate(Operation *op) {
  return llvm::any_of(getTypes(op), isAggregate);
}

/// With aliases, a short text can hold a tuple of any size.
static LogicalResult checkSize(Operation *op) {
  constexpr size_t maxParts = 1 << 20;
  SmallVector<Type> parts = getTypes(op);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (auto tuple = dyn_cast<TupleType>(parts[i]))
      llvm::append_range(parts, tuple.getTypes());
    if (parts.size() > maxParts)
      return emitError(op->getLoc())
             << "tuples have more than " << maxParts << " parts";
  }
  return success();
}

/// Each leaf has the attributes of its argument or result.
static ArrayAttr spreadAttributes(ArrayAttr attributes, TypeRange types) {
  if (!attributes)
    return {};
  SmallVector<Attribute> spread;
  for (auto [attribute, type] : llvm::zip(attributes, types))
    spread.append(getLeaves(type).size(), attribute);
  return ArrayAttr::get(attributes.getContext(), spread);
}

namespace {

/// Builds flat twins of the values and ops, and then erases the originals.
class Flattener {
public:
  LogicalResult flatten(Operation *op);
  void eraseOriginals();

private:
  void flattenArguments(Block &block);
  LogicalResult flattenAccess(Operation *op);
  Operation *rebuild(Operation *op);
  SmallVector<Value> getLeafValues(ValueRange values) const;
  void replace(ValueRange originals, ValueRange leaves);

  DenseMap<Value, SmallVector<Value>> leavesOf;
  SmallVector<Operation *> oldOps;
  SmallVector<Block *> blocks;
};

} // namespace

SmallVector<Value> Flattener::getLeafValues(ValueRange values) const {
  SmallVector<Value> leaves;
  for (Value value : values)
    if (isAggregate(value.getType()))
      leaves.append(leavesOf.lookup(value));
    else
      leaves.push_back(value);
  return leaves;
}

void Flattener::replace(ValueRange originals, ValueRange leaves) {
  for (Value original : originals) {
    size_t count = getLeaves(original.getType()).size();
    if (isAggregate(original.getType()))
      leavesOf[original] = leaves.take_front(count);
    else
      original.replaceAllUsesWith(leaves.front());
    leaves = leaves.drop_front(count);
  }
}

void Flattener::flattenArguments(Block &block) {
  blocks.push_back(&block);
  for (BlockArgument argument : llvm::to_vector(block.getArguments())) {
    if (!isAggregate(argument.getType()))
      continue;
    SmallVector<Value> leaves;
    for (Type type : getLeaves(argument.getType()))
      leaves.push_back(block.insertArgument(argument.getArgNumber(), type,
                                            argument.getLoc()));
    replace(argument, leaves);
  }
}

/// Handles `tuple` and `get_tuple_element`.
LogicalResult Flattener::flattenAccess(Operation *op) {
  SmallVector<Value> all = getLeafValues(op->getOperands());
  ValueRange leaves = all;
  Type type = TupleType::get(op->getContext(), op->getOperandTypes());
  if (op->getName().stripDialect() == "get_tuple_element") {
    auto index = op->getAttrOfType<IntegerAttr>("index");
    auto tuple = op->getNumOperands() == 1
                     ? dyn_cast<TupleType>(op->getOperand(0).getType())
                     : TupleType();
    if (!tuple || !index || index.getValue().uge(tuple.size()))
      return emitError(op->getLoc(), "'")
             << op->getName() << "' needs a tuple and an index within it";
    size_t position = index.getValue().getZExtValue();
    type = tuple.getType(position);
    leaves = leaves.drop_front(
        getLeaves(tuple.getTypes().take_front(position)).size());
  }
  if (op->getResultTypes() != TypeRange(type))
    return emitError(op->getLoc(), "'")
           << op->getName() << "' gives " << type
           << ", but is declared to give " << op->getResultTypes();
  replace(op->getResults(), leaves);
  oldOps.push_back(op);
  return success();
}

Operation *Flattener::rebuild(Operation *op) {
  OperationState state(op->getLoc(), op->getName(),
                       getLeafValues(op->getOperands()),
                       getLeaves(op->getResultTypes()), op->getAttrs());
  state.propertiesAttr = op->getPropertiesAsAttribute();
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *flat = OpBuilder(op).create(state);
  replace(op->getResults(), flat->getResults());
  oldOps.push_back(op);
  return flat;
}

LogicalResult Flattener::flatten(Operation *op) {
  if (failed(checkSize(op)))
    return failure();
  if (isForeign(op) &&
      llvm::is_contained<StringRef>({"tuple", "get_tuple_element"},
                                    op->getName().stripDialect()))
    return flattenAccess(op);
  if (auto function = dyn_cast<func::FuncOp>(op)) {
    FunctionType type = function.getFunctionType();
    function.setArgAttrsAttr(
        spreadAttributes(function.getArgAttrsAttr(), type.getInputs()));
    function.setResAttrsAttr(
        spreadAttributes(function.getResAttrsAttr(), type.getResults()));
    function.setFunctionType(
        type.clone(getLeaves(type.getInputs()), getLeaves(type.getResults())));
  } else if (usesAggregate(op)) {
    op = rebuild(op);
  }
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      flattenArguments(block);
      for (Operation &nested : block)
        if (failed(flatten(&nested)))
          return failure();
    }
  return success();
}

void Flattener::eraseOriginals() {
  for (Operation *op : llvm::reverse(oldOps))
    op->erase();
  for (Block *block : blocks)
    block->eraseArguments(
        [](BlockArgument argument) { return isAggregate(argument.getType()); });
}

LogicalResult topt::flattenTuples(ModuleOp module) {
  bool isUsed = false, isUsedByHost = false;
  module.walk([&](Operation *op) {
    if (!usesAggregate(op))
      return;
    isUsed = true;
    isUsedByHost |=
        !isForeign(op) && !isa<func::FuncOp, func::CallOp, func::ReturnOp>(op);
  });
  if (!isUsed || isUsedByHost)
    return success();
  Flattener flattener;
  if (failed(flattener.flatten(module)))
    return failure();
  flattener.eraseOriginals();
  return success();
}
