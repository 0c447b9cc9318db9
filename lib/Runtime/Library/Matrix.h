//===- Matrix.h - Matrices whose element type is known at run time --------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_MATRIX_H
#define TENSOROPT_RUNTIME_LIBRARY_MATRIX_H

#include "Runtime/Library/Library.h"

#include <cmath>
#include <complex>
#include <cstddef>
#include <limits>
#include <vector>

namespace tensor_opt::runtime {

inline bool isComplex(Element element) {
  return element == Element::C64 || element == Element::C128;
}
/// The type of the real part.
Element getReal(Element element);
size_t getSize(Element element);

/// Throws if `size` is beyond LAPACK's 32-bit integers.
int narrowSize(int64_t size);

/// Whether multiplying by the reciprocal of `size` is as good as dividing.
template <typename T>
bool hasSafeReciprocal(T size) {
  constexpr T least = 4 * std::numeric_limits<T>::min();
  return size >= least && size <= 1 / least;
}

/// A row-major matrix in a buffer of the call. A vector has one column.
struct View {
  Element element;
  int rows, columns;
  std::byte *data;

  int64_t size() const { return int64_t{rows} * columns; }
  size_t bytes() const { return size() * getSize(element); }
  std::byte *at(int64_t row, int64_t column = 0) const {
    return data + (row * columns + column) * getSize(element);
  }
  int32_t &integer(int64_t row = 0) const {
    return *reinterpret_cast<int32_t *>(at(row));
  }
  std::complex<double> get(int64_t row, int64_t column = 0) const;
  /// A real matrix takes the real part.
  void set(int64_t row, int64_t column, std::complex<double> value) const;
  /// `count` neighbouring elements, as a vector.
  View run(int64_t row, int64_t column, int count) const {
    return {element, count, 1, at(row, column)};
  }

  /// Whether every part has a magnitude below `limit`, as a NaN has not.
  bool isBelow(double limit) const;
  bool isFinite() const { return isBelow(INFINITY); }
  /// Of all the diagonal's elements.
  bool hasSafeReciprocals() const;

  void scale(double factor) const;
  void divide(std::complex<double> divisor) const;
  void clear() const;
  /// Fills with NaN, or with 0 if the elements are integers.
  void invalidate() const;
  /// Zeroes what is strictly above the diagonal, or strictly below.
  void keepTriangle(bool lower) const;
};

/// A column-major matrix of its own, which LAPACK may overwrite.
class Matrix {
public:
  /// Of zeros.
  Matrix(Element element, int64_t rows, int64_t columns = 1);
  /// A copy.
  explicit Matrix(const View &view);

  /// One element, as BLAS takes its factors.
  static Matrix scalar(Element element, std::complex<double> value);

  /// `view` has the same type and shape.
  void copyTo(const View &view) const;
  /// The same memory, read as row-major.
  View transposed() { return {element, columns, rows, storage.data()}; }
  /// The first element, as the answer to a query for the size of a workspace.
  int64_t readSize();

  const std::byte *data() const { return storage.data(); }
  std::byte *at(int64_t row, int64_t column) {
    return transposed().at(column, row);
  }
  View column(int64_t j, int firstRow = 0) {
    return transposed().run(j, firstRow, rows - firstRow);
  }
  /// LAPACK's leading dimension, which must be positive.
  int stride() const { return rows > 0 ? rows : 1; }

  const Element element;
  const int rows, columns;

private:
  std::vector<std::byte> storage;
};

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_MATRIX_H
