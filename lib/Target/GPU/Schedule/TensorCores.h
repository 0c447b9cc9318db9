//===- TensorCores.h - Products of fragments, by a whole warp -------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_TENSORCORES_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_TENSORCORES_H

#include "Target/GPU/Schedule/Staging.h"

namespace mlir::topt::simt {

/// `mma.sync` on 16 rows, 8 columns and 32 bytes of terms. Lane `4g + t` has
/// word `t` of each 16 bytes of the lines `g` and `g + 8`, and the sums of
/// those rows in the columns `2t` and `2t + 1`.
class TensorCores {
public:
  static constexpr Sides<int64_t> kLines{16, 8};
  static constexpr int64_t kSums = 4;

  /// None unless both factors of the product `stage` are exactly of a type that
  /// they take.
  static std::optional<TensorCores> of(const StageInfo &stage);

  /// Of one multiplication. Tiles have a multiple of twice as many.
  int64_t countTerms() const { return 32 / getElementBytes(element); }
  TileLayout layOut(const Factor &factor, int64_t lines, int64_t terms) const;

  /// The fragment of the rows from `line` on, at the terms from `term` on.
  Scalars loadRows(BlockEmitter &b, const Placement &tile,
                   const TileLayout &layout, const IndexExpr &line,
                   int64_t term) const;
  /// The same for columns, with the fragment of the next terms after it.
  Scalars loadColumns(BlockEmitter &b, const Placement &tile,
                      const TileLayout &layout, const IndexExpr &line,
                      int64_t term) const;
  /// A fragment of rows whose elements `get` gives, for this lane's lines `g`
  /// and `g + 8`, which it counts as 0 and 1, and for a term past `4t` bytes.
  Scalars
  computeRows(function_ref<Scalar(int64_t half, int64_t term)> get) const;

  void multiply(ArrayRef<Scalar> rows, ArrayRef<Scalar> columns,
                MutableArrayRef<Scalar> sums) const;

  /// f16, bf16 or i8.
  Type element;

private:
  Scalars load(BlockEmitter &b, const Placement &tile, const TileLayout &layout,
               const IndexExpr &line, int64_t term, int64_t halves) const;

  Sides<bool> isUnsigned{};
};

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_TENSORCORES_H
