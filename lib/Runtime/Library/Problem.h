//===- Problem.h - One problem of a batch, and the routines that take it --===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_PROBLEM_H
#define TENSOROPT_RUNTIME_LIBRARY_PROBLEM_H

#include "Runtime/Library/Matrix.h"

#include <array>
#include <functional>

namespace tensor_opt::runtime {

/// The matrices at one index of a call of `topt_lapack`. The compiler has
/// checked their types and shapes.
class Problem {
public:
  /// With a `context`, the problem may use the call's threads.
  Problem(void *const *buffers, const int64_t *parameters, int64_t index,
          ToptContext *context = nullptr)
      : buffers(buffers), parameters(parameters), index(index),
        context(context) {}

  bool has(int64_t flag) const { return (parameters[1] & flag) != 0; }
  /// A character argument of LAPACK.
  char option(int64_t flag, char ifSet, char ifClear) const {
    return has(flag) ? ifSet : ifClear;
  }

  bool isAlone() const { return parameters[2] == 1; }

  /// The operands, then the results.
  View operator[](size_t buffer) const;
  template <size_t Count>
  std::array<View, Count> views() const {
    std::array<View, Count> all;
    for (size_t i = 0; i < Count; ++i)
      all[i] = (*this)[i];
    return all;
  }

  /// On a NaN, a routine may print errors, never end, or lose it. So if `input`
  /// is not finite, this fills the results, the last of which is buffer `info`,
  /// as for a failure.
  bool rejects(Matrix &input, size_t info) const;

  /// How many rows or columns a task takes.
  static constexpr int blockSize = 128;
  /// Calls `body(first, count)` on independent blocks that cover [begin, end).
  void forEachBlock(int begin, int end,
                    const std::function<void(int, int)> &body,
                    int size = blockSize) const;

private:
  void *const *buffers;
  const int64_t *parameters;
  int64_t index;
  ToptContext *context;
};

using Solver = void (*)(const Problem &);

/// Each has its operands, then its results. `info` is as LAPACK gives it.
namespace lapack {

/// a; factors, pivots counted from 0, info.
void getrf(const Problem &p);
/// a; factor, info.
void potrf(const Problem &p);
/// a, b; x.
void trsm(const Problem &p);
/// r, z; the factor of r'r + zz'.
void choleskyUpdate(const Problem &p);
/// lower, main, upper, b; x, with tiny pivots made larger.
void perturbedGtsv(const Problem &p);

/// a; reflectors, tau.
void geqrf(const Problem &p);
/// a, the columns that must lead; reflectors, the order of the columns, tau.
void geqp3(const Problem &p);
/// reflectors, tau; q.
void orgqr(const Problem &p);
/// reflectors, tau, c; the product of q and c.
void ormqr(const Problem &p);
/// a; reflectors, tau, info.
void gehrd(const Problem &p);
/// a; reflectors, diagonal, off-diagonal, tau, info.
void sytrd(const Problem &p);

/// a; vectors, values, info.
void syevd(const Problem &p);
/// a; complex values, left vectors, right vectors, info.
void geev(const Problem &p);
/// a; Schur form, vectors, complex values, info.
void gees(const Problem &p);
/// a; values, u, the adjoint of v, info.
void gesdd(const Problem &p);
void gesvd(const Problem &p);

} // namespace lapack
} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_PROBLEM_H
