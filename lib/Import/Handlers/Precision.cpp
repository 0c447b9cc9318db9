//===- Precision.cpp - The types in which a product is computed -----------===//

#include "Dialect/Topt/NarrowTypes.h"
#include "Import/Handlers/Builtins.h"
#include "Support/Types.h"

#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;
using namespace mlir::topt;

namespace {
struct Algorithm {
  StringRef operands, accumulation;
  /// More than one stands for operands in several parts, which approach f32.
  int64_t numProducts;
  /// Only 8-bit floats may differ from one side to the other.
  StringRef rhs = operands;
};
} // namespace

/// All that StableHLO allows, but for those of 8-bit floats.
static constexpr Algorithm algorithms[] = {
    {"f16", "f16", 1},  {"f16", "f32", 1},  {"bf16", "bf16", 1},
    {"bf16", "f32", 1}, {"bf16", "f32", 3}, {"bf16", "f32", 6},
    {"bf16", "f32", 9}, {"tf32", "f32", 1}, {"tf32", "f32", 3},
    {"f32", "f32", 1},  {"f64", "f64", 1}};

namespace {
enum class Precision : uint8_t { Default, High, Highest };
} // namespace

/// The higher of the two.
static Precision readPrecision(ForeignOp &op) {
  Attribute given = op.find("precision_config");
  auto precisions = dyn_cast_if_present<ArrayAttr>(given);
  Precision most = Precision::Default;
  if (!given || !op.require(precisions && precisions.size() <= 2,
                            "needs at most one precision for each operand"))
    return most;
  for (Attribute precision : precisions) {
    op.shadow("precision", precision);
    most = std::max(most, Precision(op.choice("precision",
                                              {"DEFAULT", "HIGH", "HIGHEST"})));
  }
  return most;
}

static bool isFloat8(StringRef name) {
  return llvm::is_contained<StringRef>({"f8E3M4", "f8E4M3", "f8E4M3B11FNUZ",
                                        "f8E4M3FN", "f8E4M3FNUZ", "f8E5M2",
                                        "f8E5M2FNUZ"},
                                       name);
}

/// None after an error.
static std::optional<Algorithm> readAlgorithm(ForeignOp &op) {
  op.unpack("algorithm");
  StringRef lhs = op.string("lhs_precision_type");
  StringRef rhs = op.string("rhs_precision_type");
  StringRef accumulation = op.string("accumulation_type");
  int64_t numProducts = op.integer("num_primitive_operations");
  bool isOfFloat8 = isFloat8(lhs) && isFloat8(rhs) && accumulation == "f32" &&
                    numProducts == 1;
  bool isListed = llvm::any_of(algorithms, [&](Algorithm known) {
    return known.operands == lhs && known.operands == rhs &&
           known.accumulation == accumulation &&
           known.numProducts == numProducts;
  });
  op.require(isOfFloat8 || isListed,
             "asks for an algorithm that is not supported: " + lhs + " by " +
                 rhs + " into " + accumulation +
                 ", with num_primitive_operations = " + Twine(numProducts));
  for (StringRef count : {"lhs_component_count", "rhs_component_count"})
    op.require(op.integer(count) == 1,
               "supports only algorithms with " + count + " = 1");
  op.require(!op.choice("allow_imprecise_accumulation", {"false", "true"}) ||
                 isOfFloat8,
             "supports allow_imprecise_accumulation only in an algorithm for "
             "8-bit floats");
  for (Value operand : op.operands)
    op.require(!isa<ComplexType>(elementOf(operand)),
               "supports no algorithm for complex operands");
  if (!op.isSound())
    return std::nullopt;
  return Algorithm{lhs, accumulation, numProducts, rhs};
}

static Value roundOperand(ForeignOp &op, Value operand, StringRef type,
                          int64_t numProducts) {
  if (numProducts == 1 && type != "tf32")
    return op.convert(operand, parseType(type, op.b.getContext()));
  operand = op.convert(operand, op.b.getF32Type());
  if (numProducts > 1)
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
              (result.isInteger() || isNarrowType(result) ||
               (isa<Float8E8M0FNUType>(part) && result.isF16()) ||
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
  Precision precision = readPrecision(op);
  // No product rounds its operands unless an algorithm says so, but one of two
  // bf16 tensors may flush their subnormals.
  if (precision == Precision::Highest &&
      llvm::all_of(op.operands, [](Value x) { return elementOf(x).isBF16(); }))
    for (Value &operand : op.operands)
      operand = op.convert(operand, op.b.getF32Type());
  std::optional<Algorithm> algorithm =
      op.find("algorithm") ? readAlgorithm(op) : std::nullopt;
  auto declared = dyn_cast<RankedTensorType>(op.types[0]);
  if (!algorithm || !declared ||
      !op.require(precision == Precision::Default,
                  "needs the precision DEFAULT with an algorithm"))
    return multiplyUnrounded(op, opName);
  for (auto [operand, type] :
       llvm::zip(op.operands, std::array{algorithm->operands, algorithm->rhs}))
    operand = roundOperand(op, operand, type, algorithm->numProducts);
  op.types[0] =
      declared.clone(parseType(algorithm->accumulation, op.b.getContext()));
  return op.convert(op.create(opName)->getResult(0), declared.getElementType());
}
