//===- Systems.h - What the rewrites of solves and factorisations share ---===//

#ifndef TENSOROPT_STRUCTURE_REWRITES_SYSTEMS_H
#define TENSOROPT_STRUCTURE_REWRITES_SYSTEMS_H

#include "Structure/Rewrites/Rewrites.h"

namespace mlir::topt::structure {

/// Square matrices, in the last two dimensions, that need no factorisation.
struct System {
  Value matrix;
  KnownBand band;

  static std::optional<System> of(BandBuilder &b, Value matrix);
  /// The triangle of `matrix` that a triangular solve or `cholesky` reads.
  static std::optional<System> ofTriangle(BandBuilder &b, Value matrix,
                                          bool lower);
  /// Its `getDiagonal` then reads the transpose.
  System transposed() const { return {matrix, band.along(band.row)}; }

  bool isLower() const { return band.high <= 0; }
  bool isTriangular() const { return isLower() || band.low >= 0; }
  bool isDiagonal() const { return isLower() && band.low >= 0; }
  bool isTridiagonal() const { return band.low >= -1 && band.high <= 1; }
  /// As `[..., n]`: the element of each row, or zero.
  Value getDiagonal(BandBuilder &b, int64_t offset) const;
  void explain(Location location) const;
};

} // namespace mlir::topt::structure

#endif // TENSOROPT_STRUCTURE_REWRITES_SYSTEMS_H
