//===- OpParser.h - The pretty syntax of StableHLO's ops --------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_TEXT_SYNTAX_OPPARSER_H
#define TENSOROPT_IMPORT_TEXT_SYNTAX_OPPARSER_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

namespace mlir::topt {

/// Parses the one op that `state` names.
class OpParser {
public:
  enum class Kind {
    Attribute, // Any attribute.
    Integers,  // [1, 2] or [true, false]
    Padding,   // [[1, 2], [0, 0]]
    Enum,      // NAME, of the enum that is called as the attribute is.
    Enums,     // [NAME, NAME], of the enum that is called as the keyword is.
    Format,    // e8m23
    DotAxes,   // [1] x [0]
    ConvAxes,  // [b, 0, f]x[0, i, o]->[b, 0, f]
    Window,    // { clauses }
    Algorithm, // <name = value, ...>
  };

  struct Clause {
    StringLiteral op, keyword, attribute;
    Kind kind;
  };

  OpParser(OpAsmParser &parser, OperationState &state)
      : p(parser), state(state), b(parser.getBuilder()),
        name(state.name.stripDialect()) {}

  /// Gives what the generic form of the op would give.
  ParseResult parse();

private:
  using Argument = OpAsmParser::Argument;
  using Delimiter = AsmParser::Delimiter;

  ParseResult parseCommon();
  ParseResult parseCompare();
  ParseResult parseComposite();
  ParseResult parseConstant();
  ParseResult parseConvolution();
  ParseResult parseCustomCall();
  ParseResult parseGetTupleElement();
  ParseResult parseReduce();
  ParseResult parseScan();
  ParseResult parseSlice();
  ParseResult parseTopK();
  ParseResult parseWhile();
  ParseResult parseSharding();
  ParseResult parseComputation();
  ParseResult parseCheck();

  ParseResult parseOperand() { return p.parseOperand(operands.emplace_back()); }
  ParseResult parseOperandsAndClauses();
  ParseResult parseClause();
  ParseResult parseValue(const Clause &clause);
  ParseResult parseEnum(StringRef attribute, StringRef kind);
  ParseResult parseIntegers(SmallVectorImpl<int64_t> &values);
  ParseResult skipBrackets();
  ParseResult parseSignature();
  ParseResult resolve(ArrayRef<Type> types) {
    return p.resolveOperands(operands, types, p.getNameLoc(), state.operands);
  }
  ParseResult refuse() {
    return p.emitError(p.getNameLoc(),
                       "is not supported, or not with this syntax");
  }

  void set(StringRef attribute, Attribute value) {
    state.attributes.set(attribute, value);
  }
  Attribute getOpaque(const Twine &text) {
    return OpaqueAttr::get(b.getStringAttr("stablehlo"), text.str(),
                           b.getNoneType());
  }
  void setOpaque(StringRef attribute, const Twine &text) {
    set(attribute, getOpaque(text));
  }
  const char *here() { return p.getCurrentLocation().getPointer(); }
  StringRef textSince(const char *begin) {
    return StringRef(begin, here() - begin).rtrim();
  }

  OpAsmParser &p;
  OperationState &state;
  Builder &b;
  StringRef name;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<std::string, 4> dotAxes;
};

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_TEXT_SYNTAX_OPPARSER_H
