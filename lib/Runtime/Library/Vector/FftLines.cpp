//===- FftLines.cpp - Complex Fourier transforms of any length ------------===//
//
// Everything is brought down to many short lines, which fill the vector lanes
// and the threads. A long line is folded into a matrix, whose columns and then
// rows are transformed. A prime factor that is too large for the lanes makes
// the line a convolution with a chirp.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Vector/FftLines.h"

#include "Runtime/Library/Vector/FftChirp.h"
#include "Runtime/Library/Vector/FftPlan.h"
#include "Runtime/Library/Vector/FftTables.h"

namespace tensor_opt::runtime::TOPT_LANES {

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
  using Input = Lines<const Complex>;
  using Output = Lines<Complex>;

  explicit Transformer(ToptContext *context) : context(context) {}

  void inLanes(int64_t count, int64_t length, const Input &from,
               const Output &to, const Ends<T> &ends) const;
  void byFolding(int64_t count, int64_t rows, int64_t columns,
                 const Input &from, const Output &to,
                 const Ends<T> &ends) const;

private:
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
  auto weights =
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
                {false, ends.conjugateOutput, ends.scale});
      });
}

int64_t findMiddleFactor(int64_t length) {
  auto factor = static_cast<int64_t>(std::sqrt(static_cast<double>(length)));
  while (length % factor != 0)
    --factor;
  return factor;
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
  Ends<T> ends{inverse, inverse, scale};
  if (fitsLanes(count, length))
    return Transformer<T>(context).inLanes(count, length, from, to, ends);
  // After folding, the largest prime is still the length of some lines.
  int64_t prime = findPrimeFactors(length).back();
  if (!fitsLanes(count * length / prime, prime))
    return transformByChirp(context, count, length, from, to, inverse);
  int64_t rows = findMiddleFactor(length);
  Transformer<T>(context).byFolding(count, rows, length / rows, from, to, ends);
}

template struct Fourier<float>;
template struct Fourier<double>;

} // namespace tensor_opt::runtime::TOPT_LANES
