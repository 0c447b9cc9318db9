//===- Sparse.cpp - The products of jax.experimental.sparse ---------------===//

#include "Import/Handlers/Builtins.h"

using namespace mlir;
using namespace mlir::topt;

/// The row of each of `count` entries, where row i has those from `starts[i]`
/// to `starts[i + 1]`. For an entry of no row, it is out of range.
static Value findRowsOfEntries(ForeignOp &op, Value starts, int64_t count) {
  Value rowsBegun = op.addToRows(op.splat(elementOf(starts), {count}, 0),
                                 starts, op.splatLike(starts, 1));
  return op.apply<SubOp>(op.cumulativeSum(rowsBegun, 0),
                         op.splatLike(rowsBegun, 1));
}

/// A matrix in compressed sparse rows, times a dense vector or matrix.
static LogicalResult importCsrProduct(ForeignOp &op) {
  if (!op.hasArity(4, 1))
    return failure();
  Value entries = op.operands[0], starts = op.operands[1],
        columns = op.operands[2], dense = op.operands[3];
  auto areIndices = [](Value value) {
    return rankOf(value) == 1 && (elementOf(value).isSignlessInteger(32) ||
                                  elementOf(value).isSignlessInteger(64));
  };
  if (!op.require(areIndices(starts) && shapeOf(starts)[0] > 0 &&
                      areIndices(columns) &&
                      shapeOf(entries) == shapeOf(columns),
                  "needs vectors of the entries, of the rows' starts and end, "
                  "and of the entries' columns") ||
      !op.require((rankOf(dense) == 1 || rankOf(dense) == 2) &&
                      elementOf(dense) == elementOf(entries),
                  "needs a dense vector or matrix of the entries' type"))
    return failure();

  Integers shape(shapeOf(dense));
  shape[0] = shapeOf(starts)[0] - 1;
  Value zeros = op.splat(elementOf(dense), shape, 0);
  if (shapeOf(dense)[0] == 0)
    return op.replace(zeros);
  Value factors = op.gather(dense, 0, columns);
  Value terms =
      op.apply<MulOp>(op.broadcast(entries, shapeOf(factors), {0}), factors);
  Value rows = findRowsOfEntries(op, starts, shapeOf(entries)[0]);
  return op.replace(op.addToRows(zeros, rows, terms));
}

void Builtins::addSparse() {
  customCalls["cpu_csr_sparse_dense_ffi"] = {Needs::Sizes, importCsrProduct};
}
