//===- ForeignOp.cpp - An op on its way into topt -------------------------===//

#include "Import/Handlers/ForeignOp.h"
#include "Dialect/Topt/Checker.h"
#include "Dialect/Topt/Measuring.h"
#include "Import/Handlers/Builtins.h"
#include "Import/Open/OpenSizes.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::topt;

std::string topt::getText(Attribute attribute) {
  if (auto opaque = dyn_cast<OpaqueAttr>(attribute))
    return opaque.getAttrData().str();
  std::string text;
  llvm::raw_string_ostream(text) << attribute;
  return text;
}

ForeignOp::ForeignOp(Operation *op, RewriterBase &rewriter, StringRef name,
                     OpenSizes *open)
    : TensorBuilder(rewriter, op->getLoc()), op(op), rewriter(rewriter),
      name(name), open(open), operands(op->getOperands()),
      types(op->getResultTypes()) {
  for (Region &region : op->getRegions())
    regions.push_back(&region);
}

Attribute ForeignOp::find(StringRef attribute) {
  llvm::erase(unreadFields, attribute);
  Attribute value = shadows.get(attribute);
  return value ? value : op->getAttr(attribute);
}

bool ForeignOp::lacks(StringRef attribute, StringRef kind) {
  return require(false,
                 "needs the attribute '" + attribute + "' to be " + kind);
}

static bool consume(StringRef &text, StringRef token) {
  text = text.ltrim();
  return text.consume_front(token);
}

static bool consumeInteger(StringRef &text, int64_t &value) {
  text = text.ltrim();
  return !text.consumeInteger(10, value);
}

/// The text up to the next comma or closing bracket outside any brackets.
static StringRef consumeValue(StringRef &text) {
  size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    char c = text[end];
    depth += (c == '<' || c == '[') - (c == '>' || c == ']');
    if (depth < 0 || (depth == 0 && c == ','))
      break;
  }
  StringRef value = text.take_front(end);
  text = text.drop_front(end);
  return value.trim();
}

/// Reads `1`, `[1, 2]` or `0.5`. Anything else stays text.
static Attribute parseValue(StringRef text, Builder &b) {
  int64_t integer = 0;
  if (!text.getAsInteger(10, integer))
    return b.getI64IntegerAttr(integer);
  if (StringRef rest = text; consume(rest, "[")) {
    Integers values;
    for (; consumeInteger(rest, integer); consume(rest, ","))
      values.push_back(integer);
    if (rest.trim() == "]")
      return b.getDenseI64ArrayAttr(values);
  }
  if (double real = 0; !text.getAsDouble(real))
    return b.getF64FloatAttr(real);
  return b.getStringAttr(text);
}

void ForeignOp::unpack(StringRef attribute, StringRef prefix) {
  Attribute whole = find(attribute);
  if (auto dictionary = dyn_cast_if_present<DictionaryAttr>(whole)) {
    for (NamedAttribute field : dictionary)
      shadow((prefix + field.getName().getValue()).str(), field.getValue());
    return;
  }
  std::string storage = whole ? getText(whole) : "";
  StringRef text = StringRef(storage).split('<').second;
  if (StringRef rest = text; consume(rest, "raw") && rest != rest.ltrim())
    text = rest;
  for (; !consume(text, ">"); consume(text, ",")) {
    auto [key, rest] = text.split('=');
    StringRef value = consumeValue(text = rest);
    StringAttr field = b.getStringAttr(prefix + key.trim());
    if (value.empty() || key.trim().empty() ||
        llvm::is_contained(unreadFields, field)) {
      lacks(attribute, "a list of different fields");
      return;
    }
    shadow(field, parseValue(value, b));
    unreadFields.push_back(field);
  }
}

Integers ForeignOp::list(StringRef attribute) {
  Attribute value = find(attribute);
  if (auto integers = dyn_cast_if_present<DenseI64ArrayAttr>(value))
    return Integers(integers.asArrayRef());
  if (auto flags = dyn_cast_if_present<DenseBoolArrayAttr>(value))
    return Integers(flags.asArrayRef());
  constexpr int64_t maxLength = 1024;
  auto elements = dyn_cast_if_present<DenseIntElementsAttr>(value);
  Integers values;
  if (!elements || elements.getNumElements() > maxLength)
    lacks(attribute, "a list of integers");
  else
    for (const APInt &element : elements)
      values.push_back(element.sextOrTrunc(64).getSExtValue());
  return values;
}

Integers ForeignOp::list(StringRef attribute, size_t defaultSize,
                         int64_t defaultValue) {
  Integers values = find(attribute) ? list(attribute) : Integers();
  return values.empty() ? Integers(defaultSize, defaultValue) : values;
}

int64_t ForeignOp::integer(StringRef attribute,
                           std::optional<int64_t> otherwise) {
  Attribute value = find(attribute);
  if (auto integer = dyn_cast_if_present<IntegerAttr>(value))
    return integer.getValue().sextOrTrunc(64).getSExtValue();
  if (value || !otherwise)
    lacks(attribute, "an integer");
  return otherwise.value_or(0);
}

double ForeignOp::real(StringRef attribute, std::optional<double> otherwise) {
  Attribute value = find(attribute);
  if (auto real = dyn_cast_if_present<FloatAttr>(value))
    return real.getValueAsDouble();
  if (value || !otherwise)
    lacks(attribute, "a float");
  return otherwise.value_or(0);
}

StringRef ForeignOp::string(StringRef attribute) {
  if (auto string = dyn_cast_if_present<StringAttr>(find(attribute)))
    return string;
  lacks(attribute, "a string");
  return {};
}

