//===- Routines.h - The entries of this folder ----------------------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_ROUTINES_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_ROUTINES_H

#include "Runtime/Library/Vector/Lanes.h"
#include "Runtime/Library/VectorRoutines.h"

namespace tensor_opt::runtime::TOPT_LANES {

// `VectorRoutines` describes each.

void fft(ToptContext *context, void *const *buffers, const int64_t *parameters);

bool tryPaddedGetrf(const Problem &p);
bool tryPaddedPotrf(const Problem &p);
bool tryPaddedTrsm(const Problem &p);
bool tryPaddedGeqrf(const Problem &p);
bool tryPaddedOrgqr(const Problem &p);
bool tryPaddedOrmqr(const Problem &p);

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_ROUTINES_H
