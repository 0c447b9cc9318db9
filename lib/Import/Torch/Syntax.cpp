//===- Syntax.cpp - The text of tm_tensor ops -----------------------------===//

#include "Import/Torch/TmTensor.h"

namespace mlir::topt::tm_tensor {

/// `%a, %b : type, type`
static ParseResult parseTypedOperands(OpAsmParser &p, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  return failure(
      p.parseOperandList(operands) ||
      (!operands.empty() && p.parseColonTypeList(types)) ||
      p.resolveOperands(operands, types, p.getNameLoc(), state.operands));
}

/// Attributes, in a dictionary or as `name(value)`, and the `ins`, up to and
/// including the `outs`.
static ParseResult parseClauses(OpAsmParser &p, OperationState &state) {
  for (StringRef name; name != "outs";) {
    Attribute value;
    if (p.parseOptionalAttrDict(state.attributes) || p.parseKeyword(&name) ||
        p.parseLParen() ||
        (name == "ins" || name == "outs" ? parseTypedOperands(p, state)
                                         : p.parseAttribute(value)) ||
        p.parseRParen())
      return failure();
    if (value)
      state.attributes.set(name, value);
  }
  return success();
}

ParseResult parse(OpAsmParser &p, OperationState &state) {
  if (state.name.stripDialect() == "yield")
    return parseTypedOperands(p, state);
  if (parseClauses(p, state))
    return failure();
  std::unique_ptr<Region> body;
  OptionalParseResult hasBody = p.parseOptionalRegion(body);
  if (hasBody.has_value() && failed(*hasBody))
    return failure();
  if (hasBody.has_value())
    state.addRegion(std::move(body));
  return failure(p.parseArrow() || p.parseTypeList(state.types));
}

} // namespace mlir::topt::tm_tensor
