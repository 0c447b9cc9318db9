//===- Lapack.cpp - Shares a batch of LAPACK problems among threads -------===//
//
// OpenBLAS runs on one thread. Ours take whole problems, or blocks of a fixed
// size, so the results do not depend on how many there are.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Tasks.h"
#include "Runtime/Library/VectorRoutines.h"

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

static Solver getSolver(LapackRoutine routine) {
  using namespace lapack;
  // In the order of `LapackRoutine`, whose numbers stored programs hold.
  static constexpr std::array solvers{
      gees,  geev,  gehrd, geqp3, geqrf, gesdd, gesvd,          getrf,
      orgqr, ormqr, potrf, syevd, sytrd, trsm,  choleskyUpdate, perturbedGtsv};
  if (static_cast<size_t>(routine) >= solvers.size())
    throw std::invalid_argument("topt_lapack was given an unknown routine");
  return solvers[static_cast<size_t>(routine)];
}

void topt_lapack(ToptContext *context, void *const *buffers,
                 const int64_t *parameters) {
  reportingErrors(context, [&] {
    auto *solve = getSolver(static_cast<LapackRoutine>(parameters[0]));
    int64_t batch = parameters[2];
    if (batch == 1)
      return solve(Problem(buffers, parameters, 0, context));
    if (VectorRoutines::get().solveInLanes(context, buffers, parameters, solve))
      return;
    View first = Problem(buffers, parameters, 0)[0];
    constexpr double callCost = 4096;
    double cost = callCost + static_cast<double>(first.size()) * first.columns;
    forEachIndex(context, batch, cost, [&](int64_t index) {
      solve(Problem(buffers, parameters, index));
    });
  });
}
