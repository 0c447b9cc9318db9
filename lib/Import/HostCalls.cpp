//===- HostCalls.cpp - Custom calls that whoever compiles will serve ------===//

#include "Import/HostCalls.h"

#include "Import/Functions.h"
#include "Import/Handlers/Builtins.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::topt;

/// Side effects keep the order of the text, so a token need carry nothing.
static void turnTokensIntoTensors(ModuleOp module) {
  auto empty = RankedTensorType::get(0, Builder(module).getI1Type());
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Type type) -> std::optional<Type> {
    return isToken(type) ? std::optional(empty) : std::nullopt;
  });
  auto retype = [&](ValueRange values) {
    for (Value value : values)
      if (!isa<TensorType>(value.getType()))
        value.setType(replacer.replace(value.getType()));
  };
  module.walk([&](Operation *op) {
    retype(op->getResults());
    for (Region &region : op->getRegions())
      retype(region.getArguments());
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      BoolAttr yes = Builder(op).getBoolAttr(true);
      for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
        if (isToken(type))
          function.setArgAttr(i, "jax.token", yes);
      for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
        if (isToken(type))
          function.setResultAttr(i, "jax.token", yes);
      function.setType(replacer.replace(function.getFunctionType()));
    }
    StringRef name = op->getName().getStringRef();
    if (name == "stablehlo.create_token" || name == "stablehlo.after_all")
      IRRewriter(op).replaceOpWithNewOp<ConstantOp>(
          op, DenseElementsAttr::get(empty, ArrayRef<bool>()));
  });
}

/// For each of `types`, its dimensions from the slowest in memory to the
/// fastest.
static SmallVector<Integers> readOrders(ForeignOp &op, StringRef attribute,
                                        TypeRange types) {
  auto layouts = dyn_cast_if_present<ArrayAttr>(op.find(attribute));
  SmallVector<Integers> orders;
  for (auto [i, type] : llvm::enumerate(types)) {
    int64_t rank = cast<ShapedType>(type).getRank();
    orders.push_back(sequence(0, rank));
    if (!layouts || rank < 2)
      continue;
    op.shadow("layout", i < layouts.size() ? layouts[i] : layouts);
    Integers order(llvm::reverse(op.list("layout")));
    if (op.require(std::ssize(order) == rank && isPermutationVector(order),
                   "has a layout in '" + attribute + "' that fits no tensor"))
      orders.back() = order;
  }
  return orders;
}

/// A callee that updates an operand in place gets a copy of it, as the result.
static HostFunction copyAliasedOperands(ForeignOp &op, HostFunction function) {
  struct Alias {
    size_t operand = 0, result = 0, bytes = 0;
  };
  static const llvm::Regex fields(
      R"(output_tuple_indices *= *\[([0-9]*)\], *operand_index *= *([0-9]+))");
  auto listed =
      dyn_cast_if_present<ArrayAttr>(op.find("output_operand_aliases"));
  if (!listed || listed.empty())
    return function;

  SmallVector<Alias> aliases;
  for (Attribute attribute : listed) {
    std::string text = getText(attribute);
    SmallVector<StringRef, 3> parts;
    Alias &alias = aliases.emplace_back();
    if (!op.require(fields.match(text, &parts) &&
                        (parts[1].empty() ||
                         !parts[1].getAsInteger(10, alias.result)) &&
                        !parts[2].getAsInteger(10, alias.operand) &&
                        alias.operand < op.operands.size() &&
                        alias.result < op.types.size() &&
                        op.operands[alias.operand].getType() ==
                            op.types[alias.result],
                    "must alias a result to an operand of its type"))
      return {};
    auto type = cast<ShapedType>(op.types[alias.result]);
    alias.bytes =
        type.getNumElements() *
        DataLayout().getTypeSize(type.getElementType()).getFixedValue();
    alias.result += op.operands.size();
  }
  return [=, count = op.operands.size() + op.types.size()](void *const *given) {
    SmallVector<void *, 16> buffers(given, given + count);
    for (auto [operand, result, bytes] : aliases)
      buffers[operand] = std::memcpy(given[result], given[operand], bytes);
    return function(buffers.data());
  };
}

static DictionaryAttr findTypedAttributes(ForeignOp &op) {
  constexpr int64_t kTypedFfi = 4;
  for (StringRef name : {"backend_config", "mhlo.backend_config"})
    if (auto attributes = dyn_cast_if_present<DictionaryAttr>(op.find(name)))
      return attributes;
  return op.integer("api_version", 1) == kTypedFfi ? op.b.getDictionaryAttr({})
                                                   : nullptr;
}

static LogicalResult bindHostCall(ForeignOp op, const HostCallResolver &resolve,
                                  std::vector<HostFunction> &functions) {
  llvm::Expected<HostFunction> function = resolve(
      {op.name, findTypedAttributes(op), op.op->getOperandTypes(), op.types});
  if (!function)
    return success(op.require(false, llvm::toString(function.takeError())));
  if (!*function)
    return success();
  functions.push_back(copyAliasedOperands(op, std::move(*function)));

  SmallVector<Integers> operandOrders =
      readOrders(op, "operand_layouts", op.op->getOperandTypes());
  SmallVector<Integers> resultOrders =
      readOrders(op, "result_layouts", op.types);
  auto permute = [&](Value value, const Integers &order) {
    return llvm::is_sorted(order) ? value : op.transpose(value, order);
  };
  for (auto [operand, order] : llvm::zip(op.operands, operandOrders))
    operand = permute(operand, order);
  for (auto [type, order] : llvm::zip(op.types, resultOrders))
    type = cast<ShapedType>(type).clone(
        applyPermutation(cast<ShapedType>(type).getShape(), order));
  auto call = CustomCallOp::create(op.b, op.loc, op.types, kHostCallee,
                                   op.operands, std::ssize(functions) - 1,
                                   op.flag("has_side_effect"));
  SmallVector<Value> results;
  for (auto [result, order] : llvm::zip(call.getResults(), resultOrders))
    results.push_back(permute(result, invertPermutationVector(order)));
  return op.replace(results);
}

LogicalResult topt::bindHostCalls(ModuleOp module,
                                  const HostCallResolver &resolve,
                                  std::vector<HostFunction> &functions) {
  module.getContext()->loadDialect<ToptDialect>();
  turnTokensIntoTensors(module);
  auto isStaticTensor = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape();
  };
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (op->getName().getStringRef() != "stablehlo.custom_call")
      return success();
    auto target = op->getAttrOfType<StringAttr>("call_target_name");
    if (!target || Builtins::get().findCustomCall(target) ||
        !llvm::all_of(op->getOperandTypes(), isStaticTensor) ||
        !llvm::all_of(op->getResultTypes(), isStaticTensor))
      return success();
    IRRewriter rewriter(op);
    return bindHostCall({op, rewriter, target, /*open=*/nullptr}, resolve,
                        functions);
  });
  return failure(result.wasInterrupted());
}
