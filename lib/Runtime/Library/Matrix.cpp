//===- Matrix.cpp - Matrices whose element type is known at run time ------===//

#include "Runtime/Library/Matrix.h"

#include "Runtime/Library/Transpose.h"
#include "Runtime/Library/Vector/Lanes.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <stdexcept>

namespace tensor_opt::runtime {

Element getReal(Element element) {
  if (element == Element::C64)
    return Element::F32;
  return element == Element::C128 ? Element::F64 : element;
}

size_t getSize(Element element) {
  return size_t{getReal(element) == Element::F64 ? 8U : 4U}
         << (isComplex(element) ? 1 : 0);
}

/// Calls `body` on the real numbers in `bytes` bytes of floats or complexes.
template <typename Body>
static auto withParts(Element element, std::byte *data, size_t bytes,
                      const Body &body) {
  if (getReal(element) == Element::F32)
    return body(std::span(reinterpret_cast<float *>(data), bytes / 4));
  return body(std::span(reinterpret_cast<double *>(data), bytes / 8));
}

std::complex<double> View::get(int64_t row, int64_t column) const {
  return withParts(element, at(row, column), getSize(element), [](auto parts) {
    return std::complex<double>(parts[0], parts.size() == 2 ? parts[1] : 0);
  });
}

void View::set(int64_t row, int64_t column, std::complex<double> value) const {
  withParts(element, at(row, column), getSize(element), [&](auto parts) {
    parts[0] = value.real();
    if (parts.size() == 2)
      parts[1] = value.imag();
  });
}

bool View::isBelow(double limit) const {
  return withParts(element, data, bytes(), [&]<typename T>(std::span<T> parts) {
    // With no early exit, and a flag as wide as a part, this is vectorised.
    std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t> outside = 0;
    narrow::withWideRegisters([&]() TOPT_INLINE {
      for (T x : parts)
        outside |= std::abs(x) < static_cast<T>(limit) ? 0 : -1;
    });
    return outside == 0;
  });
}

bool View::hasSafeReciprocals() const {
  return withParts(element, data, bytes(), [&]<typename T>(std::span<T> parts) {
    int64_t width = isComplex(element) ? 2 : 1;
    for (int64_t i = 0; i < std::min(rows, columns); ++i) {
      const T *entry = &parts[i * (columns + 1) * width];
      T size = std::abs(entry[0]) + std::abs(entry[width - 1]);
      if (!hasSafeReciprocal(size))
        return false;
    }
    return true;
  });
}

void View::scale(double factor) const {
  withParts(element, data, bytes(), [&](auto parts) {
    for (auto &x : parts)
      x *= factor;
  });
}

void View::divide(std::complex<double> divisor) const {
  withParts(element, data, bytes(), [&]<typename T>(std::span<T> parts) {
    if (divisor.imag() == 0) {
      for (T &x : parts)
        x /= static_cast<T>(divisor.real());
      return;
    }
    // Its range holds the product of any two doubles.
    using Wide = std::complex<long double>;
    for (size_t i = 0; i < parts.size(); i += 2) {
      Wide quotient = Wide(parts[i], parts[i + 1]) / Wide(divisor);
      parts[i] = quotient.real();
      parts[i + 1] = quotient.imag();
    }
  });
}

void View::clear() const { std::fill_n(data, bytes(), std::byte{0}); }

void View::invalidate() const {
  if (element == Element::I32)
    clear();
  else
    withParts(element, data, bytes(),
              [](auto parts) { std::ranges::fill(parts, NAN); });
}

void View::keepTriangle(bool lower) const {
  for (int i = 0; i < rows; ++i)
    std::fill(at(i, lower ? i + 1 : 0), at(i, lower ? columns : i),
              std::byte{0});
}

/// `rows` and `columns` are those of `from`, which is row-major.
static void transpose(Element element, const std::byte *from, std::byte *to,
                      int64_t rows, int64_t columns) {
  auto moveAs = [&]<typename T>(T) {
    transpose(reinterpret_cast<const T *>(from), columns,
              reinterpret_cast<T *>(to), rows, rows, columns);
  };
  size_t size = getSize(element);
  if (size == 4)
    moveAs(float{});
  else if (size == 8)
    moveAs(double{});
  else
    moveAs(std::complex<double>{});
}

int narrowSize(int64_t size) {
  if (size > std::numeric_limits<int>::max())
    throw std::length_error("a matrix or its workspace is too large for "
                            "LAPACK's 32-bit sizes");
  return static_cast<int>(size);
}

Matrix::Matrix(Element element, int64_t rows, int64_t columns)
    : element(element), rows(narrowSize(rows)), columns(narrowSize(columns)),
      storage(std::max<int64_t>(rows * columns, 1) * getSize(element)) {}

Matrix::Matrix(const View &view)
    : Matrix(view.element, view.rows, view.columns) {
  transpose(element, view.data, storage.data(), rows, columns);
}

Matrix Matrix::scalar(Element element, std::complex<double> value) {
  Matrix matrix(element, 1);
  matrix.transposed().set(0, 0, value);
  return matrix;
}

void Matrix::copyTo(const View &view) const {
  transpose(element, storage.data(), view.data, /*rows=*/view.columns,
            /*columns=*/view.rows);
}

int64_t Matrix::readSize() {
  if (element == Element::I32)
    return std::max(transposed().integer(), 1);
  // A size that came back as an f32 may have been rounded down.
  return std::llround(transposed().get(0).real() * (1 + 0x1p-22)) + 1;
}

} // namespace tensor_opt::runtime
