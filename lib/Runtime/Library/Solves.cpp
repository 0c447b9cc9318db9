//===- Solves.cpp - Triangular and tridiagonal solves ---------------------===//

#include "Runtime/Library/OpenBlas.h"
#include "Runtime/Library/VectorRoutines.h"

#include <cstring>
#include <limits>

using namespace tensor_opt::runtime;
using namespace LapackFlags;

namespace {

/// Solves for some columns of `x`, or on the right side for some rows. A
/// row-major matrix is its transpose to BLAS, which the opposite triangle and
/// side make up for.
class Substitution {
public:
  Substitution(const Problem &p, int firstSystem, int systems)
      : p(p), a(p[0]), b(p[1]), x(p[2]), firstSystem(firstSystem),
        systems(systems) {}

  /// BLAS multiplies by the reciprocals of the diagonal, which can overflow.
  /// Some of its kernels also pass a NaN back to the unknowns before it.
  void solve() const {
    if (p.has(UnitDiagonal) || a.hasSafeReciprocals()) {
      copyRightHandSides();
      solveByBlas();
      if (isFinite())
        return;
    }
    copyRightHandSides();
    solveByDivision({0, a.rows});
  }

private:
  struct Unknowns {
    int first, count;
  };

  void copyRightHandSides() const;
  void solveByBlas() const;
  bool isFinite() const;
  /// The terms of all earlier unknowns have been subtracted.
  void solveByDivision(Unknowns open) const;
  void subtractTerms(Unknowns known, Unknowns open) const;

  std::byte *unknown(int i) const {
    return left ? x.at(i, firstSystem) : x.at(firstSystem, i);
  }
  /// Calls `body` on runs that together hold unknown `i` of every system.
  template <typename Body>
  void forEachRun(int i, const Body &body) const {
    if (left)
      return body(x.run(i, firstSystem, systems));
    for (int row = firstSystem; row < firstSystem + systems; ++row)
      body(x.run(row, i, 1));
  }

  const Problem &p;
  View a, b, x;
  int firstSystem, systems;
  bool left = p.has(Left);
  bool isForward = (p.has(Lower) != p.has(Transpose)) == left;
  char operation = p.option(Transpose, p.option(Conjugate, 'C', 'T'), 'N');
};

} // namespace

void Substitution::copyRightHandSides() const {
  size_t bytes = systems * getSize(b.element);
  if (left && systems < b.columns)
    for (int i = 0; i < b.rows; ++i)
      std::memcpy(unknown(i), b.at(i, firstSystem), bytes);
  else
    std::memcpy(unknown(0), b.at(firstSystem), bytes * a.rows);
}

void Substitution::solveByBlas() const {
  char triangle = p.option(Lower, 'U', 'L');
  char diagonal = p.option(UnitDiagonal, 'U', 'N');
  if (x.size() == a.rows && !p.has(Conjugate))
    return Routine(a.element,
                   "trsv")(triangle, p.has(Transpose) == left ? 'N' : 'T',
                           diagonal, a.rows, a.data, a.rows, x.data, 1);
  Routine(a.element, "trsm")(left ? 'R' : 'L', triangle, operation, diagonal,
                             left ? systems : a.rows, left ? a.rows : systems,
                             Matrix::scalar(a.element, 1), a.data, a.rows,
                             unknown(0), x.columns);
}

/// The unknown that is found last has a term of every other.
bool Substitution::isFinite() const {
  bool all = true;
  forEachRun(isForward ? a.rows - 1 : 0,
             [&](const View &run) { all = all && run.isFinite(); });
  return all;
}

void Substitution::solveByDivision(Unknowns open) const {
  if (open.count > 1) {
    int half = open.count / 2;
    Unknowns early{open.first, half},
        late{open.first + half, open.count - half};
    if (!isForward)
      std::swap(early, late);
    solveByDivision(early);
    subtractTerms(early, late);
    solveByDivision(late);
  } else if (!p.has(UnitDiagonal)) {
    std::complex<double> divisor = a.get(open.first, open.first);
    if (p.has(Conjugate))
      divisor = std::conj(divisor);
    forEachRun(open.first, [&](const View &run) { run.divide(divisor); });
  }
}

void Substitution::subtractTerms(Unknowns known, Unknowns open) const {
  Routine multiply(a.element, "gemm");
  Matrix one = Matrix::scalar(a.element, 1);
  Matrix minusOne = Matrix::scalar(a.element, -1);
  std::byte *block = p.has(Transpose) == left ? a.at(known.first, open.first)
                                              : a.at(open.first, known.first);
  if (left)
    multiply('N', operation, systems, open.count, known.count, minusOne,
             unknown(known.first), x.columns, block, a.rows, one,
             unknown(open.first), x.columns);
  else
    multiply(operation, 'N', open.count, systems, known.count, minusOne, block,
             a.rows, unknown(known.first), x.columns, one, unknown(open.first),
             x.columns);
}

/// A size that gives an even number of like blocks, so that no thread is left
/// with the only long one.
static int chooseShare(int systems) {
  constexpr int64_t tile = 8, pair = int64_t{2} * Problem::blockSize;
  if (systems < Problem::blockSize)
    return Problem::blockSize;
  int64_t blocks = (systems + pair - 1) / pair * 2;
  return static_cast<int>((systems + blocks * tile - 1) / (blocks * tile) *
                          tile);
}

void lapack::trsm(const Problem &p) {
  if (VectorRoutines::get().trsm(p))
    return;
  int systems = p.has(Left) ? p[1].columns : p[1].rows;
  if (systems == 1)
    return Substitution(p, 0, 1).solve();
  auto solve = [&](int first, int count) {
    Substitution(p, first, count).solve();
  };
  p.forEachBlock(0, systems, solve, chooseShare(systems));
}

/// The least pivot that a solve with the factor `u` may divide by.
static double getLeastPivot(std::initializer_list<Matrix *> u) {
  double largest = 0;
  for (Matrix *diagonal : u)
    for (int i = 0; i < diagonal->rows; ++i)
      largest = std::max(largest, std::abs(diagonal->transposed().get(0, i)));
  double epsilon = getReal((*u.begin())->element) == Element::F32
                       ? std::numeric_limits<float>::epsilon()
                       : std::numeric_limits<double>::epsilon();
  return largest > 0 ? epsilon * largest : epsilon;
}

void lapack::perturbedGtsv(const Problem &p) {
  auto [lower, main, upper, b, x] = p.views<5>();
  Element element = main.element;
  int n = main.rows, info = 0;
  Matrix below(View{element, n - 1, 1, lower.at(1)}), diagonal(main);
  Matrix above(View{element, n - 1, 1, upper.data}), fill(element, n);
  Matrix pivots(Element::I32, n), solution(b);
  Routine(element, "gttrf")(n, below, diagonal, above, fill, pivots, info);
  double least = getLeastPivot({&diagonal, &above, &fill});
  for (int i = 0; i < n; ++i) {
    std::complex<double> pivot = diagonal.transposed().get(0, i);
    if (std::abs(pivot) < least)
      diagonal.transposed().set(0, i, pivot.real() < 0 ? -least : least);
  }
  Routine(element, "gttrs")('N', n, b.columns, below, diagonal, above, fill,
                            pivots, solution, n, info);
  solution.copyTo(x);
}
