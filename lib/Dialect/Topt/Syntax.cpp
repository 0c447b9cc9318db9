//===- Syntax.cpp - Custom parts of the assembly formats ------------------===//

#include "Dialect/Topt/Syntax.h"

#include "mlir/IR/Builders.h"

namespace mlir::topt {

ParseResult parseSignatureInto(OpAsmParser &parser, Type &result,
                               ArrayRef<Type *> operands) {
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseType(result))
    return failure();
  auto function = dyn_cast<FunctionType>(result);
  if (function && (function.getNumInputs() != operands.size() ||
                   function.getNumResults() != 1))
    return parser.emitError(location, "expected ")
           << operands.size() << " operand types and 1 result type, but got "
           << function;
  for (auto [i, operand] : llvm::enumerate(operands))
    *operand = function ? function.getInput(i) : result;
  if (function)
    result = function.getResult(0);
  return success();
}

void printSignatureOf(OpAsmPrinter &printer, Operation *op) {
  Type result = op->getResult(0).getType();
  if (llvm::all_of(op->getOperandTypes(),
                   [&](Type type) { return type == result; }))
    printer << result;
  else
    printer.printFunctionalType(op);
}

ParseResult parseBody(OpAsmParser &parser, Region &region) {
  SmallVector<OpAsmParser::Argument> arguments;
  return failure(parser.parseArgumentList(arguments,
                                          OpAsmParser::Delimiter::Paren,
                                          /*allowType=*/true) ||
                 parser.parseRegion(region, arguments));
}

void printBody(OpAsmPrinter &printer, Operation *, Region &region) {
  printer << "(";
  llvm::interleaveComma(region.getArguments(), printer, [&](BlockArgument arg) {
    printer.printRegionArgument(arg);
  });
  printer << ") ";
  printer.printRegion(region, /*printEntryBlockArgs=*/false);
}

ParseResult parseRanges(OpAsmParser &parser, DenseI64ArrayAttr &start,
                        DenseI64ArrayAttr &limit, DenseI64ArrayAttr &stride) {
  SmallVector<int64_t> starts, limits, strides;
  auto parseRange = [&]() -> ParseResult {
    if (parser.parseInteger(starts.emplace_back()) || parser.parseColon() ||
        parser.parseInteger(limits.emplace_back()))
      return failure();
    strides.push_back(1);
    if (failed(parser.parseOptionalColon()))
      return success();
    return parser.parseInteger(strides.back());
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseRange))
    return failure();
  start = parser.getBuilder().getDenseI64ArrayAttr(starts);
  limit = parser.getBuilder().getDenseI64ArrayAttr(limits);
  stride = parser.getBuilder().getDenseI64ArrayAttr(strides);
  return success();
}

void printRanges(OpAsmPrinter &printer, Operation *, ArrayRef<int64_t> start,
                 ArrayRef<int64_t> limit, ArrayRef<int64_t> stride) {
  printer << "[";
  llvm::interleaveComma(llvm::seq(start.size()), printer, [&](size_t d) {
    printer << start[d] << ":" << limit[d];
    if (stride[d] != 1)
      printer << ":" << stride[d];
  });
  printer << "]";
}

} // namespace mlir::topt
