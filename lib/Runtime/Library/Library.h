//===- Library.h - The functions that compiled code calls by name ---------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_LIBRARY_H
#define TENSOROPT_RUNTIME_LIBRARY_LIBRARY_H

#include "TensorOpt/Runtime/ABI.h"

#include <cstdint>

namespace tensor_opt::runtime {

/// An element type, as the letter that LAPACK gives it.
enum class Element : char {
  I32 = 'i',
  F32 = 's',
  F64 = 'd',
  C64 = 'c',
  C128 = 'z',
};

/// Add new ones last, here and in `getSolver`.
enum class LapackRoutine : uint8_t {
  Gees,
  Geev,
  Gehrd,
  Geqp3,
  Geqrf,
  Gesdd,
  Gesvd,
  Getrf,
  Orgqr,
  Ormqr,
  Potrf,
  Syevd,
  Sytrd,
  Trsm,
  // Not LAPACK's own, but made of its routines.
  CholeskyUpdate,
  PerturbedGtsv,
};

/// The bits of the flags that the routines take.
namespace LapackFlags {
enum : uint8_t {
  Lower = 1 << 0,
  /// The matrix is on the left, or its left vectors are wanted.
  Left = 1 << 1,
  /// The right vectors are wanted, or the only ones that the routine has.
  Right = 1 << 2,
  Transpose = 1 << 3,
  Conjugate = 1 << 4,
  UnitDiagonal = 1 << 5,
};
} // namespace LapackFlags

/// The bits of the flags of `topt_fft`.
namespace FftFlags {
enum : uint8_t {
  Inverse = 1 << 0,
  /// The signal is real, and the spectrum holds half of the last dimension.
  Real = 1 << 1,
  Double = 1 << 2,
};
} // namespace FftFlags

} // namespace tensor_opt::runtime

extern "C" {

/// Runs a LAPACK routine on each of a batch of row-major problems. The
/// parameters are the `LapackRoutine`, its `LapackFlags` and the batch size,
/// then the `Element`, the rows and the columns of each buffer.
void topt_lapack(ToptContext *context, void *const *buffers,
                 const int64_t *parameters);

/// Transforms the trailing dimensions of one buffer into another. The
/// parameters are the `FftFlags`, the batch size, the number of dimensions and
/// the signal's length in each.
void topt_fft(ToptContext *context, void *const *buffers,
              const int64_t *parameters);
}

#endif // TENSOROPT_RUNTIME_LIBRARY_LIBRARY_H
