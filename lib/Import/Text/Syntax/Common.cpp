//===- Common.cpp - The grammar that most ops share -----------------------===//
//
//   operands (`,` keyword `=` value)* attr-dict `:` types
//
// Ops differ only in their keywords, which are rows of `clauses`.
//
//===----------------------------------------------------------------------===//

#include "Import/Text/Syntax/OpParser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using topt::OpParser;

using Kind = OpParser::Kind;

static constexpr OpParser::Clause clauses[] = {
    {"broadcast", "sizes", "broadcast_sizes", Kind::Integers},
    {"broadcast_in_dim", "dims", "broadcast_dimensions", Kind::Integers},
    {"cholesky", "lower", "lower", Kind::Attribute},
    {"concatenate", "dim", "dimension", Kind::Attribute},
    {"convolution", "dim_numbers", "dimension_numbers", Kind::ConvAxes},
    {"convolution", "window", "", Kind::Window},
    {"convolution", "stride", "window_strides", Kind::Integers},
    {"convolution", "pad", "padding", Kind::Padding},
    {"convolution", "lhs_dilate", "lhs_dilation", Kind::Integers},
    {"convolution", "rhs_dilate", "rhs_dilation", Kind::Integers},
    {"convolution", "reverse", "window_reversal", Kind::Integers},
    {"dot", "precision", "precision_config", Kind::Enums},
    {"dot_general", "batching_dims", "batching", Kind::DotAxes},
    {"dot_general", "contracting_dims", "contracting", Kind::DotAxes},
    {"dot_general", "precision", "precision_config", Kind::Enums},
    {"dot_general", "algorithm", "algorithm", Kind::Algorithm},
    {"dynamic_broadcast_in_dim", "dims", "broadcast_dimensions",
     Kind::Integers},
    {"dynamic_iota", "dim", "iota_dimension", Kind::Attribute},
    {"dynamic_slice", "sizes", "slice_sizes", Kind::Integers},
    {"einsum", "config", "einsum_config", Kind::Attribute},
    {"fft", "type", "fft_type", Kind::Enum},
    {"fft", "length", "fft_length", Kind::Integers},
    {"get_dimension_size", "dim", "dimension", Kind::Attribute},
    {"iota", "dim", "iota_dimension", Kind::Attribute},
    {"pad", "low", "edge_padding_low", Kind::Integers},
    {"pad", "high", "edge_padding_high", Kind::Integers},
    {"pad", "interior", "interior_padding", Kind::Integers},
    {"reduce_precision", "format", "", Kind::Format},
    {"reverse", "dims", "dimensions", Kind::Integers},
    {"rng", "distribution", "rng_distribution", Kind::Enum},
    {"rng_bit_generator", "algorithm", "rng_algorithm", Kind::Enum},
    {"set_dimension_size", "dim", "dimension", Kind::Attribute},
    {"top_k", "is_stable", "is_stable", Kind::Attribute},
    {"top_k", "k", "k", Kind::Attribute},
    {"transpose", "dims", "permutation", Kind::Integers},
    {"unary_einsum", "config", "einsum_config", Kind::Attribute},
};

ParseResult OpParser::parse() {
  if (state.name.getDialectNamespace() == "check")
    return parseCheck();
  using Method = ParseResult (OpParser::*)();
  Method method =
      llvm::StringSwitch<Method>(name)
          .Case("compare", &OpParser::parseCompare)
          .Case("composite", &OpParser::parseComposite)
          .Case("constant", &OpParser::parseConstant)
          .Cases({"convolution", "dynamic_conv"}, &OpParser::parseConvolution)
          .Case("custom_call", &OpParser::parseCustomCall)
          .Case("get_tuple_element", &OpParser::parseGetTupleElement)
          .Case("reduce", &OpParser::parseReduce)
          .Case("scan", &OpParser::parseScan)
          .Case("slice", &OpParser::parseSlice)
          .Case("top_k", &OpParser::parseTopK)
          .Case("while", &OpParser::parseWhile)
          .Cases({"mesh", "sharding_constraint", "reshard", "sharding_group",
                  "propagation_barrier"},
                 &OpParser::parseSharding)
          .Cases({"manual_computation", "named_computation"},
                 &OpParser::parseComputation)
          .Default(&OpParser::parseCommon);
  return (this->*method)();
}