unsigned ForeignOp::choice(StringRef attribute, ArrayRef<StringRef> cases,
                           std::optional<unsigned> otherwise) {
  Attribute value = find(attribute);
  if (!value && otherwise)
    return *otherwise;
  // The case is the last word of `#dialect<kind CASE>` or
  // `#dialect.kind<CASE>`.
  std::string storage = value ? getText(value) : "";
  StringRef text = StringRef(storage).rtrim("> \"");
  const StringRef *found =
      llvm::find(cases, text.substr(text.find_last_of(" <\"") + 1));
  if (found != cases.end())
    return found - cases.begin();
  lacks(attribute, "one of " + llvm::join(cases, ", "));
  return 0;
}

Integers ForeignOp::popConstant(StringRef role) {
  if (!require(!operands.empty(), "needs an operand for its " + role))
    return {};
  std::optional<Integers> values = getConstantIntegers(operands.pop_back_val());
  require(values.has_value(),
          "needs its " + role +
              " to follow from constants and from the sizes of the arguments, "
              "not from their values");
  return values.value_or(Integers());
}

GraphShape ForeignOp::popSizes(StringRef role) {
  if (!open || operands.empty()) {
    Integers sizes = popConstant(role);
    return require(!llvm::is_contained(sizes, ShapedType::kDynamic),
                   "has its " + role + " out of range")
               ? sizes
               : Integers();
  }
  Value list = operands.pop_back_val();
  if (!require(typeOf(list).hasStaticShape() && countOf(list) <= 2 * MaxRank &&
                   elementOf(list).isIntOrIndex(),
               "needs its " + role + " as a list of integers, of known length"))
    return {};
  return open->tracer.read(*this, list);
}

GraphShape ForeignOp::popSizes(StringRef role, size_t count) {
  GraphShape sizes = popSizes(role);
  require(sizes.size() == count, "needs " + Twine(count) +
                                     " integers for its " + role +
                                     ", but has " + Twine(sizes.size()));
  sizes.resize(count, 1);
  return sizes;
}

GraphShape ForeignOp::popShape() {
  if (!require(!types.empty() && !operands.empty(),
               "needs a result and its shape"))
    return {};
  auto declared = cast<TensorType>(types.back());
  if (declared.hasStaticShape() && !getConstantIntegers(operands.back())) {
    operands.pop_back();
    return declared.getShape();
  }
  GraphShape shape = popSizes("shape");
  for (auto [d, size] : llvm::enumerate(shape)) {
    if (!require(!size.isAtMost(-1),
                 "is given the negative size " + Twine(size.getKnownOr(0))))
      return {};
    if (!size.isKnown() && declared.hasRank() &&
        d < declared.getShape().size() && !declared.isDynamicDim(d))
      size = declared.getDimSize(d);
  }
  return shape;
}

GraphShape ForeignOp::getResultShape(size_t result) {
  auto declared = cast<TensorType>(op->getResult(result).getType());
  if (declared.hasStaticShape())
    return declared.getShape();
  if (!require(result < resultShapes.size(), "needs a static result"))
    return {};
  operands.push_back(resultShapes[result]);
  types.push_back(declared);
  GraphShape shape = popShape();
  types.pop_back();
  return shape;
}

bool ForeignOp::require(bool condition, const Twine &problem) {
  if (!condition && !std::exchange(hasFailed, true))
    emitError(loc) << "'" << name << "' " << problem;
  return !hasFailed;
}

void ForeignOp::requireLater(GraphSize lhs, Comparison direction, GraphSize rhs,
                             const Twine &problem) {
  // Without its dialect, so that a search for ops that are left finds none.
  assertThat(lhs, direction, rhs,
             "'" + name.substr(name.find('.') + 1) + "' " + problem);
}

bool ForeignOp::hasArity(size_t numOperands, size_t numResults) {
  return require(operands.size() == numOperands && types.size() == numResults,
                 "needs " + Twine(numOperands) + " operands and " +
                     Twine(numResults) + " results, but has " +
                     Twine(operands.size()) + " and " + Twine(types.size()));
}

bool ForeignOp::hasDimension(Value value, int64_t dimension) {
  return require(dimension >= 0 && dimension < rankOf(value),
                 "names dimension " + Twine(dimension) +
                     " of an operand of rank " + Twine(rankOf(value)));
}

Operation *ForeignOp::create(StringRef opName) {
  OperationState state(loc, dynamicTwin.empty() ? opName : dynamicTwin,
                       operands, types, attributes);
  for (Region *region : regions)
    state.addRegion()->takeBody(*region);
  return b.create(state);
}

LogicalResult ForeignOp::replace(ValueRange values) {
  for (StringAttr field : unreadFields)
    require(false, "has the unknown field '" + field.getValue() + "'");
  require(values.size() == op->getNumResults(),
          "needs " + Twine(values.size()) + " results, but has " +
              Twine(op->getNumResults()));
  for (auto [result, value] : llvm::zip(op->getResults(), values))
    require(value || result.use_empty(), "leaves result " +
                                             Twine(result.getResultNumber()) +
                                             " undefined, but it is used");
  if (hasFailed)
    return failure();
  // While sizes are open, nothing later adapts the types of the users.
  SmallVector<Value> typed(values);
  for (auto [declared, value] : llvm::zip(op->getResultTypes(), typed))
    if (open && value && areCompatible(declared, value.getType()))
      value = castSizes(b, loc, value, cast<RankedTensorType>(declared));
  rewriter.replaceOp(op, typed);
  return success();
}

LogicalResult ForeignOp::importAs(const Twine &opName) {
  const Builtin *builtin = Builtins::get().findOp(opName.str());
  if (!require(builtin, "is not supported"))
    return failure();
  return builtin->handler(*this);
}
