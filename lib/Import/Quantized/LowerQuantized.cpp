//===- LowerQuantized.cpp - Quantised tensors become their integers -------===//
//
// An op that computes does as the StableHLO specification says: it takes the
// real numbers that its operands stand for, and its results are quantised
// again.
//
//===----------------------------------------------------------------------===//

#include "Import/Functions.h"
#include "Import/Importer.h"
#include "Import/Quantized/Quantization.h"

#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;
using namespace mlir::topt;

namespace {

using Quantizations = SmallVector<std::optional<Quantization>, 2>;

/// An op of StableHLO, with what its types were.
struct QuantizedOp {
  LogicalResult lower();

  Operation *op;
  Quantizations operands, results;

private:
  bool isOneOf(ArrayRef<StringRef> mnemonics) const {
    return llvm::is_contained(mnemonics, op->getName().stripDialect());
  }
  LogicalResult move(ForeignOp &foreign);
  LogicalResult convert(ForeignOp &foreign);
  void retypeConstant();
  /// Has `op` take and give real numbers, and gives those.
  SmallVector<Value> computeOnReals(ForeignOp &foreign);
};

} // namespace

/// These have quantised regions, or know nothing of what they carry.
static constexpr StringRef kCarriers[] = {"bitcast_convert",
                                          "case",
                                          "composite",
                                          "custom_call",
                                          "get_dimension_size",
                                          "get_tuple_element",
                                          "if",
                                          "map",
                                          "optimization_barrier",
                                          "return",
                                          "sort",
                                          "tuple",
                                          "while"};

/// Each element of a result is one of an operand, or is made by a region.
static constexpr StringRef kMoves[] = {"broadcast",
                                       "broadcast_in_dim",
                                       "concatenate",
                                       "dynamic_broadcast_in_dim",
                                       "dynamic_gather",
                                       "dynamic_pad",
                                       "dynamic_reshape",
                                       "dynamic_slice",
                                       "dynamic_update_slice",
                                       "gather",
                                       "pad",
                                       "real_dynamic_slice",
                                       "reduce",
                                       "reduce_window",
                                       "reshape",
                                       "reverse",
                                       "scatter",
                                       "select_and_scatter",
                                       "set_dimension_size",
                                       "slice",
                                       "torch_index_select",
                                       "transpose"};

/// False if the attributes of `op` say that the axis `from` goes elsewhere.
static bool takesAxis(Operation *op, int64_t from, int64_t to) {
  auto has = [&](StringRef name, int64_t position, int64_t entry) {
    auto list = op->getAttrOfType<DenseI64ArrayAttr>(name);
    return !list || (position < list.size() && list[position] == entry);
  };
  return has("permutation", to, from) && has("broadcast_dimensions", from, to);
}

/// An operand of a region's op may be quantised otherwise than its result.
LogicalResult QuantizedOp::move(ForeignOp &foreign) {
  size_t position = 0;
  for (auto [operand, given] : llvm::zip(op->getOpOperands(), operands)) {
    bool isIndex = !given && isOneOf({"scatter"}) &&
                   operand.getOperandNumber() == results.size();
    if (isIndex || results.empty())
      continue;
    const std::optional<Quantization> &wanted =
        results[position++ % results.size()];
    if (!given)
      continue;
    if (!foreign.require(wanted && wanted->axis.has_value() ==
                                       given->axis.has_value(),
                         "needs a result that is quantised like its operand"))
      return failure();
    // The op itself moves the axis, with what lies along it.
    if (!given->axis && given != wanted)
      operand.set(
          wanted->quantize(foreign, given->dequantize(foreign, operand.get())));
    else if (given->axis)
      foreign.require(isOneOf({"broadcast_in_dim", "dynamic_broadcast_in_dim",
                               "dynamic_reshape", "reshape", "transpose"}) &&
                          (given->scales.size() == 1 ||
                           (given->scales == wanted->scales &&
                            given->zeroPoints == wanted->zeroPoints &&
                            takesAxis(op, *given->axis, *wanted->axis))),
                      "cannot rearrange the scales of a quantised axis");
  }
  return success(foreign.isSound());
}

