//===- Precision.cpp - The types in which a product is computed -----------===//

#include "Import/Handlers/Builtins.h"
#include "Support/Types.h"

#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;
using namespace mlir::topt;

namespace {
struct Algorithm {
  StringLiteral operands, accumulation;
  /// More than one stands for operands in several parts, which approach f32.
  int64_t numProducts;
};
} // namespace

/// All that StableHLO allows, but for those of 8-bit floats.
static constexpr Algorithm algorithms[] = {
    {"f16", "f16", 1},  {"f16", "f32", 1},  {"bf16", "bf16", 1},
    {"bf16", "f32", 1}, {"bf16", "f32", 3}, {"bf16", "f32", 6},
    {"bf16", "f32", 9}, {"tf32", "f32", 1}, {"tf32", "f32", 3},
    {"f32", "f32", 1},  {"f64", "f64", 1}};

/// Every precision is met, since no product rounds its operands unless an
/// algorithm says so. Gives whether all are the default.
static bool checkPrecisions(ForeignOp &op) {
  Attribute given = op.find("precision_config");
  auto precisions = dyn_cast_if_present<ArrayAttr>(given);
  if (!given || !op.require(precisions && precisions.size() <= 2,
                            "needs at most one precision for each operand"))
    return true;
  bool isDefault = true;
  for (Attribute precision : precisions) {
    op.shadow("precision", precision);
    isDefault &= op.choice("precision", {"DEFAULT", "HIGH", "HIGHEST"}) == 0;
  }
  return isDefault;
}

/// Null after an error.
static const Algorithm *readAlgorithm(ForeignOp &op) {
  op.unpack("algorithm");
  StringRef lhs = op.string("lhs_precision_type");
  StringRef rhs = op.string("rhs_precision_type");
  StringRef accumulation = op.string("accumulation_type");
  int64_t numProducts = op.integer("num_primitive_operations");
  const Algorithm *found = llvm::find_if(algorithms, [&](Algorithm known) {
    return known.operands == lhs && known.operands == rhs &&
           known.accumulation == accumulation &&
           known.numProducts == numProducts;
  });
  op.require(found != std::end(algorithms),
             "asks for an algorithm that is not supported: " + lhs + " by " +
                 rhs + " into " + accumulation +
                 ", with num_primitive_operations = " + Twine(numProducts));
  for (StringRef count : {"lhs_component_count", "rhs_component_count"})
    op.require(op.integer(count) == 1,
               "supports only algorithms with " + count + " = 1");
  op.require(!op.choice("allow_imprecise_accumulation", {"false", "true"}),
             "supports no algorithm with allow_imprecise_accumulation");
  for (Value operand : op.operands)
    op.require(!isa<ComplexType>(elementOf(operand)),
               "supports no algorithm for complex operands");
  return op.isSound() ? found : nullptr;
}

static Value roundOperand(ForeignOp &op, Value operand, Algorithm algorithm) {
  if (algorithm.numProducts == 1 && algorithm.operands != "tf32")
    return op.convert(operand,
                      parseType(algorithm.operands, op.b.getContext()));
  operand = op.convert(operand, op.b.getF32Type());
  if (algorithm.numProducts > 1)
    return operand;
  return ReducePrecisionOp::create(op.b, op.loc, operand.getType(), operand,
                                   /*exponent_bits=*/8, /*mantissa_bits=*/10);
}

static Value multiplyUnrounded(ForeignOp &op, StringRef opName) {
  auto declared = cast<TensorType>(op.types[0]);
  Type element = declared.getElementType(), result = getRealPart(element);
  bool rounds = false, isDouble = false;
  for (Value operand : op.operands) {
    auto part = dyn_cast<FloatType>(getRealPart(elementOf(operand)));
    rounds |= part && part != result &&
              (result.isInteger() ||
               part.getWidth() >= result.getIntOrFloatBitWidth());
    isDouble |= part && part.isF64();
  }
  // The op refuses a result without a rank.
  if (!rounds || !declared.hasRank())
    return op.create(opName)->getResult(0);
  Type wide = isDouble ? op.b.getF64Type() : op.b.getF32Type();
  op.types[0] =
      declared.clone(element == result ? wide : ComplexType::get(wide));
  return op.convert(op.create(opName)->getResult(0), element);
}

Value topt::createProduct(ForeignOp &op, StringRef opName) {
  bool isDefault = checkPrecisions(op);
  const Algorithm *algorithm =
      op.find("algorithm") ? readAlgorithm(op) : nullptr;
  auto declared = dyn_cast<RankedTensorType>(op.types[0]);
  if (!algorithm || !declared ||
      !op.require(isDefault, "needs the precision DEFAULT with an algorithm"))
    return multiplyUnrounded(op, opName);
  for (Value &operand : op.operands)
    operand = roundOperand(op, operand, *algorithm);
  op.types[0] =
      declared.clone(parseType(algorithm->accumulation, op.b.getContext()));
  return op.convert(op.create(opName)->getResult(0), declared.getElementType());
}