ParseResult OpParser::parseCommon() {
  if (name == "optimization_barrier" && succeeded(p.parseOptionalLParen()))
    return p.parseRParen();
  if (name == "optimization_barrier" &&
      p.parseOptionalAttrDict(state.attributes))
    return failure();
  if (name == "return") {
    SmallVector<Type> types;
    return failure(p.parseOperandList(operands) ||
                   p.parseOptionalAttrDict(state.attributes) ||
                   p.parseOptionalColonTypeList(types) || resolve(types));
  }
  if (parseOperandsAndClauses())
    return failure();
  if (name == "dot_general")
    setOpaque("dot_dimension_numbers",
              "dot<" + llvm::join(dotAxes, ", ") + ">");
  return parseSignature();
}

/// An empty list of operands keeps its comma, as in `%x, , sizes = []`.
ParseResult OpParser::parseOperandsAndClauses() {
  do {
    OpAsmParser::UnresolvedOperand operand;
    OptionalParseResult parsed = p.parseOptionalOperand(operand);
    if (parsed.has_value()) {
      if (failed(*parsed))
        return failure();
      operands.push_back(operand);
    } else if (name == "dot_general" && *here() == '[') {
      if (p.parseOperandList(operands, Delimiter::Square))
        return failure();
    } else if (llvm::isAlpha(*here()) && parseClause()) {
      return failure();
    }
  } while (succeeded(p.parseOptionalComma()));
  return success();
}

ParseResult OpParser::parseClause() {
  StringRef keyword;
  if (succeeded(p.parseOptionalKeyword(&keyword)))
    for (const Clause &clause : clauses)
      if (clause.op == name && clause.keyword == keyword)
        return failure(p.parseEqual() || parseValue(clause));
  return refuse();
}

ParseResult OpParser::parseValue(const Clause &clause) {
  SmallVector<int64_t> integers;
  const char *begin = here();
  switch (clause.kind) {
  case Kind::Attribute: {
    // Given a type, the parser leaves the op's `: types` alone.
    Attribute value;
    Type type = *begin == '"' ? Type(b.getNoneType()) : b.getI64Type();
    if (p.parseAttribute(value, type))
      return failure();
    set(clause.attribute, value);
    return success();
  }
  case Kind::Integers:
    if (parseIntegers(integers))
      return failure();
    set(clause.attribute, b.getDenseI64ArrayAttr(integers));
    return success();
  case Kind::Padding: {
    auto parsePair = [&] {
      return failure(
          p.parseLSquare() || p.parseInteger(integers.emplace_back()) ||
          p.parseComma() || p.parseInteger(integers.emplace_back()) ||
          p.parseRSquare());
    };
    if (p.parseCommaSeparatedList(Delimiter::Square, parsePair))
      return failure();
    auto type =
        RankedTensorType::get({std::ssize(integers) / 2, 2}, b.getI64Type());
    set(clause.attribute, DenseIntElementsAttr::get(type, integers));
    return success();
  }
  case Kind::Enum:
    return parseEnum(clause.attribute, clause.attribute);
  case Kind::Enums: {
    SmallVector<Attribute> cases;
    if (p.parseCommaSeparatedList(Delimiter::Square, [&]() -> ParseResult {
          StringRef word;
          if (p.parseKeyword(&word))
            return failure();
          cases.push_back(getOpaque(clause.keyword + " " + word));
          return success();
        }))
      return failure();
    set(clause.attribute, b.getArrayAttr(cases));
    return success();
  }
  case Kind::Format: {
    StringRef format;
    int32_t exponent = 0, mantissa = 0;
    if (p.parseKeyword(&format))
      return failure();
    if (!format.consume_front("e") || format.consumeInteger(10, exponent) ||
        !format.consume_front("m") || format.getAsInteger(10, mantissa))
      return p.emitError(p.getNameLoc(), "expects a format such as e8m23");
    set("exponent_bits", b.getI32IntegerAttr(exponent));
    set("mantissa_bits", b.getI32IntegerAttr(mantissa));
    return success();
  }
  case Kind::DotAxes:
    for (StringRef side : {"lhs", "rhs"}) {
      if (side == "rhs" && p.parseKeyword("x"))
        return failure();
      integers.clear();
      if (parseIntegers(integers))
        return failure();
      llvm::raw_string_ostream os(dotAxes.emplace_back());
      os << side << '_' << clause.attribute << "_dimensions = [";
      llvm::interleaveComma(integers, os);
      os << ']';
    }
    return success();
  case Kind::ConvAxes:
    if (skipBrackets() || p.parseKeyword("x") || skipBrackets() ||
        p.parseArrow() || skipBrackets())
      return failure();
    setOpaque(clause.attribute, "conv<" + textSince(begin) + ">");
    return success();
  case Kind::Window:
    return p.parseCommaSeparatedList(Delimiter::Braces,
                                     [&] { return parseClause(); });
  case Kind::Algorithm:
    if (*begin != '<')
      return refuse();
    if (skipBrackets())
      return failure();
    setOpaque(clause.attribute, "dot_algorithm" + textSince(begin));
    return success();
  }
  llvm_unreachable("every kind returns");
}

