//===- Syntax.h - Custom parts of the assembly formats --------------------===//

#ifndef TENSOROPT_DIALECT_TOPT_SYNTAX_H
#define TENSOROPT_DIALECT_TOPT_SYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace mlir::topt {

/// A function type, or one type that stands for the result and every operand.
ParseResult parseSignatureInto(OpAsmParser &parser, Type &result,
                               ArrayRef<Type *> operands);
void printSignatureOf(OpAsmPrinter &printer, Operation *op);

template <typename... Operands>
ParseResult parseSignature(OpAsmParser &parser, Type &result,
                           Operands &...operands) {
  return parseSignatureInto(parser, result, {&operands...});
}
template <typename... Ignored>
void printSignature(OpAsmPrinter &printer, Operation *op, Ignored...) {
  printSignatureOf(printer, op);
}

/// `(%a: type, ...) { ... }`
ParseResult parseBody(OpAsmParser &parser, Region &region);
void printBody(OpAsmPrinter &printer, Operation *op, Region &region);

/// `[start:limit, start:limit:stride, ...]`
ParseResult parseRanges(OpAsmParser &parser, DenseI64ArrayAttr &start,
                        DenseI64ArrayAttr &limit, DenseI64ArrayAttr &stride);
void printRanges(OpAsmPrinter &printer, Operation *op, ArrayRef<int64_t> start,
                 ArrayRef<int64_t> limit, ArrayRef<int64_t> stride);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TOPT_SYNTAX_H
