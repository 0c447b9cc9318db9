//===- RaiseScalarOps.cpp - From arith and math to elementwise topt -------===//

#include "Import/RaiseScalarOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::topt;

/// The op of `topt` that takes the same operands, or nothing. Shifts and
/// divisions of integers are left out, as those of `topt` do more work.
static StringRef findEqualName(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (name.consume_front("math.") &&
      llvm::is_contained<StringRef>(
          {"acos",  "acosh", "asin",  "asinh", "atan",  "atan2", "atanh",
           "cbrt",  "ceil",  "cos",   "cosh",  "erf",   "erfc",  "exp",
           "exp2",  "expm1", "floor", "log",   "log1p", "log2",  "round",
           "rsqrt", "sin",   "sinh",  "sqrt",  "tan",   "tanh"},
          name))
    return name;
  return StringSwitch<StringRef>(op->getName().getStringRef())
      .Cases({"arith.addf", "arith.addi"}, "add")
      .Cases({"arith.subf", "arith.subi"}, "sub")
      .Cases({"arith.mulf", "arith.muli"}, "mul")
      .Cases({"arith.maximumf", "arith.maxsi"}, "max")
      .Cases({"arith.minimumf", "arith.minsi"}, "min")
      .Cases({"math.absf", "math.absi"}, "abs")
      .Case("arith.divf", "div")
      .Case("arith.negf", "neg")
      .Case("math.powf", "pow")
      .Case("math.roundeven", "round_even")
      .Default("");
}

static Value raiseComparison(TensorBuilder &t, StringRef predicate,
                             bool areFloats, Value lhs, Value rhs) {
  auto find = [](StringRef name) {
    return StringSwitch<std::optional<Comparison>>(name)
        .Cases({"eq", "oeq"}, Comparison::EQ)
        .Cases({"ne", "une"}, Comparison::NE)
        .Cases({"slt", "olt"}, Comparison::LT)
        .Cases({"sle", "ole"}, Comparison::LE)
        .Cases({"sgt", "ogt"}, Comparison::GT)
        .Cases({"sge", "oge"}, Comparison::GE)
        .Default(std::nullopt);
  };
  if (std::optional<Comparison> direction = find(predicate))
    return t.compare(*direction, lhs, rhs);
  // These hold for a NaN too.
  StringRef opposite = StringSwitch<StringRef>(areFloats ? predicate : "")
                           .Case("ult", "oge")
                           .Case("ule", "ogt")
                           .Case("ugt", "ole")
                           .Case("uge", "olt")
                           .Default("");
  if (opposite.empty())
    return {};
  return t.apply<NotOp>(t.compare(*find(opposite), lhs, rhs));
}

Value upstream::raiseScalarOp(TensorBuilder &t, Operation *op,
                              ArrayRef<Value> operands) {
  if (op->getNumResults() != 1 || operands.empty())
    return {};
  Type from = elementOf(operands[0]);
  Type to = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::SelectOp>(op))
    return t.select(operands[0], operands[1], operands[2]);
  if (isa<arith::AndIOp>(op))
    return t.apply<AndOp>(operands[0], operands[1]);
  if (isa<arith::OrIOp>(op))
    return t.apply<OrOp>(operands[0], operands[1]);
  if (isa<arith::XOrIOp>(op))
    return t.apply<XorOp>(operands[0], operands[1]);
  // To `topt`, an i1 is a boolean: it has no sign, and no sum wraps.
  if (from.isInteger(1))
    return isa<arith::ExtUIOp, arith::UIToFPOp>(op) ? t.convert(operands[0], to)
                                                    : Value();
  if (auto test = dyn_cast<arith::CmpFOp>(op))
    return raiseComparison(t, stringifyEnum(test.getPredicate()),
                           /*areFloats=*/true, operands[0], operands[1]);
  if (auto test = dyn_cast<arith::CmpIOp>(op))
    return raiseComparison(t, stringifyEnum(test.getPredicate()),
                           /*areFloats=*/false, operands[0], operands[1]);
  if (auto cut = dyn_cast<arith::TruncFOp>(op); cut && cut.getRoundingmode())
    return {};
  if (isa<arith::ExtFOp, arith::ExtSIOp, arith::SIToFPOp, arith::TruncFOp,
          arith::TruncIOp>(op))
    return to.isInteger(1) ? Value() : t.convert(operands[0], to);
  StringRef name = findEqualName(op);
  if (name.empty())
    return {};
  return t.b
      .create(t.loc, t.b.getStringAttr("topt." + name), operands,
              operands[0].getType())
      ->getResult(0);
}
