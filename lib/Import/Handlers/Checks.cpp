//===- Checks.cpp - Expectations and shape assertions ---------------------===//

#include "Runtime/Library/Checks.h"
#include "Dialect/Topt/NarrowTypes.h"
#include "Import/Handlers/Builtins.h"
#include "Import/Open/OpenSizes.h"
#include "Support/Types.h"

#include <bit>

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::runtime::Expectation;
using tensor_opt::runtime::formatAssertion;
using tensor_opt::runtime::NumberFormat;

/// Appends "file:line:column: <text>", and a zero, one character an integer.
static void appendMessage(Integers &parameters, Location loc,
                          const Twine &text) {
  std::string message;
  llvm::raw_string_ostream os(message);
  if (auto place = loc->findInstanceOf<FileLineColLoc>())
    os << place.getFilename().getValue() << ':' << place.getLine() << ':'
       << place.getColumn() << ": ";
  os << text;
  llvm::append_range(parameters, message);
  parameters.push_back(0);
}

static LogicalResult callLibrary(ForeignOp &op, StringRef function,
                                 ArrayRef<int64_t> parameters,
                                 ValueRange results = {}) {
  CustomCallOp::create(op.b, op.loc, TypeRange(), function, op.operands,
                       parameters, /*has_side_effect=*/true);
  return op.replace(results);
}

static NumberFormat getFormat(Type type) {
  if (isa<FloatType>(type))
    return type.isBF16() ? NumberFormat::BFloat : NumberFormat::Float;
  return type.isUnsignedInteger() ? NumberFormat::Unsigned
                                  : NumberFormat::Signed;
}

static LogicalResult expect(ForeignOp &op, StringRef name,
                            Expectation expectation, double low, double high,
                            ValueRange results = {}) {
  if (auto value = dyn_cast_if_present<ElementsAttr>(op.find("value")))
    op.operands.push_back(
        ConstantOp::create(op.b, op.loc, value.getType(), value));
  if (!op.hasArity(2, 0) ||
      !op.require(op.operands[0].getType() == op.operands[1].getType(),
                  "needs operands of one type"))
    return failure();
  if (Type element = elementOf(op.operands[0]); isNarrowType(element)) {
    if (!op.require(expectation != Expectation::Ulps || element.isInteger(),
                    "cannot count the ULP of floats below 16 bits"))
      return failure();
    for (Value &operand : op.operands)
      operand = op.convert(operand, op.b.getF32Type());
  }
  RankedTensorType type = typeOf(op.operands[0]);
  bool isComplex = isa<ComplexType>(type.getElementType());
  Type part = getRealPart(type.getElementType());
  Integers parameters = {static_cast<int64_t>(expectation),
                         std::bit_cast<int64_t>(low),
                         std::bit_cast<int64_t>(high),
                         static_cast<int64_t>(getFormat(part)),
                         getElementBytes(part),
                         isComplex ? 2 : 1,
                         type.getRank()};
  llvm::append_range(parameters, type.getShape());
  appendMessage(parameters, op.loc, name + " failed");
  return callLibrary(op, "topt_expect", parameters, results);
}

/// An expectation with a result, which is true if the program gets that far.
static LogicalResult importAgreement(ForeignOp &op) {
  if (!op.hasArity(2, 1))
    return failure();
  op.types.clear();
  double tolerance = elementOf(op.operands[0]).isInteger() ? 0 : 1e-4;
  return expect(op, "check.eq", Expectation::Difference, 0, tolerance,
                op.splat(op.b.getI1Type(), {}, op.b.getBoolAttr(true)));
}

/// Makes a `topt.shape_assertion` of the operands, if all follow from sizes.
static bool assertOnSizes(ForeignOp &op, StringRef message) {
  SmallVector<Value> traced;
  for (Value operand : op.operands)
    if (!traced.emplace_back(op.open->tracer.trace(operand)))
      return false;
  for (Value &value : llvm::drop_begin(traced))
    value = op.convert(value, op.b.getI64Type());
  ShapeAssertionOp::create(op.b, op.loc,
                           op.convert(traced[0], op.b.getI1Type()), message,
                           ValueRange(traced).drop_front());
  return true;
}

/// Checks now where it can, and otherwise at run time. `{0}` in the message
/// stands for the first operand after the condition, and so on.
static LogicalResult importShapeAssertion(ForeignOp &op) {
  StringRef message =
      op.string(isa<ShapeAssertionOp>(op.op) ? "message" : "error_message");
  if (!op.require(!op.operands.empty() &&
                      llvm::all_of(op.operands,
                                   [](Value operand) {
                                     return rankOf(operand) == 0 &&
                                            elementOf(operand).isInteger();
                                   }),
                  "needs a condition and integers, all scalars"))
    return failure();
  Integers known;
  for (Value operand : op.operands)
    known.append(getConstantIntegers(operand).value_or(Integers()));
  if (known.size() == op.operands.size()) {
    if (known[0])
      return op.replace({});
    return emitError(op.loc)
           << formatAssertion(message.str(), std::span(known).subspan(1));
  }
  if (op.open && assertOnSizes(op, message))
    return op.replace({});
  for (Value &operand : op.operands)
    operand = op.convert(operand, op.b.getI64Type());
  Integers parameters = {std::ssize(op.operands) - 1};
  appendMessage(parameters, op.loc, message);
  return callLibrary(op, "topt_assert", parameters);
}

void Builtins::addChecks() {
  // The limits are those of StableHLO's interpreter, which is more lenient with
  // custom calls than with ops.
  auto addExpectations = [](llvm::StringMap<Builtin> &table, double tolerance,
                            int64_t ulps) {
    for (StringRef name : {"check.expect_eq", "check.expect_eq_const"})
      table[name] = {Needs::Sizes, [=](ForeignOp &op) {
                       return expect(op, name, Expectation::Difference, 0, 0);
                     }};
    for (StringRef name :
         {"check.expect_almost_eq", "check.expect_almost_eq_const"})
      table[name] = {Needs::Sizes, [=](ForeignOp &op) {
                       return expect(op, name, Expectation::Difference, 0,
                                     op.real("tolerance", tolerance));
                     }};
    table["check.expect_close"] = {
        Needs::Sizes, [=](ForeignOp &op) {
          auto bound = [&](StringRef name, int64_t otherwise) {
            return static_cast<double>(
                static_cast<uint64_t>(op.integer(name, otherwise)));
          };
          double low = bound("min_ulp_difference", 0);
          return expect(op, "check.expect_close", Expectation::Ulps, low,
                        bound("max_ulp_difference", ulps));
        }};
  };
  addExpectations(ops, 1e-4, 1);
  addExpectations(customCalls, 1e-3, 3);
  customCalls["check.eq"] = {Needs::Sizes, importAgreement};
  customCalls["shape_assertion"] =
      takingOpenSizes(importShapeAssertion, Needs::Constants);
  ops[ShapeAssertionOp::getOperationName()] = {Needs::Constants,
                                               importShapeAssertion};
}
