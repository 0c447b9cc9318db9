//===- FftLines.cpp - Complex Fourier transforms of any length ------------===//
//
// Everything is brought down to many short lines, which fill the vector lanes
// and the threads. A long line is folded into a matrix, whose columns and then
// rows are transformed. A length with a large prime factor becomes a
// convolution, which can be padded to a length with small ones.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/FftLines.h"

#include "Runtime/Library/FftLanes.h"
#include "Runtime/Library/Tasks.h"

#include <bit>
#include <list>
#include <mutex>
#include <numbers>

using namespace tensor_opt::runtime;

namespace {

/// exp(-2 pi i k / period), as the product of entries of two short tables.
class UnitRoots {
public:
  explicit UnitRoots(int64_t period)
      : shift(static_cast<int>(std::bit_width<uint64_t>(period) + 1) / 2) {
    auto exact = [&](int64_t k) {
      return std::polar(1.0L,
                        -2 * std::numbers::pi_v<long double> * k / period);
    };
    for (int64_t k = 0; k < int64_t{1} << shift; ++k) {
      fine.emplace_back(exact(k));
      coarse.emplace_back(exact(k << shift));
    }
  }

  std::complex<double> operator()(int64_t k) const {
    return coarse[k >> shift] * fine[k & (std::ssize(fine) - 1)];
  }

private:
  int shift;
  std::vector<std::complex<double>> coarse, fine;
};

enum class TableKind : uint8_t { Roots, FoldWeights, Chirp, ChirpSpectrum };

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

  static Table getTable(TableKind kind, int64_t length,
                        const std::function<std::vector<Complex>()> &make);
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

/// A table costs as much as a transform, so the most recent ones are kept.
template <typename T>
auto Transformer<T>::getTable(TableKind kind, int64_t length,
                              const std::function<std::vector<Complex>()> &make)
    -> Table {
  constexpr size_t mostTables = 32, mostBytes = 32 << 20;
  struct Entry {
    std::pair<TableKind, int64_t> key;
    Table table;
  };
  static std::mutex mutex;
  static std::list<Entry> kept;
  std::pair key(kind, length);
  {
    std::scoped_lock lock(mutex);
    auto found = std::ranges::find(kept, key, &Entry::key);
    if (found != kept.end()) {
      kept.splice(kept.begin(), kept, found);
      return found->table;
    }
  }
  auto table = std::make_shared<const std::vector<Complex>>(make());
  std::scoped_lock lock(mutex);
  kept.push_front({key, table});
  size_t tables = 0, bytes = 0;
  kept.remove_if([&](const Entry &entry) {
    bytes += entry.table->size() * sizeof(Complex);
    return ++tables > mostTables || bytes > mostBytes;
  });
  return table;
}

static bool hasNoFactorAbove(int64_t length, int64_t limit) {
  for (int64_t factor = 2; factor <= std::min(length, limit); ++factor)
    while (length % factor == 0)
      length /= factor;
  return length <= 1;
}

static int64_t sumPrimeFactors(int64_t length) {
  int64_t sum = 0;
  for (int64_t factor = 2; length > 1; ++factor)
    for (; length % factor == 0; length /= factor)
      sum += factor;
  return sum;
}

template <typename T>
void Transformer<T>::inLanes(int64_t count, int64_t length, const Input &from,
                             const Output &to, const Ends<T> &ends) const {
  using Lanes = ComplexLanes<T>;
  Table roots = Fourier<T>::getRoots(length);
  T inputSign = ends.conjugateInput ? -1 : 1;
  T imaginaryScale = ends.conjugateOutput ? -ends.scale : ends.scale;

  auto transformGroup = [&](int64_t first, Lanes *data) {
    // Spare lanes repeat the last line.
    LinesInLanes<const Complex> inputs{{}, from.stride};
    LinesInLanes<const Complex> weights{{}, ends.weights.stride};
    LinesInLanes<Complex> outputs{{}, to.stride};
    for (int lane = 0; lane < Lanes::count; ++lane) {
      int64_t line = std::min(first + lane, count - 1);
      inputs.starts[lane] = from.start(line);
      outputs.starts[lane] = to.start(line);
      if (ends.weights.start)
        weights.starts[lane] = ends.weights.start(line);
    }
    LaneMoves<T>::load(inputs, std::span(data, length), inputSign);
    const Lanes *result = transformLanes<T>(*roots, data, data + length);
    LaneMoves<T>::store(outputs, std::span(result, length),
                        {ends.scale, imaginaryScale},
                        ends.weights.start ? &weights : nullptr);
  };
  auto cost = static_cast<double>(Lanes::count * (length + 4) *
                                  (8 + sumPrimeFactors(length)));
  forEachRange(context, (count + Lanes::count - 1) / Lanes::count, cost,
               [&](int64_t begin, int64_t end) {
                 std::unique_ptr<Lanes[]> data(new Lanes[2 * length]);
                 for (int64_t group = begin; group < end; ++group)
                   transformGroup(group * Lanes::count, data.get());
               });
}

/// Calls `body(first, count, buffer)` on as many lines of `length` at a time as
/// keep the buffer in the cache.
template <typename T, typename Body>
static void forEachSlab(int64_t count, int64_t length, const Body &body) {
  int64_t lines = std::clamp<int64_t>((1 << 18) / length, 1, count);
  ComplexBuffer<T> buffer(lines * length);
  for (int64_t first = 0; first < count; first += lines)
    body(first, std::min(lines, count - first), buffer.data());
}

template <typename T>
void Transformer<T>::byFolding(int64_t count, int64_t rows, int64_t columns,
                               const Input &from, const Output &to,
                               const Ends<T> &ends) const {
  int64_t length = rows * columns;
  Table weights = getTable(TableKind::FoldWeights, length, [&] {
    UnitRoots root(length);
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
  int64_t length = (least + 15) / 16;
  while (!hasNoFactorAbove(length, 5))
    ++length;
  return 16 * length;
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
  Table chirp = getTable(TableKind::Chirp, length, [&] {
    UnitRoots root(2 * length);
    std::vector<Complex> table(length);
    for (int64_t k = 0, square = 0; k < length; ++k) {
      table[k] = Complex(root(square));
      square = (square + 2 * k + 1) % (2 * length);
    }
    return table;
  });
  Table spectrum = getTable(TableKind::ChirpSpectrum, length, [&] {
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

/// The largest factor that is no more than the square root.
static int64_t findMiddleFactor(int64_t length) {
  auto factor = static_cast<int64_t>(std::sqrt(static_cast<double>(length)));
  while (length % factor != 0)
    --factor;
  return factor;
}

template <typename T>
void Transformer<T>::transform(int64_t count, int64_t length, const Input &from,
                               const Output &to, const Ends<T> &ends) const {
  // A large radix beats a convolution only with enough lines to fill the lanes.
  constexpr int64_t lanes = ComplexLanes<T>::count;
  int64_t radix =
      std::clamp(count * length / lanes, kCheapRadix, kLargestRadix);
  if (!hasNoFactorAbove(length, radix))
    return byConvolution(count, length, from, to, ends);
  // Full lanes are best for as long as they fit the cache.
  int64_t longest = 2 * count > lanes ? 4096 : kCheapRadix;
  if (length <= longest)
    return inLanes(count, length, from, to, ends);
  int64_t rows = findMiddleFactor(length);
  byFolding(count, rows, length / rows, from, to, ends);
}

template <typename T>
auto Fourier<T>::getRoots(int64_t length) -> Table {
  return Transformer<T>::getTable(TableKind::Roots, length, [&] {
    UnitRoots root(length);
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
