//===- Special.cpp - Ops with a syntax of their own -----------------------===//

#include "Import/Text/Syntax/OpParser.h"

using namespace mlir;
using topt::OpParser;

/// GT, %a, %b, FLOAT
ParseResult OpParser::parseCompare() {
  if (parseEnum("comparison_direction", "comparison_direction") ||
      p.parseComma() || parseOperand() || p.parseComma() || parseOperand())
    return failure();
  if (succeeded(p.parseOptionalComma()) &&
      parseEnum("compare_type", "comparison_type"))
    return failure();
  return parseSignature();
}

/// "name" %a, %b, and then ({...}, {...}) if the op that it wraps has regions
ParseResult OpParser::parseComposite() {
  std::string composite;
  if (p.parseString(&composite) || p.parseOperandList(operands))
    return failure();
  set("name", b.getStringAttr(composite));
  if (p.parseCommaSeparatedList(Delimiter::OptionalParen, [&] {
        return p.parseRegion(*state.addRegion());
      }))
    return failure();
  return parseSignature();
}

/// dense<1> : tensor<i32>
ParseResult OpParser::parseConstant() {
  TypedAttr value;
  if (p.parseOptionalAttrDict(state.attributes) ||
      p.parseAttribute(value, "value", state.attributes))
    return failure();
  state.addTypes(value.getType());
  return success();
}

/// (%a, %b) dim_numbers = ..., window = {...}
ParseResult OpParser::parseConvolution() {
  name = "convolution";
  return failure(p.parseOperandList(operands, Delimiter::Paren) ||
                 parseOperandsAndClauses() || parseSignature());
}

/// @target(%a, %b)
ParseResult OpParser::parseCustomCall() {
  StringAttr target;
  return failure(
      p.parseSymbolName(target, "call_target_name", state.attributes) ||
      p.parseOperandList(operands, Delimiter::Paren) || parseSignature());
}

/// %tuple[0]
ParseResult OpParser::parseGetTupleElement() {
  int32_t index = 0;
  if (parseOperand() || p.parseLSquare() || p.parseInteger(index) ||
      p.parseRSquare())
    return failure();
  set("index", b.getI32IntegerAttr(index));
  return parseSignature();
}

/// (%a init: %x) applies stablehlo.add across dimensions = [0] : types
/// (%a init: %x), ... across dimensions = [0] : types reducer(%l, %r) ... {}
ParseResult OpParser::parseReduce() {
  SmallVector<OpAsmParser::UnresolvedOperand> inits;
  if (p.parseCommaSeparatedList([&] {
        return failure(p.parseLParen() || parseOperand() ||
                       p.parseKeyword("init") || p.parseColon() ||
                       p.parseOperand(inits.emplace_back()) || p.parseRParen());
      }))
    return failure();
  llvm::append_range(operands, inits);

  StringRef combiner;
  SmallVector<int64_t> dimensions;
  if ((!p.parseOptionalKeyword("applies") && p.parseKeyword(&combiner)) ||
      p.parseKeyword("across") || p.parseKeyword("dimensions") ||
      p.parseEqual() || parseIntegers(dimensions) || parseSignature())
    return failure();
  set("dimensions", b.getDenseI64ArrayAttr(dimensions));
  Region *body = state.addRegion();

  if (!combiner.empty()) {
    if (inits.size() != 1)
      return p.emitError(p.getNameLoc(), "with 'applies' takes one input");
    if (!llvm::is_contained<StringRef>(
            {"add", "multiply", "maximum", "minimum", "and", "or", "xor"},
            combiner.split('.').second))
      return p.emitError(p.getNameLoc(), "with 'applies' takes only a "
                                         "commutative op of two operands");
    Type type = state.operands.back().getType();
    Location loc = state.location;
    OpBuilder builder(b.getContext());
    Block *block = builder.createBlock(body, {}, {type, type}, {loc, loc});
    Operation *combined = builder.create(loc, b.getStringAttr(combiner),
                                         block->getArguments(), type);
    builder.create(loc, b.getStringAttr("stablehlo.return"),
                   combined->getResults());
    return success();
  }

  // The text pairs the arguments, but the block has all the left ones first.
  SmallVector<Argument> left, right;
  if (p.parseKeyword("reducer"))
    return failure();
  while (succeeded(p.parseOptionalLParen()))
    if (p.parseArgument(left.emplace_back(), /*allowType=*/true) ||
        p.parseComma() ||
        p.parseArgument(right.emplace_back(), /*allowType=*/true) ||
        p.parseRParen())
      return failure();
  llvm::append_range(left, right);
  return p.parseRegion(*body, left);
}

