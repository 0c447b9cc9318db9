//===- Diagonals.cpp - band_part, diag and diag_part ----------------------===//
//
// Nothing here multiplies by a mask, so a NaN stays where it is.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Lowering.h"
#include "Dialect/Structure/StructureOps.h"

namespace mlir::topt {

static Scalar bandPartElement(Lowering &l, BandPartOp op,
                              const Scalars &indices) {
  int64_t rows = std::ssize(indices) - 2, columns = rows + 1;
  Scalars conditions;
  auto limit = [&](Value bound, int64_t dimension, int64_t other) {
    Scalar size = l.index(l.size(op.getInput(), dimension));
    // Taken as unsigned, a negative bound is one past the matrix too.
    Scalar width = l.emit<arith::MinUIOp>(l.toIndex(l.at(bound)), size);
    if (!isEqualConstantIntOrValue(Value(width), Value(size)))
      conditions.push_back(indices[dimension] - indices[other] <= width);
  };
  limit(op.getNumLower(), rows, columns);
  limit(op.getNumUpper(), columns, rows);
  return l.atOrZero(conditions, op.getInput(), indices);
}

static Scalar diagElement(Lowering &l, DiagOp op, const Scalars &indices) {
  int64_t batch = op.getBatchDims(), offset = op.getOffset();
  int64_t rank = rankOf(op.getInput());
  Scalars source(ArrayRef(indices).take_front(batch)), conditions;
  for (int64_t dimension : llvm::seq(batch, rank)) {
    Scalar row = indices[dimension], column = indices[dimension + rank - batch];
    conditions.push_back(eq(column, row + offset));
    // Either index would do. The row's is the same across a vector.
    source.push_back(row + std::min<int64_t>(offset, 0));
  }
  return l.atOrZero(conditions, op.getInput(), source);
}

static Scalar diagPartElement(Lowering &l, DiagPartOp op,
                              const Scalars &indices) {
  ArrayRef<Scalar> diagonal = ArrayRef(indices).drop_front(op.getBatchDims());
  Scalars source(ArrayRef(indices).take_front(op.getBatchDims()));
  for (int64_t shift : {-op.getOffset(), op.getOffset()})
    for (Scalar i : diagonal)
      source.push_back(i + std::max<int64_t>(shift, 0));
  return l.at(op.getInput(), source);
}

static Scalar shearElement(Lowering &l, structure::ShearOp op,
                           const Scalars &indices) {
  Scalars source = indices;
  Scalar &column = source[op.getColumn()];
  column = column + indices[op.getRow()] * op.getSlope() + op.getShift();
  MixedSize columns = l.size(op.getInput(), op.getColumn());
  return l.choose(
      l.all({column >= 0, column < columns}),
      [&] { return l.at(op.getInput(), source); },
      [&] { return emitConstantElement(l, op.getPadding()); });
}

void addDiagonalLowerings(LoweringTable &table) {
  table.addMap(bandPartElement);
  table.addMap(diagElement);
  table.addMap(diagPartElement);
  table.addMap(shearElement);
}

} // namespace mlir::topt
