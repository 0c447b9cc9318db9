//===- HouseholderLanes.cpp - QR of small matrices, one in each lane ------===//
//
// The reflectors are LAPACK's, signs included: I - tau v v', where v starts
// with a 1 that is not stored.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Vector/MatrixLanes.h"

#include <algorithm>

namespace tensor_opt::runtime::TOPT_LANES {

/// Applies reflector `k` to the columns of `c` from `first` on.
template <typename T>
static void reflect(const MatrixLanes<T> &reflectors, const MatrixLanes<T> &tau,
                    int k, const MatrixLanes<T> &c, int first) {
  withWideRegisters([&]() TOPT_INLINE {
    const Lanes<T> *tail = reflectors.column(k) + k + 1;
    int length = c.rows - k - 1;
    for (int j = first; j < c.columns; ++j) {
      Lanes<T> *x = c.column(j) + k;
      Lanes<T> amount = tau(k) * (x[0] + dot(tail, x + 1, length));
      x[0] = x[0] - amount;
      for (int i = 0; i < length; ++i)
        x[i + 1] = x[i + 1] - amount * tail[i];
    }
  });
}

template <typename T>
MatrixLanes<T> HouseholderLanes<T>::factor(LaneGroup<T> &group,
                                           const MatrixLanes<T> &a) {
  MatrixLanes<T> tau = group.allocate(std::min(a.rows, a.columns));
  for (int k = 0; k < tau.rows; ++k) {
    withWideRegisters([&]() TOPT_INLINE {
      Lanes<T> head = a(k, k), *tail = a.column(k) + k + 1;
      int length = a.rows - k - 1;
      Lanes<T> squares = dot(tail, tail, length);
      auto isReflected = squares > LaneGroup<T>::kNegligibleSquare;
      Lanes<T> image = -copySign(sqrt(head * head + squares), head);
      Lanes<T> scale = select(isReflected, 1 / (head - image), 0);
      for (int i = 0; i < length; ++i)
        tail[i] = tail[i] * scale;
      tau(k) = select(isReflected, (image - head) / image, 0);
      a(k, k) = select(isReflected, image, head);
    });
    reflect(a, tau, k, a, k + 1);
  }
  return tau;
}

template <typename T>
MatrixLanes<T> HouseholderLanes<T>::expand(LaneGroup<T> &group,
                                           const MatrixLanes<T> &reflectors,
                                           const MatrixLanes<T> &tau,
                                           int columns) {
  MatrixLanes<T> q = group.makeIdentity(reflectors.rows, columns);
  for (int k = tau.rows - 1; k >= 0; --k)
    reflect(reflectors, tau, k, q, k);
  return q;
}

template <typename T>
void HouseholderLanes<T>::geqrf(LaneGroup<T> &group) {
  MatrixLanes<T> a = group.load(0), undo = group.normalize(a);
  MatrixLanes<T> tau = factor(group, a);
  for (int j = 0; j < a.columns; ++j)
    for (int i = 0; i < std::min(j + 1, a.rows); ++i)
      a(i, j) = a(i, j) * undo(0);
  group.store(1, a);
  group.store(2, tau);
}

template <typename T>
void HouseholderLanes<T>::orgqr(LaneGroup<T> &group) {
  MatrixLanes<T> reflectors = group.load(0), tau = group.load(1);
  MatrixLanes<T> q = expand(group, reflectors, tau, reflectors.columns);
  // Whatever is read and is not finite reaches the result.
  group.requireFinite(q);
  group.store(2, q);
}

template <typename T>
void HouseholderLanes<T>::ormqr(LaneGroup<T> &group) {
  // c q is the transpose of q' c'.
  bool left = group.problem.has(LapackFlags::Left);
  bool isForward = group.problem.has(LapackFlags::Transpose) == left;
  Layout layout = left ? Layout::Same : Layout::Transposed;
  MatrixLanes<T> reflectors = group.load(0), tau = group.load(1);
  MatrixLanes<T> c = group.load(2, layout);
  for (int k = 0; k < tau.rows; ++k)
    reflect(reflectors, tau, isForward ? k : tau.rows - 1 - k, c, 0);
  group.requireFinite(c);
  group.store(3, c, layout);
}

template struct HouseholderLanes<float>;
template struct HouseholderLanes<double>;

} // namespace tensor_opt::runtime::TOPT_LANES