LogicalResult QuantizedOp::convert(ForeignOp &foreign) {
  if (!foreign.hasArity(1, 1))
    return failure();
  Value x = op->getOperand(0);
  if (operands[0])
    x = operands[0]->dequantize(foreign, x);
  if (!foreign.require(
          isa<RankedTensorType>(x.getType()) && isa<FloatType>(elementOf(x)) &&
              results[0].has_value() == isOneOf({"uniform_quantize"}),
          "needs floats, or quantised numbers that stand for them"))
    return failure();
  if (results[0])
    x = results[0]->quantize(foreign, x);
  return foreign.replace(x);
}

/// Unsigned numbers may be written as signless ones.
void QuantizedOp::retypeConstant() {
  auto value = op->getAttrOfType<DenseIntElementsAttr>("value");
  if (value && results.size() == 1 && results[0] &&
      value.getElementType().isInteger(results[0]->storage.getWidth()))
    op->setAttr("value", value.bitcast(results[0]->storage));
}

SmallVector<Value> QuantizedOp::computeOnReals(ForeignOp &foreign) {
  if (isOneOf({"convolution", "dot", "dot_general"}) && operands.size() == 2 &&
      results.size() == 1 && operands[0] && operands[1] && results[0])
    if (Value real = multiplyIntegers(foreign, *operands[0], *operands[1]))
      return {real};
  for (auto [operand, given] : llvm::zip(op->getOpOperands(), operands))
    if (given)
      operand.set(given->dequantize(foreign, operand.get()));
  for (auto [result, wanted] : llvm::zip(op->getResults(), results))
    if (wanted)
      result.setType(typeOf(result).clone(wanted->expressed));
  if (isOneOf({"compare"}))
    op->removeAttr("compare_type");
  foreign.b.setInsertionPointAfter(op);
  return op->getResults();
}

LogicalResult QuantizedOp::lower() {
  if (isOneOf(kCarriers))
    return success();
  if (isOneOf({"constant"})) {
    retypeConstant();
    return success();
  }
  IRRewriter rewriter(op);
  ForeignOp foreign(op, rewriter, op->getName().getStringRef(), nullptr);
  if (isOneOf(kMoves))
    return move(foreign);
  if (isOneOf({"uniform_quantize", "uniform_dequantize"}))
    return convert(foreign);

  SmallVector<SmallVector<OpOperand *>> uses;
  for (Value result : op->getResults())
    uses.push_back(llvm::to_vector(llvm::make_pointer_range(result.getUses())));
  SmallVector<Value> reals = computeOnReals(foreign);
  for (auto [real, wanted, own] : llvm::zip(reals, results, uses)) {
    Value stored = wanted ? wanted->quantize(foreign, real) : real;
    for (OpOperand *use : own)
      use->set(stored);
  }
  return success(foreign.isSound());
}

static LogicalResult readTypes(Operation *op, TypeRange types,
                               Quantizations &found) {
  for (Type type : types) {
    const std::optional<Quantization> &one =
        found.emplace_back(Quantization::of(type));
    if (one && !one->fits(cast<RankedTensorType>(type)))
      return emitError(op->getLoc(), "'")
             << op->getName() << "' uses the type " << type
             << ", which needs one scale for each position along its axis";
  }
  return success();
}

LogicalResult topt::lowerQuantized(ModuleOp module) {
  if (!module.getContext()->getLoadedDialect("quant"))
    return success();
  std::vector<QuantizedOp> ops;
  bool hasOthers = false;
  auto isQuantized = [](Type type) {
    return Quantization::of(type).has_value();
  };
  auto collect = [&](Operation *op) -> WalkResult {
    if (llvm::none_of(op->getOperandTypes(), isQuantized) &&
        llvm::none_of(op->getResultTypes(), isQuantized))
      return success();
    hasOthers |= !isForeign(op) && !isa<func::CallOp, func::ReturnOp>(op);
    if (!isForeign(op))
      return success();
    QuantizedOp &one = ops.emplace_back(QuantizedOp{op});
    return failure(failed(readTypes(op, op->getOperandTypes(), one.operands)) ||
                   failed(readTypes(op, op->getResultTypes(), one.results)));
  };
  if (module.walk(collect).wasInterrupted())
    return failure();
  // The ops of a host would no longer know their own types.
  if (hasOthers)
    return success();

  AttrTypeReplacer replacer;
  replacer.addReplacement([](RankedTensorType type) -> std::optional<Type> {
    std::optional<Quantization> found = Quantization::of(type);
    return found ? std::optional<Type>(type.clone(found->storage))
                 : std::nullopt;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  for (QuantizedOp &op : ops)
    if (failed(op.lower()))
      return failure();
  return success();
}