/// (%a) inits (%x) dimension=0 attributes {...} {body}
ParseResult OpParser::parseScan() {
  SmallVector<OpAsmParser::UnresolvedOperand> inits;
  if (p.parseOperandList(operands, Delimiter::Paren) ||
      p.parseKeyword("inits") || p.parseOperandList(inits, Delimiter::Paren) ||
      p.parseKeyword("dimension") || p.parseEqual() ||
      parseValue({"", "", "dimension", Kind::Attribute}) ||
      p.parseOptionalAttrDictWithKeyword(state.attributes) ||
      p.parseRegion(*state.addRegion()))
    return failure();
  set("operandSegmentSizes",
      b.getDenseI32ArrayAttr({static_cast<int32_t>(operands.size()),
                              static_cast<int32_t>(inits.size())}));
  llvm::append_range(operands, inits);
  return parseSignature();
}

/// %a [0:4, 1:9:2]
ParseResult OpParser::parseSlice() {
  SmallVector<int64_t> starts, limits, strides;
  auto parseRange = [&] {
    strides.push_back(1);
    return failure(p.parseInteger(starts.emplace_back()) || p.parseColon() ||
                   p.parseInteger(limits.emplace_back()) ||
                   (!p.parseOptionalColon() && p.parseInteger(strides.back())));
  };
  if (parseOperand() ||
      p.parseCommaSeparatedList(Delimiter::Square, parseRange))
    return failure();
  set("start_indices", b.getDenseI64ArrayAttr(starts));
  set("limit_indices", b.getDenseI64ArrayAttr(limits));
  set("strides", b.getDenseI64ArrayAttr(strides));
  return parseSignature();
}

/// (%a, k = 2)
ParseResult OpParser::parseTopK() {
  return failure(p.parseLParen() || parseOperandsAndClauses() ||
                 p.parseRParen() || parseSignature());
}

/// (%x = %a, ...) : types attributes {...} cond {} do {}
ParseResult OpParser::parseWhile() {
  SmallVector<Argument> arguments;
  if (p.parseAssignmentList(arguments, operands) ||
      p.parseOptionalColonTypeList(state.types) || resolve(state.types))
    return failure();
  for (auto [argument, type] : llvm::zip_equal(arguments, state.types))
    argument.type = type;
  return failure(
      p.parseOptionalAttrDictWithKeyword(state.attributes) ||
      p.parseKeyword("cond") || p.parseRegion(*state.addRegion(), arguments) ||
      p.parseKeyword("do") || p.parseRegion(*state.addRegion(), arguments));
}

/// @mesh = <...>   |   %a <...> : type   |   %a keyword=value : type
ParseResult OpParser::parseSharding() {
  if (name == "mesh") {
    StringAttr symbol;
    return failure(p.parseSymbolName(symbol, "sym_name", state.attributes) ||
                   p.parseEqual() || skipBrackets() ||
                   p.parseOptionalAttrDict(state.attributes));
  }
  StringRef word;
  int64_t group = 0;
  if (parseOperand())
    return failure();
  if (failed(p.parseOptionalKeyword(&word))) {
    if (skipBrackets())
      return failure();
  } else if (p.parseEqual() ||
             (p.parseOptionalKeyword(&word) && p.parseInteger(group))) {
    return failure();
  }
  if (parseSignature())
    return failure();
  if (name == "sharding_group")
    state.types.clear();
  return success();
}

/// <"name">(%a) (keyword=[...])* (%x: type) {body}
ParseResult OpParser::parseComputation() {
  if ((*here() == '<' && skipBrackets()) ||
      p.parseOperandList(operands, Delimiter::Paren))
    return failure();
  for (StringRef keyword; succeeded(p.parseOptionalKeyword(&keyword));)
    if (p.parseEqual() || skipBrackets())
      return failure();
  SmallVector<Argument> arguments;
  return failure(
      p.parseArgumentList(arguments, Delimiter::Paren, /*allowType=*/true) ||
      p.parseRegion(*state.addRegion(), arguments) || parseSignature());
}

/// %a, (%b | dense<1> : type) (, keyword = value)* attr-dict (: types)?
ParseResult OpParser::parseCheck() {
  SmallVector<Type> types;
  TypedAttr value;
  if (parseOperand() || p.parseComma() ||
      (name.ends_with("_const")
           ? p.parseAttribute(value, "value", state.attributes)
           : parseOperand()))
    return failure();
  while (succeeded(p.parseOptionalComma())) {
    StringRef keyword;
    Attribute limit;
    if (p.parseKeyword(&keyword) || p.parseEqual() ||
        p.parseAttribute(limit, keyword == "tolerance" ? Type(b.getF64Type())
                                                       : b.getI64Type()))
      return failure();
    set(keyword, limit);
  }
  if (p.parseOptionalAttrDict(state.attributes))
    return failure();
  if (value)
    return resolve(value.getType());
  if (p.parseColonTypeList(types))
    return failure();
  return resolve({types.front(), types.back()});
}
