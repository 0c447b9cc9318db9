//===- FftChirp.cpp - Long Fourier transforms with a large prime factor ---===//
//
// Bluestein's algorithm: jk = (j^2 + k^2 - (k - j)^2) / 2 turns the transform
// into a convolution with a chirp, which can be padded to a smooth size.
//
// The padded line is folded into a matrix. A convolution needs its spectrum in
// no order, so each row goes there and back in one visit, and nothing is ever
// transposed. The way back is the forward transform of the conjugate.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Vector/FftChirp.h"

#include "Runtime/Library/Vector/FftPlan.h"
#include "Runtime/Library/Vector/FftTables.h"

namespace tensor_opt::runtime::TOPT_LANES {

/// The first product of 2s, 3s and 5s from `least` on. The next power of two
/// can be twice as long.
static int64_t findSmoothNumber(int64_t least) {
  int64_t best = doubleUntil(1, least);
  for (int64_t fives = 1; fives < best; fives *= 5)
    for (int64_t odd = fives; odd < best; odd *= 3)
      best = std::min(best, doubleUntil(odd, least));
  return best;
}

/// The lines of a group, from `first` on and `gap` apart.
template <typename Element>
static LinesInLanes<Element> spread(Element *first, int64_t gap,
                                    int64_t stride) {
  LinesInLanes<Element> lines{{}, stride};
  for (int lane = 0; lane < lines.count; ++lane)
    lines.starts[lane] = first + lane * gap;
  return lines;
}

namespace {

template <typename T>
class Chirp {
public:
  using Complex = std::complex<T>;
  using Group = ComplexLanes<T>;

  Chirp(ToptContext *context, int64_t length);

  void transform(ToptContext *context, Strided<const Complex> from,
                 Strided<Complex> to, bool inverse) const;

  friend size_t countBytes(const Chirp &c) {
    return countBytes(c.chirp) + countBytes(c.twiddles) +
           countBytes(c.spectrum);
  }

private:
  static constexpr int64_t lanes = Group::count;

  void convolve(ToptContext *context, Complex *matrix) const;

