//===- Accuracy.cpp - The accuracy that a function is asked for -----------===//

#include "Import/Handlers/Builtins.h"
#include "Support/Types.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::topt;

/// In ULP, of a result that is computed in a wider type and rounded once.
static constexpr double kRoundedOnce = 0.51;

static bool isOneOf(StringRef opName, ArrayRef<StringRef> mnemonics) {
  return llvm::is_contained(mnemonics, opName.split('.').second);
}

/// The error in ULP that docs/numerics.md allows an elementary function.
static double getErrorBound(StringRef opName, Type element) {
  if (isa<ComplexType>(element))
    return 8;
  if (isOneOf(opName, {"sqrt"}))
    return 0.5;
  return widthOf(element) < 32 ? kRoundedOnce : 4;
}

/// The most ULP that are within the op's tolerance at every argument.
static double getAllowedError(ForeignOp &op, StringRef opName, Type element) {
  auto part = cast<FloatType>(getRealPart(element));
  double ulpsInOne = std::ldexp(1, int(part.getFPMantissaWidth()) - 1);
  bool staysWithinOne =
      element == part && isOneOf(opName, {"sin", "cos", "tanh", "logistic"});
  double relative =
      op.real("rtol", 0) + (staysWithinOne ? op.real("atol", 0) : 0);
  return std::max(double(op.integer("ulps", 0)), relative * ulpsInOne);
}

static LogicalResult becomeInDoublePrecision(ForeignOp &op, StringRef opName) {
  Type element = elementOf(op.operands[0]), wide = op.b.getF64Type();
  if (isa<ComplexType>(element))
    wide = ComplexType::get(wide);
  op.operands[0] = op.convert(op.operands[0], wide);
  op.types[0] = op.operands[0].getType();
  return op.replace(op.convert(op.create(opName)->getResult(0), element));
}

LogicalResult topt::becomeAccurate(ForeignOp &op, StringRef opName) {
  if (!op.find("result_accuracy"))
    return op.become(opName);
  op.unpack("result_accuracy");
  enum Mode : uint8_t { Default, Highest, Tolerance };
  unsigned mode = op.choice("mode", {"DEFAULT", "HIGHEST", "TOLERANCE"});
  auto [least, most] = std::minmax(
      {op.real("atol", 0), op.real("rtol", 0), double(op.integer("ulps", 0))});
  if (!op.require(least >= 0, "has a negative tolerance") ||
      !op.require((most > 0) == (mode == Tolerance),
                  "needs a tolerance with the mode TOLERANCE, and none with "
                  "any other"))
    return failure();
  if (mode == Default)
    return op.become(opName);

  bool isElementary =
      isOneOf(opName, {"acos", "acosh", "asin", "asinh",    "atan",  "atanh",
                       "cbrt", "cos",   "cosh", "exp",      "exp2",  "expm1",
                       "log",  "log1p", "log2", "logistic", "rsqrt", "sin",
                       "sinh", "sqrt",  "tan",  "tanh"});
  if (!op.require(isElementary, "takes no 'result_accuracy'") ||
      !op.hasArity(1, 1) ||
      !op.require(isTensorOf(op.operands[0].getType(), FloatKind | ComplexKind),
                  "needs floats or complex values"))
    return failure();
  Type element = elementOf(op.operands[0]);
  double bound = getErrorBound(opName, element);
  double best =
      getRealPart(element).isF32() ? std::min(bound, kRoundedOnce) : bound;
  double allowed = getAllowedError(op, opName, element);
  if (mode == Highest)
    // JAX's own functions ask this of the two that measure about 1 ULP.
    allowed = element.isF32() && isOneOf(opName, {"exp", "log"}) ? bound : best;
  if (!op.require(allowed >= best,
                  llvm::formatv("cannot meet its 'result_accuracy' at every "
                                "argument: the bound for {0} is {1} ULP",
                                element, best)))
    return failure();
  return allowed >= bound ? op.become(opName)
                          : becomeInDoublePrecision(op, opName);
}
