//===- Problems.h - What a device's libraries are given -------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_PROBLEMS_H
#define TENSOROPT_RUNTIME_GPU_PROBLEMS_H

#include "Runtime/Library/Matrix.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <span>

namespace tensor_opt::runtime {

enum class DeviceLibrary : uint8_t { Products, Transforms, Factorizations };

/// A batch of products of row-major matrices. Its sizes fit 32 bits.
struct Product {
  enum Type : uint8_t { F16, BF16, F32, F64, I8, I32 };

  const void *lhs, *rhs;
  void *result;
  int64_t operandType, resultType, batch, rows, columns, terms;
  bool transposesLhs, transposesRhs;
};

/// As `topt_fft`, but an inverse is not divided by the number of points. A real
/// inverse takes only a spectrum that a real signal can have.
struct Transform {
  bool has(int64_t flag) const { return (flags & flag) != 0; }
  /// Of one signal.
  int64_t countPoints() const {
    return std::reduce(lengths.begin(), lengths.end(), int64_t{1},
                       std::multiplies());
  }

  const void *input;
  void *output;
  int64_t flags, batch;
  std::span<const int64_t> lengths;
};

/// A batch of problems as LAPACK has them: matrices are column-major, pivots
/// count from 1, and a triangle that is not a result holds anything. The inputs
/// are finite. The parameters are laid out as for `topt_lapack`.
class Factorization {
public:
  /// Each takes the buffers that its namesake in Problem.h does.
  enum Routine : uint8_t {
    Potrf,
    Getrf,
    Trsm,
    Geqrf,
    Orgqr,
    Ormqr,
    Syevd,
    /// It needs at least as many rows as columns.
    Gesvd,
    /// For small matrices. It gives all of U, and V in place of its adjoint.
    Gesvdj,
  };
  /// The most rows and columns of a small matrix.
  static constexpr int64_t kSmall = 32;

  struct Buffer {
    /// Of one problem.
    size_t getBytes() const { return getSize(element) * rows * columns; }
    char *at(int64_t problem) const { return data + problem * getBytes(); }

    Element element;
    int rows, columns;
    char *data;
  };

  Factorization(void *const *buffers, const int64_t *parameters)
      : routine(Routine(parameters[0])), flags(parameters[1]),
        batch(int(parameters[2])), buffers(buffers), types(parameters + 3) {}

  bool has(int64_t flag) const { return (flags & flag) != 0; }
  /// The operands, then the results.
  Buffer operator[](size_t i) const {
    const int64_t *type = types + 3 * i;
    Buffer buffer{Element(type[0]), int(type[1]), int(type[2]),
                  static_cast<char *>(buffers[i])};
    buffer.data = buffer.at(first);
    return buffer;
  }
  /// At most `count` problems, from the one at `start` on.
  Factorization slice(int64_t start, int64_t count) const {
    Factorization part = *this;
    part.first += start;
    part.batch = int(std::min(count, batch - start));
    return part;
  }

  Routine routine;
  int64_t flags;
  int batch;

private:
  void *const *buffers;
  const int64_t *types;
  int64_t first = 0;
};

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_GPU_PROBLEMS_H