ParseResult OpParser::parseEnum(StringRef attribute, StringRef kind) {
  StringRef value;
  if (p.parseKeyword(&value))
    return failure();
  setOpaque(attribute, kind + " " + value);
  return success();
}

ParseResult OpParser::parseIntegers(SmallVectorImpl<int64_t> &values) {
  return p.parseCommaSeparatedList(Delimiter::Square, [&]() -> ParseResult {
    StringRef word;
    if (succeeded(p.parseOptionalKeyword(&word, {"false", "true"}))) {
      values.push_back(word == "true");
      return success();
    }
    return p.parseInteger(values.emplace_back());
  });
}

/// Skips a balanced group, which holds no operand.
ParseResult OpParser::skipBrackets() {
  int depth = 0;
  do {
    std::string word;
    StringAttr symbol;
    APInt integer;
    if (!p.parseOptionalLess() || !p.parseOptionalLSquare() ||
        !p.parseOptionalLBrace() || !p.parseOptionalLParen())
      ++depth;
    else if (depth == 0)
      return refuse();
    else if (!p.parseOptionalGreater() || !p.parseOptionalRSquare() ||
             !p.parseOptionalRBrace() || !p.parseOptionalRParen())
      --depth;
    else if (p.parseOptionalKeywordOrString(&word) && p.parseOptionalComma() &&
             p.parseOptionalEqual() && p.parseOptionalColon() &&
             p.parseOptionalQuestion() && p.parseOptionalSymbolName(symbol) &&
             !p.parseOptionalInteger(integer).has_value())
      return refuse();
  } while (depth > 0);
  return success();
}

/// attr-dict `:` types, where the types are a function type, CHLO's
/// `a, b -> c`, or a short form from which the rest follow.
ParseResult OpParser::parseSignature() {
  SmallVector<Type> types;
  if (p.parseOptionalAttrDict(state.attributes))
    return failure();
  if (p.parseOptionalColon())
    return refuse();
  if (p.parseTypeList(types) || p.parseOptionalArrowTypeList(state.types))
    return failure();
  if (!state.types.empty())
    return resolve(types);

  Type last = types.back();
  if (auto function = dyn_cast<FunctionType>(last);
      function && types.size() == 1) {
    state.addTypes(function.getResults());
    return resolve(function.getInputs());
  }
  if (name == "optimization_barrier") {
    state.addTypes(types);
    return resolve(types);
  }
  state.addTypes(last);
  if (name == "select" && types.size() == 2)
    return resolve({types[0], last, last});
  if (types.size() != 1)
    return refuse();
  if (auto tuple = dyn_cast<TupleType>(last); tuple && name == "tuple")
    return resolve(tuple.getTypes());
  if (auto tensor = dyn_cast<TensorType>(last); tensor && name == "complex")
    if (auto complex = dyn_cast<ComplexType>(tensor.getElementType()))
      last = tensor.clone(complex.getElementType());
  return p.resolveOperands(operands, last, state.operands);
}
