//===- Reductions.cpp - Reductions, windows and sorts ---------------------===//

#include "Import/Handlers/Builtins.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::topt;

void topt::setPadding(ForeignOp &op, size_t rank) {
  Integers low, high;
  for (auto [i, amount] : llvm::enumerate(op.list("padding", 2 * rank, 0)))
    (i % 2 ? high : low).push_back(amount);
  op.set("padding_low", low);
  op.set("padding_high", high);
}

static Value promote(ForeignOp &op, Value operand, Type argument) {
  Type from = elementOf(operand), to = getElementTypeOrSelf(argument);
  bool isOneKind = from.getTypeID() == to.getTypeID() ||
                   (isa<FloatType>(from) && isa<FloatType>(to));
  if (!isOneKind || !isTensorOf(argument, AnyKind))
    return operand;
  if (widthOf(to) < widthOf(from))
    op.require(false, llvm::formatv("has a combiner of {0}, which is narrower "
                                    "than its operand of {1}",
                                    to, from));
  return op.convert(operand, to);
}

/// Converts the operands from `begin` to `end` to the element types of the
/// combiner's arguments, which may be wider.
static void promoteToCombiner(ForeignOp &op, size_t begin, size_t end) {
  if (op.regions.empty() || end > op.operands.size())
    return;
  for (auto [operand, type] :
       llvm::zip(MutableArrayRef(op.operands).slice(begin, end - begin),
                 op.regions[0]->getArgumentTypes()))
    operand = promote(op, operand, type);
}

static LogicalResult importReduce(ForeignOp &op) {
  promoteToCombiner(op, 0, op.operands.size());
  op.set("dimensions", op.list("dimensions"));
  return op.become<ReduceOp>();
}

static void setWindow(ForeignOp &op, ArrayRef<StringRef> lists) {
  size_t rank = op.operands.empty() ? 0 : rankOf(op.operands[0]);
  for (StringRef name : lists)
    op.set(name, op.list(name, rank, 1));
  setPadding(op, rank);
}

static LogicalResult importReduceWindow(ForeignOp &op) {
  promoteToCombiner(op, 0, op.operands.size());
  setWindow(op, {"window_dimensions", "window_strides", "base_dilations",
                 "window_dilations"});
  return op.become<ReduceWindowOp>();
}

/// The region that scatters may take a wider type. The one that selects then
/// gets that too, and narrows it again.
static void promoteToScatter(ForeignOp &op) {
  if (op.regions.size() != 2 || op.regions[1]->getNumArguments() == 0 ||
      op.operands.empty())
    return;
  Type given = scalarOf(elementOf(op.operands[0]));
  for (Value &operand : op.operands)
    operand = promote(op, operand, op.regions[1]->getArgumentTypes()[0]);
  Type wide = scalarOf(elementOf(op.operands[0]));
  auto builder = OpBuilder::atBlockBegin(&op.regions[0]->front());
  for (BlockArgument argument : op.regions[0]->getArguments()) {
    if (wide == given || argument.getType() != given)
      continue;
    argument.setType(wide);
    auto narrowed = ConvertOp::create(builder, op.loc, given, argument);
    argument.replaceAllUsesExcept(narrowed, narrowed);
  }
}

static LogicalResult importSelectAndScatter(ForeignOp &op) {
  promoteToScatter(op);
  setWindow(op, {"window_dimensions", "window_strides"});
  return op.become<SelectAndScatterOp>();
}

static LogicalResult importSort(ForeignOp &op) {
  int64_t dimension = op.integer("dimension", -1);
  if (dimension < 0 && !op.operands.empty())
    dimension += rankOf(op.operands[0]);
  op.setInteger("dimension", dimension);
  op.setFlag("is_stable", op.flag("is_stable"));
  return op.become<SortOp>();
}

void Builtins::addReductions() {
  ops["stablehlo.reduce"] = {Needs::Ranks, importReduce};
  ops["stablehlo.reduce_window"] = {Needs::Ranks, importReduceWindow};
  ops["stablehlo.select_and_scatter"] = {Needs::Ranks, importSelectAndScatter};
  ops["stablehlo.sort"] = {Needs::Ranks, importSort};

  Builtin &scatter = ops["stablehlo.scatter"];
  scatter.handler = [rename = scatter.handler](ForeignOp &op) {
    size_t numInputs = op.types.size();
    promoteToCombiner(op, 0, numInputs);
    promoteToCombiner(op, numInputs + 1, 2 * numInputs + 1);
    // The specification drops only the elements that fall outside, but JAX
    // relies on XLA's rule.
    op.setFlag("whole_windows", true);
    return rename(op);
  };
}
