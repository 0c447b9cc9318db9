//===- VectorRoutines.h - The runtime's own numerical code ----------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTORROUTINES_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTORROUTINES_H

#include "Runtime/Library/Problem.h"

namespace tensor_opt::runtime {

/// What the folder `Vector` offers, in one width of vectors.
struct VectorRoutines {
  /// The widest that this CPU runs.
  static const VectorRoutines &get();

  /// As `topt_fft`, but it may throw.
  void (*fft)(ToptContext *, void *const *buffers, const int64_t *parameters);

  /// As `topt_lapack`, with a problem in each lane, and `fallback` for any that
  /// does not suit one. Says whether it took the batch.
  bool (*solveInLanes)(ToptContext *, void *const *buffers,
                       const int64_t *parameters, Solver fallback);

  /// Each is a routine of `lapack`, and says whether it took the problem. It
  /// takes none with a pivot or a length that is extreme or not finite.
  using Attempt = bool (*)(const Problem &);
  Attempt getrf, potrf, trsm, geqrf, orgqr, ormqr;
};

namespace narrow {
extern const VectorRoutines kRoutines;
} // namespace narrow
namespace wide {
extern const VectorRoutines kRoutines;
} // namespace wide

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTORROUTINES_H
