//===- MatrixLanes.h - Small real matrices, one in each vector lane -------===//
//
// A lane's results depend only on its own problem. One that is not finite, or
// whose elements span too wide a range, is left to LAPACK.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_MATRIXLANES_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_MATRIXLANES_H

#include "Runtime/Library/Problem.h"
#include "Runtime/Library/Vector/Lanes.h"

#include <bitset>
#include <limits>
#include <memory_resource>

namespace tensor_opt::runtime::TOPT_LANES {

/// Column-major, in the memory of a `LaneGroup`. A vector has one column.
template <typename T>
struct MatrixLanes {
  Lanes<T> *column(int j) const { return data + int64_t{j} * rows; }
  Lanes<T> &operator()(int i, int j = 0) const { return column(j)[i]; }

  Lanes<T> *data;
  int rows, columns;
};

/// How a `MatrixLanes` relates to the matrix in a buffer. Only `load` takes the
/// last two, which mirror one triangle.
enum class Layout : uint8_t { Same, Transposed, FromLower, FromUpper };

/// Neighbouring problems of a batch, one for each lane.
template <typename T>
class LaneGroup {
public:
  using Mask = typename Lanes<T>::Mask;

  /// `normalize` leaves no element beyond twice this, and none but 0 below its
  /// reciprocal. So squares neither overflow nor underflow.
  static constexpr T kRange = sizeof(T) == 4 ? 0x1p24 : 0x1p192;
  /// A smaller square is below the rounding error of any such element.
  static constexpr T kNegligibleSquare =
      std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();

  /// Of `count` problems from `first` on. Spare lanes hold zeros.
  LaneGroup(const Problem &first, int count) : problem(first), count(count) {}

  /// Not cleared.
  MatrixLanes<T> allocate(int rows, int columns = 1);
  MatrixLanes<T> makeIdentity(int rows, int columns);
  MatrixLanes<T> load(size_t buffer, Layout layout = Layout::Same);
  void store(size_t buffer, const MatrixLanes<T> &a,
             Layout layout = Layout::Same);
  void storeSuccess(size_t info) const;

  /// Scales each matrix by a power of two, and gives the factor that undoes it.
  /// Declines and clears those that do not fit `kRange`.
  MatrixLanes<T> normalize(const MatrixLanes<T> &a);
  /// Declines the lanes in which `a` is not finite.
  void requireFinite(const MatrixLanes<T> &a);
  /// Leaves these lanes to LAPACK, which overwrites what is stored for them.
  void decline(const Mask &mask);
  bool isDeclined(int lane) const { return declined[lane]; }

  const Problem &problem;

private:
  int count;
  std::bitset<Lanes<T>::count> declined;
  /// The smallest problems need no more, and so no call of the allocator.
  std::array<Lanes<T>, (32 << 10) / kVectorBytes> local;
  std::pmr::monotonic_buffer_resource memory{local.data(), sizeof(local)};
};

template <typename T>
TOPT_INLINE inline Lanes<T> dot(const Lanes<T> *x, const Lanes<T> *y,
                                int count) {
  // Two sums hide the latency of an addition, and round less.
  Lanes<T> even = count % 2 != 0 ? x[0] * y[0] : 0, odd = 0;
  for (int i = count % 2; i < count; i += 2) {
    even = even + x[i] * y[i];
    odd = odd + x[i + 1] * y[i + 1];
  }
  return even + odd;
}

/// The routines of `lapack`, for a group.
template <typename T>
struct HouseholderLanes {
  static void geqrf(LaneGroup<T> &group);
  static void orgqr(LaneGroup<T> &group);
  static void ormqr(LaneGroup<T> &group);

  /// Factors a normalised matrix in place, and gives `tau`.
  static MatrixLanes<T> factor(LaneGroup<T> &group, const MatrixLanes<T> &a);
  /// The first `columns` columns of the product of the reflectors.
  static MatrixLanes<T> expand(LaneGroup<T> &group,
                               const MatrixLanes<T> &reflectors,
                               const MatrixLanes<T> &tau, int columns);
};

template <typename T>
struct JacobiLanes {
  static void syevd(LaneGroup<T> &group);
  static void gesvd(LaneGroup<T> &group);
};

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_MATRIXLANES_H
