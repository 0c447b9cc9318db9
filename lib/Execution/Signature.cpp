//===- Signature.cpp - What a function takes and gives --------------------===//

#include "Execution/Signature.h"

#include "Compiler/Compilation.h"

#include "llvm/ADT/StringExtras.h"

using namespace tensor_opt;
using mlir::topt::Compilation;
using Kind = Failure::Kind;

static llvm::Error readShapes(Compilation &compilation, mlir::TypeRange types,
                              llvm::StringRef role,
                              std::vector<Shape> &shapes) {
  for (auto [index, type] : llvm::enumerate(types)) {
    std::optional<Shape> shape = toShape(type);
    if (!shape)
      return compilation.emitError(
          llvm::formatv("{0} {1} must be a ranked tensor of a supported "
                        "element type, but is {2}",
                        role, index, type));
    if (isStatic(*shape) && !countBytes(*shape))
      return compilation.emitError(llvm::formatv(
          "{0} {1} is too large for any memory: {2}", role, index, type));
    shapes.push_back(std::move(*shape));
  }
  return llvm::Error::success();
}

static Annotation readAnnotation(mlir::DictionaryAttr given) {
  mlir::NamedAttrList attributes(given);
  auto kind = llvm::dyn_cast_if_present<mlir::StringAttr>(
      attributes.get("mhlo.memory_kind"));
  auto donor = llvm::dyn_cast_if_present<mlir::BoolAttr>(
      attributes.get("jax.buffer_donor"));
  return {.isToken = bool(attributes.get("jax.token")),
          .isDonor = attributes.get("tf.aliasing_output") ||
                     (donor && donor.getValue()),
          .memoryKind = kind ? kind.str() : ""};
}

llvm::Expected<Signature> Signature::read(Compilation &compilation) {
  mlir::func::FuncOp function = compilation.getFunction();
  Signature signature{function.getName().str()};
  signature.moduleName =
      function->getParentOfType<mlir::ModuleOp>().getName().value_or("");
  for (unsigned i : llvm::seq(function.getNumArguments())) {
    signature.hoistedConstants += bool(function.getArgAttr(i, "jax.const"));
    signature.annotations.push_back(readAnnotation(function.getArgAttrDict(i)));
  }
  for (unsigned i : llvm::seq(function.getNumResults()))
    signature.annotations.push_back(
        readAnnotation(function.getResultAttrDict(i)));
  if (llvm::Error error = readShapes(compilation, function.getArgumentTypes(),
                                     "argument", signature.arguments))
    return error;
  if (llvm::Error error = readShapes(compilation, function.getResultTypes(),
                                     "result", signature.results))
    return error;
  return signature;
}

llvm::Expected<Signature>
Signature::specialize(Compilation &compilation,
                      llvm::ArrayRef<Shape> arguments) {
  llvm::SmallVector<mlir::Type> types;
  for (auto [type, shape] :
       llvm::zip_equal(compilation.getFunction().getArgumentTypes(), arguments))
    types.push_back(llvm::cast<mlir::ShapedType>(type).clone(shape.sizes));
  if (llvm::Error error = compilation.specialize(types))
    return error;
  llvm::Expected<Signature> signature = read(compilation);
  if (signature && !llvm::all_of(signature->results, isStatic))
    return compilation.emitError("the sizes of the results must follow from "
                                 "those of the arguments, but are " +
                                 signature->str());
  return signature;
}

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
  if (llvm::any_of(given.sizes, [](int64_t size) { return size < 0; }))
    return fail(Kind::ArgumentShape,
                "argument {0} of @{1}: sizes must be 0 or more, but are [{2}]",
                index, name,
                llvm::make_range(given.sizes.begin(), given.sizes.end()));
  if (accepts(expected, given))
    return llvm::Error::success();
  std::string message =
      llvm::formatv("argument {0} of @{1}: expected {2}, but received {3}",
                    index, name, expected.str(), given.str());
  if (expected.elementType == given.elementType)
    return fail(Kind::ArgumentShape, "{0}", message);
  return fail(
      Kind::ArgumentType,
      "{0}; the data is {1}, which numpy converts with .astype({2}.{3})",
      message, infoOf(given).numpyName,
      infoOf(expected).needsMlDtypes() ? "ml_dtypes" : "np",
      infoOf(expected).numpyName);
}

llvm::Error Signature::checkArguments(llvm::ArrayRef<Shape> given) const {
  if (llvm::Error error = checkArgumentCount(given.size()))
    return error;
  for (auto [index, shape] : llvm::enumerate(given))
    if (llvm::Error error = checkArgument(index, shape))
      return error;
  return llvm::Error::success();
}

llvm::Expected<GivenSizes>
Signature::getGivenSizes(llvm::ArrayRef<Shape> given) const {
  if (llvm::Error error = checkArguments(given))
    return error;
  GivenSizes sizes;
  for (auto [declared, shape] : llvm::zip_equal(arguments, given))
    appendGivenSizes(declared, shape.sizes, sizes);
  return sizes;
}

std::vector<Shape>
Signature::getArgumentsAt(llvm::ArrayRef<int64_t> given) const {
  std::vector<Shape> shapes = arguments;
  for (Shape &shape : shapes)
    for (int64_t &size : shape.sizes)
      if (size == Shape::kDynamic)
        size = given.consume_front();
  return shapes;
}

llvm::Error Signature::checkDonated(llvm::ArrayRef<int> numbers) const {
  for (int number : numbers)
    if (size_t(number) >= arguments.size())
      return fail(Kind::ArgumentShape,
                  "argument {0} cannot be donated, since @{1} has {2}", number,
                  name, countOf(arguments.size(), "argument"));
  return llvm::Error::success();
}

llvm::Error Signature::checkBound(llvm::ArrayRef<int> numbers,
                                  llvm::ArrayRef<int> donated) const {
  for (int number : numbers) {
    auto refuse = [&](const llvm::Twine &reason) {
      return fail(Kind::ArgumentShape,
                  "argument {0} cannot be bound, since {1}", number, reason);
    };
    if (size_t(number) >= arguments.size())
      return refuse("@" + name + " has " +
                    countOf(arguments.size(), "argument"));
    if (!isStatic(arguments[number]))
      return refuse("it has open sizes: " + arguments[number].str());
    if (llvm::is_contained(donated, number))
      return refuse("it is donated");
  }
  return llvm::Error::success();
}

Signature Signature::without(llvm::ArrayRef<int> numbers) const {
  Signature rest = *this;
  for (int number : llvm::reverse(numbers)) {
    rest.arguments.erase(rest.arguments.begin() + number);
    rest.annotations.erase(rest.annotations.begin() + number);
    rest.hoistedConstants -= size_t(number) < hoistedConstants;
  }
  return rest;
}
