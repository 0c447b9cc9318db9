//===- StructureOps.cpp - The internal topt_structure dialect -------------===//

#include "Dialect/Structure/StructureOps.h"

#include "Dialect/Structure/Band.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::topt::structure;

void StructureDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Structure/StructureOps.cpp.inc"
      >();
}

static LogicalResult verifyDimensions(Operation *op, uint64_t row,
                                      uint64_t column) {
  auto type = cast<ShapedType>(op->getOperand(0).getType());
  size_t rank = type.getShape().size();
  bool hasNoRow = static_cast<int64_t>(row) == kNoRow && !isa<ShearOp>(op);
  if (row != column && column < rank && (row < rank || hasNoRow))
    return success();
  return op->emitOpError("needs two different dimensions of ") << type;
}

LogicalResult NeededOp::verify() {
  return verifyDimensions(*this, getRow(), getColumn());
}

LogicalResult TermsOp::verify() {
  return verifyDimensions(*this, getRow(), getColumn());
}

LogicalResult ShearOp::verify() {
  if (failed(verifyDimensions(*this, getRow(), getColumn())))
    return failure();
  SmallVector<int64_t> shape(getInput().getType().getShape());
  if (std::ssize(shape) == getType().getRank())
    shape[getColumn()] = getType().getDimSize(getColumn());
  if (ArrayRef(shape) != getType().getShape())
    return emitOpError("may change only the number of columns");
  return success();
}

#include "Dialect/Structure/StructureDialect.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/Structure/StructureOps.cpp.inc"
