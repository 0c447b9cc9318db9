//===- Signature.cpp - What a function takes and gives --------------------===//

#include "Execution/Executable.h"

#include "llvm/ADT/StringExtras.h"

using namespace tensor_opt;
using Kind = Failure::Kind;

static std::string listShapes(llvm::ArrayRef<Shape> shapes) {
  return llvm::join(
      llvm::map_range(shapes, [](const Shape &shape) { return shape.str(); }),
      ", ");
}

std::string Signature::str() const {
  return llvm::formatv("@{0}({1}) -> ({2})", name, listShapes(arguments),
                       listShapes(results));
}

llvm::Error Signature::checkArgumentCount(size_t count) const {
  if (count == arguments.size())
    return llvm::Error::success();
  std::string advice;
  if (count + hoistedConstants == arguments.size())
    advice = llvm::formatv(
        "; JAX left {0} out of the text, to be passed first. It keeps them in "
        "jax.export.export(jax.jit(f))(*arguments).mlir_module()",
        countOf(hoistedConstants, "large constant"));
  return fail(Kind::ArgumentType, "@{0}({1}) expects {2}, but received {3}{4}",
              name, listShapes(arguments),
              countOf(arguments.size(), "argument"), count, advice);
}

llvm::Error Signature::checkArgument(size_t index, const Shape &given) const {
  const Shape &expected = arguments[index];
  if (expected.accepts(given))
    return llvm::Error::success();
  std::string message =
      llvm::formatv("argument {0} of @{1}: expected {2}, but received {3}",
                    index, name, expected.str(), given.str());
  if (expected.element == given.element)
    return fail(Kind::ArgumentShape, "{0}", message);
  return fail(
      Kind::ArgumentType,
      "{0}; the data is {1}, which numpy converts with .astype({2}.{3})",
      message, given.element->numpyName,
      expected.element->isBFloat16() ? "ml_dtypes" : "np",
      expected.element->numpyName);
}

llvm::Error Signature::checkArguments(llvm::ArrayRef<Shape> given) const {
  if (llvm::Error error = checkArgumentCount(given.size()))
    return error;
  for (auto [index, shape] : llvm::enumerate(given))
    if (llvm::Error error = checkArgument(index, shape))
      return error;
  return llvm::Error::success();
}
