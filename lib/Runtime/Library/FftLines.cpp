//===- FftLines.cpp - Complex Fourier transforms of any length ------------===//
//
// Everything is brought down to many short lines, which fill the vector lanes
// and the threads. A long line is folded into a matrix, whose columns and then
// rows are transformed. A prime factor that is too large for the lanes makes
// the line a convolution, which can be padded to a length with small ones.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/FftLines.h"

#include "Runtime/Library/FftPlan.h"
#include "Runtime/Library/FftTables.h"

using namespace tensor_opt::runtime;

namespace {

/// What happens to a transform's values on their way in and out.
template <typename T>
struct Ends {
  /// The inverse is the forward transform between two conjugations.
  bool conjugateInput = false, conjugateOutput = false;
  T scale = 1;
  /// If given, these multiply the outputs, in place of the two above.
  Lines<const std::complex<T>> weights{};
};

template <typename T>
class Transformer {
public:
  using Complex = std::complex<T>;
  using Table = typename Fourier<T>::Table;
  using Input = Lines<const Complex>;
  using Output = Lines<Complex>;

  explicit Transformer(ToptContext *context) : context(context) {}

  void transform(int64_t count, int64_t length, const Input &from,
                 const Output &to, const Ends<T> &ends) const;

private:
  void inLanes(int64_t count, int64_t length, const Input &from,
               const Output &to, const Ends<T> &ends) const;
  void byFolding(int64_t count, int64_t rows, int64_t columns,
                 const Input &from, const Output &to,
                 const Ends<T> &ends) const;
  void byConvolution(int64_t count, int64_t length, const Input &from,
                     const Output &to, const Ends<T> &ends) const;

  ToptContext *context;
};

} // namespace

template <typename T>
void Transformer<T>::inLanes(int64_t count, int64_t length, const Input &from,
                             const Output &to, const Ends<T> &ends) const {
  auto plan = FftPlan<T>::get(length, /*isReal=*/false);
  T inputSign = ends.conjugateInput ? -1 : 1;
  T imaginaryScale = ends.conjugateOutput ? -ends.scale : ends.scale;

  plan->forEachGroup(context, count, [&](int64_t first, ComplexLanes<T> *work) {
    // Spare lanes repeat the last line.
    LinesInLanes<const Complex> inputs{{}, from.stride};
    LinesInLanes<const Complex> weights{{}, ends.weights.stride};
    LinesInLanes<Complex> outputs{{}, to.stride};
    for (int lane = 0; lane < Lanes<T>::count; ++lane) {
      int64_t line = std::min(first + lane, count - 1);
      inputs.starts[lane] = from.start(line);
      outputs.starts[lane] = to.start(line);
      if (ends.weights.start)
        weights.starts[lane] = ends.weights.start(line);
    }
    LaneMoves<T>::load(inputs, std::span(work, length), inputSign);
    LaneMoves<T>::store(outputs, std::span(plan->run(work), length),
                        {ends.scale, imaginaryScale},
                        ends.weights.start ? &weights : nullptr);
  });
}

template <typename T>
void Transformer<T>::byFolding(int64_t count, int64_t rows, int64_t columns,
                               const Input &from, const Output &to,
                               const Ends<T> &ends) const {
  int64_t length = rows * columns;
  Table weights =
      getTable<std::vector<Complex>>(TableKind::FoldWeights, length, [&] {
        UnitRoots<double> root(length);
        std::vector<Complex> table(length);
        for (int64_t j = 0; j < columns; ++j)
          for (int64_t i = 0; i < rows; ++i)
            table[j * rows + i] = Complex(root(i * j));
        return table;
      });
  auto weightsOf = [&](int64_t j) { return &(*weights)[j % columns * rows]; };
  forEachSlab<T>(
      count, length, [&](int64_t first, int64_t lines, Complex *middle) {
        inLanes(
            lines * columns, rows, from.fold(first, columns),
            Output::along(middle, rows),
            {.conjugateInput = ends.conjugateInput, .weights = {weightsOf, 1}});
        inLanes(lines * rows, columns, Input::along(middle, columns, rows),
                to.fold(first, rows),
                {false, ends.conjugateOutput, ends.scale,
                 ends.weights.fold(first, rows)});
      });
}

template <typename T>
static std::complex<T> conjugateIf(bool condition, std::complex<T> value) {
  return condition ? std::conj(value) : value;
}

/// The first from `least` on that is 16 times a product of 2s, 3s and 5s. The
/// next power of two can be twice as long.
static int64_t findSmoothLength(int64_t least) {
  auto best = static_cast<int64_t>(std::bit_ceil<uint64_t>(least));
  for (int64_t fives = 16; fives < best; fives *= 5)
    for (int64_t threes = fives; threes < best; threes *= 3)
      best = std::min<int64_t>(
          best,
          threes * std::bit_ceil<uint64_t>((least + threes - 1) / threes));
  return best;
}

