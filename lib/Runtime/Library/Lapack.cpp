//===- Lapack.cpp - Shares a batch of LAPACK problems among threads -------===//
//
// OpenBLAS runs on one thread. Ours take whole problems, or blocks of a fixed
// size, so the results do not depend on how many there are.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/MatrixLanes.h"
#include "Runtime/Library/Tasks.h"

using namespace tensor_opt::runtime;

View Problem::operator[](size_t buffer) const {
  const int64_t *type = parameters + 3 + 3 * buffer;
  View view{static_cast<Element>(type[0]), narrowSize(type[1]),
            narrowSize(type[2]), static_cast<std::byte *>(buffers[buffer])};
  view.data += index * view.bytes();
  return view;
}

bool Problem::rejects(Matrix &input, size_t info) const {
  if (input.transposed().isFinite())
    return false;
  for (size_t i = 1; i < info; ++i)
    (*this)[i].invalidate();
  // LAPACK's way to say that an argument is illegal.
  (*this)[info].integer() = -4;
  return true;
}

void Problem::forEachBlock(int begin, int end,
                           const std::function<void(int, int)> &body,
                           int size) const {
  auto runBlocks = [&](int64_t first, int64_t last) {
    for (int64_t block = first; block < last; ++block) {
      int start = begin + static_cast<int>(block) * size;
      body(start, std::min(size, end - start));
    }
  };
  int64_t blocks = (int64_t{end} - begin + size - 1) / size;
  if (!context)
    return runBlocks(0, blocks);
  forEachRange(context, blocks, static_cast<double>((*this)[0].size()) * 32,
               runBlocks);
}

static void (*getSolver(LapackRoutine routine))(const Problem &) {
  using namespace lapack;
  // In the order of `LapackRoutine`, whose numbers stored programs hold.
  static constexpr std::array solvers{
      gees,  geev,  gehrd, geqp3, geqrf, gesdd, gesvd,          getrf,
      orgqr, ormqr, potrf, syevd, sytrd, trsm,  choleskyUpdate, perturbedGtsv};
  if (static_cast<size_t>(routine) >= solvers.size())
    throw std::invalid_argument("topt_lapack was given an unknown routine");
  return solvers[static_cast<size_t>(routine)];
}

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

/// Says whether it took the batch.
template <typename T>
static bool solveInLanes(ToptContext *context, void *const *buffers,
                         const int64_t *parameters) {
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
        getSolver(routine)(Problem(buffers, parameters, first + lane));
  });
  return true;
}

void topt_lapack(ToptContext *context, void *const *buffers,
                 const int64_t *parameters) {
  reportingErrors(context, [&] {
    auto *solve = getSolver(static_cast<LapackRoutine>(parameters[0]));
    int64_t batch = parameters[2];
    if (batch == 1)
      return solve(Problem(buffers, parameters, 0, context));
    View first = Problem(buffers, parameters, 0)[0];
    if (first.element == Element::F32 &&
        solveInLanes<float>(context, buffers, parameters))
      return;
    if (first.element == Element::F64 &&
        solveInLanes<double>(context, buffers, parameters))
      return;
    constexpr double callCost = 4096;
    double cost = callCost + static_cast<double>(first.size()) * first.columns;
    forEachIndex(context, batch, cost, [&](int64_t index) {
      solve(Problem(buffers, parameters, index));
    });
  });
}
