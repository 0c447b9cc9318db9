//===- KnownElements.h - The forward analysis -----------------------------===//

#ifndef TENSOROPT_STRUCTURE_ANALYSIS_KNOWNELEMENTS_H
#define TENSOROPT_STRUCTURE_ANALYSIS_KNOWNELEMENTS_H

#include "Dialect/Structure/Profile.h"

namespace mlir::topt::structure {

/// A band, outside which a tensor has one value but for the taints.
struct KnownBand : Band {
  /// Those of the diagonals on each side.
  Taints below = {}, above = {};

  KnownBand along(int64_t dimension) const;
  bool isTainted() const { return !below.empty() || !above.empty(); }
  /// Whether some taint spans the matrix.
  bool hasDenseTaint() const;
  /// The taints of all that is outside, unless the two sides differ.
  std::optional<Taints> getCommonTaints() const;
};

/// A factor of a product of matrices.
struct BandedFactor : Factor {
  /// Where it is not zero. The column is contracted, and the row is free.
  std::optional<KnownBand> band;

  int64_t getTermDimension() const { return contracting[0]; }
  int64_t getResultRow() const { return places[band->row]; }
};

/// Finds what the diagonals of each tensor hold. Ask in the order of the
/// program, which keeps its recursion shallow, and erase no op meanwhile.
class KnownElements {
public:
  explicit KnownElements(bool assumeFinite) : assumeFinite(assumeFinite) {}

  /// Null if nothing is known.
  const Profile *lookup(Value tensor);
  /// For what a rewrite knows of its own result.
  void record(Value tensor, std::optional<Profile> profile);
  /// Of all that is defined in `block`, whose arguments may then be recorded.
  void forget(Block &block);

  /// The tightest band outside which `tensor` is `value`.
  std::optional<KnownBand> findBand(Value tensor, Attribute value);
  std::optional<KnownBand> findZeroBand(Value tensor);
  /// None unless `op` sums over one dimension, and keeps its factors' values.
  std::optional<std::array<BandedFactor, 2>> findFactorBands(DotGeneralOp op);
  /// The values that the outermost diagonals of `tensor` have.
  SmallVector<Piece> getOuterPieces(Value tensor);

  const bool assumeFinite;

private:
  std::optional<Profile> derive(Operation *op);
  std::optional<Profile> deriveElementwise(Operation *op);
  std::optional<Profile> deriveProduct(DotGeneralOp op);

  DenseMap<Value, std::unique_ptr<Profile>> profiles;
};

/// The result of an elementwise op on these pieces of its operands.
Piece evaluatePiece(Operation *op, ArrayRef<Piece> operands, bool assumeFinite);

/// For an op that moves elements: what they become. None for other ops.
std::optional<Profile> deriveMovement(KnownElements &known, Operation *op);

/// The band of the product of two that are limited.
Band getProductBand(const BandedFactor &lhs, const BandedFactor &rhs);

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_ANALYSIS_KNOWNELEMENTS_H
