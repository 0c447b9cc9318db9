//===- Routines.cpp - The entries of this folder --------------------------===//

#include "Runtime/Library/Vector/Routines.h"

#include "Runtime/Library/Tasks.h"
#include "Runtime/Library/Vector/MatrixLanes.h"
#include "Runtime/Library/Vector/PaddedMatrix.h"

namespace tensor_opt::runtime::TOPT_LANES {

/// Null unless lanes are faster than LAPACK, for `batch` problems like `p`.
template <typename T>
static void (*getLaneSolver(LapackRoutine routine, const Problem &p,
                            int64_t batch))(LaneGroup<T> &) {
  // A group of these fits the second level of the cache.
  constexpr int64_t mostElements = (16 << 10) / sizeof(T);
  int64_t elements = p[0].size();
  if (batch < 8 || elements == 0 || elements > mostElements)
    return nullptr;
  // Jacobi's methods do several times LAPACK's arithmetic. They come closest
  // with vectors to compute, and when few lanes or threads are left idle.
  auto suitsJacobi = [&](bool hasVectors) {
    int64_t side =
        (sizeof(T) == 4 ? 24 : 16) + (hasVectors && batch >= 32 ? 8 : 0);
    return elements <= side * side;
  };
  switch (routine) {
  case LapackRoutine::Geqrf:
    return HouseholderLanes<T>::geqrf;
  case LapackRoutine::Orgqr:
    return HouseholderLanes<T>::orgqr;
  case LapackRoutine::Ormqr:
    return p[2].size() <= mostElements ? HouseholderLanes<T>::ormqr : nullptr;
  case LapackRoutine::Syevd:
    return suitsJacobi(p.has(LapackFlags::Right)) ? JacobiLanes<T>::syevd
                                                  : nullptr;
  case LapackRoutine::Gesdd:
  case LapackRoutine::Gesvd:
    return suitsJacobi(p[2].size() != 0) ? JacobiLanes<T>::gesvd : nullptr;
  default:
    return nullptr;
  }
}

template <typename T>
static bool solveGroups(ToptContext *context, void *const *buffers,
                        const int64_t *parameters, Solver fallback) {
  constexpr int lanes = Lanes<T>::count;
  auto routine = static_cast<LapackRoutine>(parameters[0]);
  int64_t batch = parameters[2];
  Problem sample(buffers, parameters, 0);
  auto *solve = getLaneSolver<T>(routine, sample, batch);
  if (!solve)
    return false;
  View a = sample[0];
  double cost = 64.0 * static_cast<double>(a.size()) * (8 + a.columns);
  forEachIndex(context, (batch + lanes - 1) / lanes, cost, [&](int64_t index) {
    int64_t first = index * lanes;
    auto count = static_cast<int>(std::min<int64_t>(lanes, batch - first));
    Problem problem(buffers, parameters, first);
    LaneGroup<T> group(problem, count);
    solve(group);
    for (int lane = 0; lane < count; ++lane)
      if (group.isDeclined(lane))
        fallback(Problem(buffers, parameters, first + lane));
  });
  return true;
}

static bool solveInLanes(ToptContext *context, void *const *buffers,
                         const int64_t *parameters, Solver fallback) {
  return withRealType(Problem(buffers, parameters, 0)[0], [&]<typename T>(T) {
    return solveGroups<T>(context, buffers, parameters, fallback);
  });
}

const VectorRoutines kRoutines{
    fft,           solveInLanes,   tryPaddedGetrf, tryPaddedPotrf,
    tryPaddedTrsm, tryPaddedGeqrf, tryPaddedOrgqr, tryPaddedOrmqr};

} // namespace tensor_opt::runtime::TOPT_LANES
