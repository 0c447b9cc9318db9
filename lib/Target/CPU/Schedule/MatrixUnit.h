//===- MatrixUnit.h - Instructions that multiply blocks of words ----------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_MATRIXUNIT_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_MATRIXUNIT_H

#include "Target/CPU/Schedule/RegisterTile.h"
#include "Target/CPU/Schedule/TileEmitter.h"

namespace mlir::topt::cpu {

/// Rows of 32-bit words in memory, both numbers in bytes.
struct WordRows {
  static WordRows at(std::pair<Value, Scalar> first, const IndexExpr &stride,
                     TileEmitter &t);

  Scalar address, stride;
};

/// One register tile of sums, held in the values that its methods pass on. A
/// register has two words of two rows, or of two columns, or their four sums.
class MatrixUnit {
public:
  MatrixUnit(TileEmitter &t, const Product &product, const RegisterTile &tile)
      : t(t), product(product), tile(tile) {}

  static bool canHold(const RegisterTile &tile, const CpuModel &target);

  Scalars start();
  /// Takes `CpuModel::kMatrixTerms` terms. `columns` has a vector of columns
  /// each, with a row for each term.
  Scalars add(Scalars held, WordRows rows, ArrayRef<WordRows> columns);
  /// Adds what is `held` to `sums`. If `isFirst`, it takes their place.
  void finish(const Scalars &held, WordRows sums, Scalar isFirst);

private:
  Scalar locate(WordRows words, int64_t row, int64_t column = 0);
  Scalar load(Type type, WordRows words, int64_t row, int64_t column = 0);
  VectorType getSumsType() {
    return VectorType::get(tile.lanes, product.dot.getType());
  }

  TileEmitter &t;
  Product product;
  const RegisterTile &tile;
};

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_MATRIXUNIT_H