/// Bluestein's algorithm: jk = (j^2 + k^2 - (k - j)^2) / 2 turns the transform
/// into a convolution with a chirp.
template <typename T>
void Transformer<T>::byConvolution(int64_t count, int64_t length,
                                   const Input &from, const Output &to,
                                   const Ends<T> &ends) const {
  int64_t size = findSmoothLength(2 * length - 1);
  auto transformInPlace = [&](Complex *data, int64_t lines,
                              const Ends<T> &how) {
    transform(lines, size, Input::along(data, size), Output::along(data, size),
              how);
  };
  Table chirp = getTable<std::vector<Complex>>(TableKind::Chirp, length, [&] {
    UnitRoots<double> root(2 * length);
    std::vector<Complex> table(length);
    for (int64_t k = 0, square = 0; k < length; ++k) {
      table[k] = Complex(root(square));
      square = (square + 2 * k + 1) % (2 * length);
    }
    return table;
  });
  Table spectrum =
      getTable<std::vector<Complex>>(TableKind::ChirpSpectrum, length, [&] {
        std::vector<Complex> table(size);
        for (int64_t k = 0; k < length; ++k)
          table[k] = table[(size - k) % size] = std::conj((*chirp)[k]);
        transformInPlace(table.data(), 1, {.scale = 1 / static_cast<T>(size)});
        return table;
      });

  forEachSlab<T>(
      count, size, [&](int64_t first, int64_t lines, Complex *padded) {
        auto forEachLine = [&](const auto &body) {
          forEachIndex(context, lines, 4.0 * size, [&](int64_t line) {
            body(first + line, padded + line * size);
          });
        };
        forEachLine([&](int64_t line, Complex *work) {
          const Complex *x = from.start(line);
          for (int64_t k = 0; k < length; ++k)
            work[k] = conjugateIf(ends.conjugateInput, x[k * from.stride]) *
                      (*chirp)[k];
          std::fill(work + length, work + size, 0);
        });
        auto spectrumOf = [&](int64_t) { return spectrum->data(); };
        transformInPlace(padded, lines, {.weights = {spectrumOf, 1}});
        transformInPlace(padded, lines,
                         {.conjugateInput = true, .conjugateOutput = true});
        forEachLine([&](int64_t line, Complex *work) {
          Complex *y = to.start(line);
          for (int64_t k = 0; k < length; ++k)
            y[k * to.stride] =
                conjugateIf(ends.conjugateOutput, work[k] * (*chirp)[k]) *
                ends.scale;
        });
      });
}

int64_t tensor_opt::runtime::findMiddleFactor(int64_t length) {
  auto factor = static_cast<int64_t>(std::sqrt(static_cast<double>(length)));
  while (length % factor != 0)
    --factor;
  return factor;
}

template <typename T>
void Transformer<T>::transform(int64_t count, int64_t length, const Input &from,
                               const Output &to, const Ends<T> &ends) const {
  if (Fourier<T>::fitsLanes(count, length))
    return inLanes(count, length, from, to, ends);
  // After folding, the largest prime is still the length of some lines.
  int64_t prime = findPrimeFactors(length).back();
  if (!Fourier<T>::fitsLanes(count * length / prime, prime))
    return byConvolution(count, length, from, to, ends);
  int64_t rows = findMiddleFactor(length);
  byFolding(count, rows, length / rows, from, to, ends);
}

template <typename T>
bool Fourier<T>::fitsLanes(int64_t count, int64_t length) {
  // Full lanes are best for as long as they fit the cache.
  return length <= (2 * count > Lanes<T>::count ? 4096 : 127);
}

template <typename T>
auto Fourier<T>::getRoots(int64_t length) -> Table {
  return getTable<std::vector<Complex>>(TableKind::Roots, length, [&] {
    UnitRoots<double> root(length);
    std::vector<Complex> table(length);
    for (int64_t k = 0; k < length; ++k)
      table[k] = Complex(root(k));
    return table;
  });
}

template <typename T>
void Fourier<T>::transform(ToptContext *context, int64_t count, int64_t length,
                           const Lines<const Complex> &from,
                           const Lines<Complex> &to, bool inverse) {
  T scale = inverse ? 1 / static_cast<T>(length) : 1;
  Transformer<T>(context).transform(count, length, from, to,
                                    {inverse, inverse, scale});
}

template struct tensor_opt::runtime::Fourier<float>;
template struct tensor_opt::runtime::Fourier<double>;