  int64_t length, rows, columns;
  /// The rows that hold the line, and the distance between two, which spreads a
  /// column over the sets of the cache.
  int64_t usedRows, pitch;
  std::shared_ptr<const FftPlan<T>> columnPlan, rowPlan;
  std::vector<Complex> chirp;
  /// In the order of the groups of columns, and of rows.
  std::vector<Group> twiddles, spectrum;
};

} // namespace

template <typename T>
Chirp<T>::Chirp(ToptContext *context, int64_t length) : length(length) {
  int64_t tiles = findSmoothNumber((2 * length - 2) / (lanes * lanes) + 1);
  int64_t size = tiles * lanes * lanes;
  rows = findMiddleFactor(tiles) * lanes;
  columns = size / rows;
  usedRows = (length + columns - 1) / columns;
  pitch = columns | lanes;
  columnPlan = FftPlan<T>::get(rows, /*isReal=*/false);
  rowPlan = FftPlan<T>::get(columns, /*isReal=*/false);

  UnitRoots<double> halfRoot(2 * length);
  std::vector<Complex> table(size);
  for (int64_t k = 0, square = 0; k < length; ++k) {
    chirp.emplace_back(halfRoot(square));
    table[k] = table[(size - k) % size] = std::conj(chirp[k]);
    square = (square + 2 * k + 1) % (2 * length);
  }
  // The chirp is even, so its inverse transform is its spectrum over the size.
  Fourier<T>::transform(context, 1, size,
                        Lines<const Complex>::along(table.data(), size),
                        Lines<Complex>::along(table.data(), size),
                        /*inverse=*/true);
  spectrum.resize(size / lanes);
  for (int64_t i = 0; i < rows; i += lanes)
    LaneMoves<T>::load(spread<const Complex>(&table[i], 1, rows),
                       std::span(&spectrum[i / lanes * columns], columns), 1);

  UnitRoots<double> root(size);
  twiddles.resize(size / lanes);
  for (int64_t j = 0; j < columns; j += lanes) {
    for (int64_t k = 0; k < rows * lanes; ++k)
      table[k] = Complex(root(k / lanes * (j + k % lanes)));
    LaneMoves<T>::load(spread<const Complex>(table.data(), 1, lanes),
                       std::span(&twiddles[j / lanes * rows], rows), 1);
  }
}

/// Multiplies the imaginary parts of the products by `sign`.
template <typename T>
static void multiply(const ComplexLanes<T> *a, const ComplexLanes<T> *b,
                     ComplexLanes<T> *to, int64_t count, T sign = 1) {
  withWideRegisters([=]() TOPT_INLINE {
    for (int64_t k = 0, end = count; k < end; ++k) {
      ComplexLanes<T> product = a[k] * b[k];
      to[k] = {product.real, product.imaginary * sign};
    }
  });
}

/// Leaves the conjugate of the convolution in the rows that are used.
template <typename T>
void Chirp<T>::convolve(ToptContext *context, Complex *matrix) const {
  auto load = [](Complex *first, int64_t gap, int64_t stride,
                 std::span<Group> to) {
    LaneMoves<T>::load(spread<const Complex>(first, gap, stride), to, 1);
  };
  auto store = [](Complex *first, int64_t gap, int64_t stride,
                  std::span<Group> from) {
    LaneMoves<T>::store(spread(first, gap, stride), from, {1, 1}, nullptr);
  };
  columnPlan->forEachGroup(context, columns, [&](int64_t j, Group *work) {
    load(matrix + j, 1, pitch, std::span(work, usedRows));
    std::fill(work + usedRows, work + rows, Group{});
    multiply(columnPlan->run(work), &twiddles[j / lanes * rows], work, rows);
    store(matrix + j, 1, pitch, std::span(work, rows));
  });
  rowPlan->forEachGroup(context, rows, [&](int64_t i, Group *work) {
    load(matrix + i * pitch, pitch, 1, std::span(work, columns));
    multiply(rowPlan->run(work), &spectrum[i / lanes * columns], work, columns,
             T{-1});
    store(matrix + i * pitch, pitch, 1, std::span(rowPlan->run(work), columns));
  });
  columnPlan->forEachGroup(context, columns, [&](int64_t j, Group *work) {
    load(matrix + j, 1, pitch, std::span(work, rows));
    multiply(work, &twiddles[j / lanes * rows], work, rows);
    store(matrix + j, 1, pitch, std::span(columnPlan->run(work), usedRows));
  });
}

template <typename T>
void Chirp<T>::transform(ToptContext *context, Strided<const Complex> from,
                         Strided<Complex> to, bool inverse) const {
  Workspace<Complex> matrix(rows * pitch);
  auto forEachRow = [&](const auto &body) {
    forEachIndex(context, usedRows, 8.0 * columns, [&](int64_t i) {
      body(matrix.data() + i * pitch, i * columns,
           std::min(columns, length - i * columns));
    });
  };
  T sign = inverse ? -1 : 1, scale = inverse ? 1 / static_cast<T>(length) : 1;
  forEachRow([&](Complex *row, int64_t first, int64_t count) {
    LaneMoves<T>::multiply(from.drop(first), sign, &chirp[first], {row, 1},
                           {1, 1}, count);
    std::fill(row + count, row + columns, 0);
  });
  convolve(context, matrix.data());
  forEachRow([&](Complex *row, int64_t first, int64_t count) {
    LaneMoves<T>::multiply({row, 1}, -1, &chirp[first], to.drop(first),
                           {scale, scale * sign}, count);
  });
}

template <typename T>
void transformByChirp(ToptContext *context, int64_t count, int64_t length,
                      const Lines<const std::complex<T>> &from,
                      const Lines<std::complex<T>> &to, bool inverse) {
  auto chirp = getTable<Chirp<T>>(TableKind::Chirp, length,
                                  [&] { return Chirp<T>(context, length); });
  auto transformLine = [&](int64_t line) {
    chirp->transform(context, {from.start(line), from.stride},
                     {to.start(line), to.stride}, inverse);
  };
  // A thread takes whole lines if they fit its own cache.
  if (count > 1 && length <= 1 << 16)
    return forEachIndex(context, count, 128.0 * length, transformLine);
  for (int64_t line = 0; line < count; ++line)
    transformLine(line);
}

template void transformByChirp(ToptContext *, int64_t, int64_t,
                               const Lines<const std::complex<float>> &,
                               const Lines<std::complex<float>> &, bool);
template void transformByChirp(ToptContext *, int64_t, int64_t,
                               const Lines<const std::complex<double>> &,
                               const Lines<std::complex<double>> &, bool);

} // namespace tensor_opt::runtime::TOPT_LANES
