//===- Reflectors.h - Applies real reflections, several at a time ---------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_REFLECTORS_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_REFLECTORS_H

#include "Runtime/Library/Vector/PaddedMatrix.h"

#include <vector>

namespace tensor_opt::runtime::TOPT_LANES {

/// Reflector k is I - tau[k] v v', where v is row k of a matrix.
template <typename T>
class Reflectors {
public:
  using Range = typename PaddedMatrix<T>::Range;
  /// So many are applied in one pass over a vector, to so many vectors.
  static constexpr int group = 4, width = 3;

  Reflectors(const PaddedMatrix<T> &v, const View &tau)
      : v(v), tau(reinterpret_cast<const T *>(tau.data)),
        overlaps(tau.rows / group) {}

  /// Writes the zeros and the 1 with which reflector `k` starts. Each must be
  /// completed, in the order of its group, before it is applied.
  void complete(int k);

  /// Reflects some rows of `c` by each of `reflectors`, first to last or last
  /// to first.
  void apply(Range reflectors, const PaddedMatrix<T> &c, Range rows,
             bool isForward) const;

  /// The sum of the squares of row `k`, beyond element `k`.
  T sumTail(int k) const;

private:
  template <int Count, int Rows>
  void reflect(int k, const PaddedMatrix<T> &c, int row, bool isForward) const;
  template <int Rows>
  void reflectByAll(Range reflectors, const PaddedMatrix<T> &c, int row,
                    bool isForward) const;

  const PaddedMatrix<T> &v;
  const T *tau;
  /// For each group, element [r][s] is the product of its vectors r + 1 and s.
  std::vector<std::array<std::array<T, group - 1>, group - 1>> overlaps;
};

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_REFLECTORS_H
