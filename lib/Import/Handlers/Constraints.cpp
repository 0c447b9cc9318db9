//===- Constraints.cpp - What StableHLO forbids and topt allows -----------===//

#include "Import/Handlers/Builtins.h"

#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::topt;

static bool haveOneElementType(ValueRange values) {
  return llvm::all_equal(llvm::map_to_vector(values, elementOf));
}

template <size_t NumTensors>
static void checkStartIndices(ForeignOp &op) {
  op.require(
      op.operands.size() < NumTensors ||
          haveOneElementType(ValueRange(op.operands).drop_front(NumTensors)),
      "needs start indices of one type");
}

/// We order integers as their type says, so the attribute must agree.
static void checkComparisonType(ForeignOp &op) {
  enum Order : uint8_t { Signed, Unsigned, Other };
  unsigned order =
      op.choice("compare_type",
                {"SIGNED", "UNSIGNED", "FLOAT", "TOTALORDER", "NOTYPE"}, Other);
  if (order >= Other || op.operands.empty() ||
      !isa<IntegerType>(elementOf(op.operands[0])))
    return;
  bool isEquality = op.choice("comparison_direction",
                              {"EQ", "NE", "LT", "LE", "GT", "GE"}) < 2;
  op.require(isEquality ||
                 hasSign(elementOf(op.operands[0])) == (order == Signed),
             "has a 'compare_type' that does not fit its operands");
}

static void checkPadding(ForeignOp &op) {
  auto padding = dyn_cast_if_present<ElementsAttr>(op.find("padding"));
  if (!padding || padding.empty())
    return;
  ArrayRef<int64_t> shape = padding.getShapedType().getShape();
  op.require(shape.size() == 2 && shape[1] == 2,
             "needs a 'padding' of shape [n, 2]");
}

static void checkConvolution(ForeignOp &op) {
  checkPadding(op);
  op.require(haveOneElementType(op.operands),
             "needs operands of one element type");
}

static void checkWindow(ForeignOp &op) {
  checkPadding(op);
  op.require(op.operands.empty() ||
                 std::ssize(op.list("window_dimensions", 0, 0)) ==
                     rankOf(op.operands[0]),
             "needs an entry of 'window_dimensions' for each dimension");
}

static void checkMap(ForeignOp &op) {
  op.require(op.operands.empty() ||
                 op.list("dimensions") == sequence(0, rankOf(op.operands[0])),
             "needs 'dimensions' to name every dimension in order");
  op.require(llvm::all_equal(llvm::map_to_vector(op.operands, shapeOf)),
             "needs inputs of one shape");
}

static void checkScanLength(ForeignOp &op) {
  int64_t dimension = op.integer("dimension");
  if (op.find("scan_dim_size") && !op.operands.empty() &&
      op.hasDimension(op.operands[0], dimension))
    op.require(op.integer("scan_dim_size") ==
                   shapeOf(op.operands[0])[dimension],
               "needs inputs whose length is 'scan_dim_size'");
}

static void checkRngParameters(ForeignOp &op) {
  if (!op.hasArity(3, 1))
    return;
  Type scalar = scalarOf(getElementTypeOrSelf(op.types[0]));
  op.require(op.operands[0].getType() == scalar &&
                 op.operands[1].getType() == scalar,
             "needs two scalars of its result's element type");
}

static void checkDimensionSize(ForeignOp &op) {
  if (op.hasArity(2, 1))
    op.require(rankOf(op.operands[1]) == 0, "needs a scalar size");
}

static void checkCompositeName(ForeignOp &op) {
  static const llvm::Regex dotted(
      "^[[:alpha:]][[:alnum:]_]*(\\.[[:alnum:]_$]+)+$");
  op.require(dotted.match(op.string("name")),
             "needs a name with a namespace, such as \"my.op\"");
}

void Builtins::addConstraints() {
  auto add = [&](StringRef name, void (*check)(ForeignOp &)) {
    Builtin &builtin = ops[name];
    for (Builtin::Handler *handler : {&builtin.handler, &builtin.open})
      if (*handler)
        *handler = [check, checked = *handler](ForeignOp &op) {
          check(op);
          return op.isSound() ? checked(op) : failure();
        };
  };
  add("chlo.scan", checkScanLength);
  add("stablehlo.compare", checkComparisonType);
  add("stablehlo.composite", checkCompositeName);
  add("stablehlo.convolution", checkConvolution);
  add("stablehlo.dynamic_slice", checkStartIndices<1>);
  add("stablehlo.dynamic_update_slice", checkStartIndices<2>);
  add("stablehlo.map", checkMap);
  add("stablehlo.reduce_window", checkWindow);
  add("stablehlo.rng", checkRngParameters);
  add("stablehlo.select_and_scatter", checkWindow);
  add("stablehlo.set_dimension_size", checkDimensionSize);
}
