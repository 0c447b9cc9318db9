//===- KnownElements.h - The forward analysis -----------------------------===//

#ifndef TENSOROPT_STRUCTURE_KNOWNELEMENTS_H
#define TENSOROPT_STRUCTURE_KNOWNELEMENTS_H

#include "Structure/Profile.h"

namespace mlir::topt::structure {

/// A band, outside which a tensor has one value but for the taints.
struct KnownBand : Band {
  SmallVector<Taint, 0> taints;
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

  /// The tightest band outside which `tensor` is `value`.
  std::optional<KnownBand> findBand(Value tensor, Attribute value);
  std::optional<KnownBand> findZeroBand(Value tensor);
  /// The values that the outermost diagonals of `tensor` have.
  SmallVector<Piece> getOuterPieces(Value tensor);

  const bool assumeFinite;

private:
  std::optional<Profile> derive(Operation *op);
  std::optional<Profile> deriveElementwise(Operation *op);

  DenseMap<Value, std::unique_ptr<Profile>> profiles;
};

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_KNOWNELEMENTS_H
