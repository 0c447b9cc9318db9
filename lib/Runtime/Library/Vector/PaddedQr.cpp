//===- PaddedQr.cpp - QR of real matrices, and products with its Q --------===//
//
// Matrices are transposed, so that what is reflected is a row. A panel of
// reflectors stays in the cache while blocks of rows take it independently.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Vector/Reflectors.h"

#include <algorithm>
#include <span>

namespace tensor_opt::runtime::TOPT_LANES {

/// How many reflectors a panel has, and how many rows a task.
template <typename T>
static int choosePanel(const View &a) {
  constexpr int least = Reflectors<T>::group * Reflectors<T>::width;
  // A small matrix is not worth sharing.
  if (a.size() < 1 << 14)
    return std::max(a.columns, Problem::blockSize);
  return std::min(a.rows, a.columns) < 256 ? least : 2 * least;
}

namespace {

template <typename T>
class Qr {
public:
  explicit Qr(const Problem &p) : p(p), a(p[0], /*isTransposed=*/true) {}

  bool factor();
  void writeResults() const;

private:
  void factorPanel(int first);
  void makeReflector(int k);

  const Problem &p;
  View tau = p[2];
  int steps = tau.rows, columns = p[0].columns, panel = choosePanel<T>(p[0]);
  PaddedMatrix<T> a;
  /// The part of the result that the starts of the reflectors overwrite.
  PaddedMatrix<T> triangle{steps, steps};
  Reflectors<T> reflectors{a, tau};
  bool isOrdinary = true;
};

} // namespace

template <typename T>
void Qr<T>::makeReflector(int k) {
  using Limits = std::numeric_limits<T>;
  T head = a[k][k], squares = reflectors.sumTail(k), image = head;
  std::span tail(a[k] + k + 1, a[k] + a.columns);
  bool isReflected = squares > Limits::min() / Limits::epsilon();
  if (isReflected)
    image = -std::copysign(std::sqrt(head * head + squares), head);
  else if (std::ranges::any_of(tail, [](T x) { return x != 0; }))
    isOrdinary = false;
  isOrdinary = isOrdinary && std::isfinite(image);
  *std::copy_n(a[k], k, triangle[k]) = image;
  tau.set(k, 0, isReflected ? (image - head) / image : 0);
  T scale = isReflected ? 1 / (head - image) : 0;
  withWideRegisters([=]() TOPT_INLINE {
    for (T &x : tail)
      x *= scale;
  });
  reflectors.complete(k);
}

template <typename T>
void Qr<T>::factorPanel(int first) {
  int end = std::min(first + panel, steps);
  for (int begin = first; begin < end; begin += Reflectors<T>::group) {
    int next = std::min(begin + Reflectors<T>::group, end);
    for (int k = begin; k < next; ++k) {
      makeReflector(k);
      reflectors.apply({k, k + 1}, a, {k + 1, next}, /*isForward=*/true);
    }
    reflectors.apply({begin, next}, a, {next, end}, /*isForward=*/true);
  }
}

template <typename T>
bool Qr<T>::factor() {
  factorPanel(0);
  for (int k = 0; k < steps && isOrdinary; k += panel) {
    int next = std::min(k + panel, steps);
    auto advance = [&](int j, int count) {
      reflectors.apply({k, next}, a, {j, j + count}, /*isForward=*/true);
      // The next panel need not wait for the others to be updated.
      if (j == next)
        factorPanel(next);
    };
    p.forEachBlock(next, columns, advance, panel);
  }
  return isOrdinary;
}

template <typename T>
void Qr<T>::writeResults() const {
  for (int k = 0; k < steps; ++k)
    std::copy_n(triangle[k], k + 1, a[k]);
  a.copyTo(p[1], /*isTransposed=*/true);
}

/// Reflects the `count` rows of `c` by the first two operands of `p`. Rows of
/// the identity need no reflector after their own.
template <typename T>
static void reflectRows(const Problem &p, const PaddedMatrix<T> &c, int count,
                        bool isForward, bool isIdentity) {
  PaddedMatrix<T> v(p[0], /*isTransposed=*/true);
  Reflectors<T> reflectors(v, p[1]);
  int steps = p[1].rows, panel = choosePanel<T>(p[0]);
  for (int k = 0; k < steps; ++k)
    reflectors.complete(k);
  auto reflectBlock = [&](int first, int rows) {
    int end = isIdentity ? std::min(first + rows, steps) : steps;
    int size = isIdentity ? Reflectors<T>::group : panel;
    for (int i = 0, last = (end - 1) / size; i <= last; ++i) {
      int k = (isForward ? i : last - i) * size;
      reflectors.apply({k, std::min(k + size, end)}, c,
                       {isIdentity ? std::max(first, k) : first, first + rows},
                       isForward);
    }
  };
  p.forEachBlock(0, count, reflectBlock, panel);
}

/// A few columns are mostly padding. On many, LAPACK's products are as fast,
/// and lack only the threads, which a batch has anyway.
static bool beatsLapack(const Problem &p) {
  int order = std::min(p[0].rows, p[0].columns);
  return order >= 8 && (order <= 256 || p.isAlone());
}

bool tryPaddedGeqrf(const Problem &p) {
  return beatsLapack(p) && withRealType(p[0], [&]<typename T>(T) {
           Qr<T> qr(p);
           if (!qr.factor())
             return false;
           qr.writeResults();
           return p[1].isFinite();
         });
}

bool tryPaddedOrgqr(const Problem &p) {
  View result = p[2];
  return beatsLapack(p) && withRealType(result, [&]<typename T>(T) {
           PaddedMatrix<T> q(result.columns, result.rows);
           for (int j = 0; j < result.columns; ++j) {
             std::fill_n(q[j], q.columns, 0);
             q[j][j] = 1;
           }
           reflectRows(p, q, result.columns, /*isForward=*/false,
                       /*isIdentity=*/true);
           q.copyTo(result, /*isTransposed=*/true);
           return result.isFinite();
         });
}

bool tryPaddedOrmqr(const Problem &p) {
  return beatsLapack(p) && withRealType(p[0], [&]<typename T>(T) {
           bool left = p.has(LapackFlags::Left);
           View result = p[3];
           PaddedMatrix<T> c(p[2], /*isTransposed=*/left);
           reflectRows(p, c, left ? result.columns : result.rows,
                       /*isForward=*/p.has(LapackFlags::Transpose) == left,
                       /*isIdentity=*/false);
           c.copyTo(result, /*isTransposed=*/left);
           return result.isFinite();
         });
}

} // namespace tensor_opt::runtime::TOPT_LANES
