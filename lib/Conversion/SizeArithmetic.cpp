//===- SizeArithmetic.cpp - Scalars that follow from sizes ----------------===//
//
// Such a scalar is computed on indices, which later phases can reason about. It
// is a tensor only for the ops that take it as data.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Sizes.h"
#include "Dialect/Topt/Constants.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {

/// As `topt.div`, which gives -1 for a divisor of 0.
static Scalar divideSizes(Scalar x, Scalar y) {
  if (getConstantIntValue(Value(y)) > 0)
    return x / y;
  Scalar byNegative = select(eq(y, -1), -x, x / minimum(y, -2));
  return select(y > 0, x / maximum(y, 1), select(eq(y, 0), -1, byNegative));
}

static Scalar compareSizes(Comparison direction, Scalar x, Scalar y) {
  switch (direction) {
  case Comparison::EQ:
    return eq(x, y);
  case Comparison::NE:
    return ne(x, y);
  case Comparison::LT:
    return x < y;
  case Comparison::LE:
    return x <= y;
  case Comparison::GT:
    return x > y;
  case Comparison::GE:
    return x >= y;
  }
  llvm_unreachable("unknown comparison");
}

/// For the ops whose low bits follow from the low bits of their operands.
static Scalar emitWrapping(Operation *op, const Scalars &x) {
  return TypeSwitch<Operation *, Scalar>(op)
      .Case([&](AddOp) { return x[0] + x[1]; })
      .Case([&](SubOp) { return x[0] - x[1]; })
      .Case([&](MulOp) { return x[0] * x[1]; })
      .Case([&](NegOp) { return -x[0]; })
      .Case([&](SelectOp) { return select(x[0], x[1], x[2]); })
      .Case([&](ConvertOp convert) {
        Type from = elementOf(convert.getOperand());
        if (from.isInteger(1))
          return select(x[0], x[0].emitter().index(1), 0);
        return widthOf(elementOf(convert)) <= widthOf(from) ? x[0] : Scalar();
      })
      .Default([](Operation *) { return Scalar(); });
}

/// For operands of 64 bits.
static Scalar emitExact(Operation *op, const Scalars &x) {
  return TypeSwitch<Operation *, Scalar>(op)
      .Case([&](AbsOp) { return abs(x[0]); })
      .Case([&](ClampOp) { return minimum(maximum(x[1], x[0]), x[2]); })
      .Case([&](CompareOp compare) {
        return compareSizes(compare.getDirection(), x[0], x[1]);
      })
      .Case([&](ConvertOp) { return ne(x[0], 0); })
      .Case([&](DivOp) { return divideSizes(x[0], x[1]); })
      .Case([&](MaxOp) { return maximum(x[0], x[1]); })
      .Case([&](MinOp) { return minimum(x[0], x[1]); })
      .Case([&](RemOp) {
        return getConstantIntValue(Value(x[1])) > 0
                   ? x[0] % x[1]
                   : x[0] - divideSizes(x[0], x[1]) * x[1];
      })
      .Case([&](SignOp) { return minimum(maximum(x[0], -1), 1); })
      .Default([](Operation *) { return Scalar(); });
}

/// For operands that are all booleans.
static Scalar emitLogical(Operation *op, const Scalars &x) {
  return TypeSwitch<Operation *, Scalar>(op)
      .Case([&](AndOp) { return x[0] & x[1]; })
      .Case([&](OrOp) { return x[0] | x[1]; })
      .Case([&](XorOp) { return x[0] ^ x[1]; })
      .Case([&](NotOp) { return ~x[0]; })
      .Case([&](SelectOp) { return select(x[0], x[1], x[2]); })
      .Case([&](ConvertOp) { return x[0]; })
      .Case([&](CompareOp compare) {
        auto widen = [](Scalar flag) {
          return select(flag, flag.emitter().index(1), 0);
        };
        Scalar lhs = widen(x[0]);
        return compareSizes(compare.getDirection(), lhs, widen(x[1]));
      })
      .Default([](Operation *) { return Scalar(); });
}

Value lowerSizeArithmetic(Lowering &l, Operation *op) {
  Value result = op->getResult(0);
  if (rankOf(result) != 0 || !elementOf(result).isSignlessInteger() ||
      llvm::none_of(op->getOperands(), [&](Value operand) {
        return l.findSizeArithmetic(operand);
      }))
    return {};
  Scalars x;
  for (Value operand : op->getOperands()) {
    Scalar held = l.findSizeArithmetic(operand);
    if (!held && (held = l.getSplat(operand)) &&
        !elementOf(operand).isInteger(1))
      held = l.toIndex(held);
    if (!x.emplace_back(held))
      return {};
  }
  auto takesOnly = [&](unsigned width) {
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      return elementOf(operand).isInteger(width);
    });
  };
  bool isBoolean = elementOf(result).isInteger(1);
  Scalar value = !isBoolean     ? emitWrapping(op, x)
                 : takesOnly(1) ? emitLogical(op, x)
                                : Scalar();
  if (!value && takesOnly(64))
    value = emitExact(op, x);
  return value ? l.holdSizeArithmetic(value, result.getType()) : Value();
}

} // namespace mlir::topt
