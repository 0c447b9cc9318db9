//===- FftPlan.cpp - Chooses the passes of a transform, and their tables --===//

#include "Runtime/Library/Vector/FftPlan.h"

#include "Runtime/Library/Vector/FftTables.h"

namespace tensor_opt::runtime::TOPT_LANES {

std::vector<int64_t> findPrimeFactors(int64_t number) {
  std::vector<int64_t> factors;
  for (int64_t factor = 2; factor * factor <= number; ++factor)
    for (; number % factor == 0; number /= factor)
      factors.push_back(factor);
  if (number > 1)
    factors.push_back(number);
  return factors;
}

/// The odd primes from the largest down, and then the twos in few passes.
static std::vector<int64_t> chooseRadices(int64_t length) {
  int twos = std::countr_zero<uint64_t>(length);
  std::vector<int64_t> radices = findPrimeFactors(length >> twos);
  std::ranges::reverse(radices);
  // Eight streams would evict each other if they were whole pages apart.
  int most = twos < 9 ? 3 : 2;
  while (twos > 0) {
    int taken = twos == 4 ? 2 : std::min(twos, most);
    radices.push_back(1 << taken);
    twos -= taken;
  }
  return radices;
}

/// The cycles for each element of a pass that is no convolution.
static double estimateDirectPass(int64_t radix) {
  auto size = static_cast<double>(radix);
  if (radix % 2 == 0)
    return 3 + size / 2;
  return radix <= 7 ? 2 + size : 5 + 0.75 * size;
}

/// The cycles of a convolution: two transforms, and the moves around them.
static double estimateConvolution(int64_t size) {
  double each = 6;
  for (int64_t radix : chooseRadices(size))
    each += 2 * estimateDirectPass(radix);
  return each * static_cast<double>(size);
}

/// The size of the convolution that is the fastest butterfly of a prime, or 0
/// if none is. Padding with zeros lets it be any size from some least one on.
static int64_t chooseConvolution(int64_t radix, bool isReal) {
  if (radix <= 8)
    return 0;
  // A convolution has more error, so it must be clearly faster.
  int64_t best = 0, outputs = isReal ? radix / 2 + 1 : radix;
  double least = radix > kLargestDirectRadix ? INFINITY
                                             : 0.7 * estimateDirectPass(radix) *
                                                   static_cast<double>(outputs);
  auto consider = [&](int64_t size) {
    if (findPrimeFactors(size).back() > kLargestDirectRadix)
      return;
    if (double cost = estimateConvolution(size); cost < least) {
      least = cost;
      best = size;
    }
  };
  if (!isReal)
    consider(radix - 1);
  int64_t padded = isReal ? radix - 2 : 2 * radix - 3;
  for (int64_t odd : {1, 3, 5, 7, 9, 15, 21, 25, 27, 35, 45, 63, 75})
    consider(doubleUntil(odd, padded));
  return best;
}

/// The powers of the least number whose powers are all those below `prime`.
static std::vector<int32_t> findGeneratorPowers(int64_t prime) {
  std::vector<int32_t> powers;
  for (int64_t base = 2; std::ssize(powers) != prime - 1; ++base) {
    powers = {1};
    for (int64_t power = base; power != 1; power = power * base % prime)
      powers.push_back(static_cast<int32_t>(power));
  }
  return powers;
}

/// A slow transform, for tables that should add no error of their own.
template <typename Wide>
static void transformTable(std::vector<std::complex<Wide>> &values) {
  int64_t size = std::ssize(values), width = 1;
  UnitRoots<Wide> root(size);
  for (int64_t radix : findPrimeFactors(size)) {
    std::vector<std::complex<Wide>> next(size);
    int64_t gap = size / radix;
    for (int64_t group = 0; group < gap; group += width)
      for (int64_t k = 0; k < radix; ++k)
        for (int64_t j = 0; j < radix; ++j) {
          std::complex<Wide> weight = root((j * gap + group) * k % size);
          for (int64_t i = 0; i < width; ++i)
            next[group * radix + k * width + i] +=
                values[group + j * gap + i] * weight;
        }
    values = std::move(next);
    width *= radix;
  }
}

/// A type with more digits than `T`.
template <typename T>
using Wider = std::conditional_t<sizeof(T) == 4, double, long double>;

template <typename T>
static void planConvolution(FftPass<T> &pass, int64_t size, bool isReal) {
  using Wide = std::complex<Wider<T>>;
  pass.convolution = std::make_unique<FftPlan<T>>(size, /*isReal=*/false);
  pass.powers = findGeneratorPowers(pass.radix);
  int64_t period = pass.radix - 1, terms = isReal ? period / 2 : period;
  UnitRoots<Wider<T>> root(pass.radix);
  auto addSpectrum = [&](const auto &ofRoot) {
    std::vector<Wide> values(size);
    for (int64_t t = 0; t < std::min(size, 2 * terms - 1); ++t)
      values[(size - t) % size] = ofRoot(root(pass.powers[t % period]));
    transformTable(values);
    for (Wide value : values)
      pass.weights.emplace_back(value / static_cast<Wider<T>>(size));
  };
  if (!isReal)
    return addSpectrum([](Wide w) { return w; });
  addSpectrum([](Wide w) { return (w.real() + w.imag()) / 2; });
  addSpectrum([](Wide w) { return (w.real() - w.imag()) / 2; });
}

template <typename T>
static FftPass<T> planPass(int64_t radix, int64_t groups, int64_t width,
                           bool isReal) {
  FftPass<T> pass{radix, groups, width, isReal ? radix / 2 + 1 : radix};
  UnitRoots<Wider<T>> root(radix * groups);
  for (int64_t group = 0; group < groups; ++group)
    for (int64_t k = 0; k < pass.outputs; ++k)
      pass.twiddles.emplace_back(root(group * k));
  if (int64_t size = chooseConvolution(radix, isReal))
    planConvolution(pass, size, isReal);
  else if (radix % 2 != 0)
    for (int64_t k = 1; k <= radix / 2; ++k)
      for (int64_t j = 1; j <= radix / 2; ++j)
        pass.weights.emplace_back(root(j * k % radix * groups));
  return pass;
}

template <typename T>
FftPlan<T>::FftPlan(int64_t length, bool isReal)
    : length(length), isReal(isReal) {
  int64_t groups = length, width = 1, innerSize = 0;
  for (int64_t radix : chooseRadices(length)) {
    groups /= radix;
    const FftPass<T> &pass = passes.emplace_back(
        planPass<T>(radix, groups, width, isReal && passes.empty()));
    double cycles = estimateDirectPass(radix) * pass.outputs;
    if (pass.convolution) {
      cycles = estimateConvolution(pass.convolution->length);
      innerSize = std::max(innerSize, pass.convolution->workSize);
    }
    cost += Lanes<T>::count * cycles * static_cast<double>(groups * width);
    width *= pass.outputs;
  }
  // The spare element also keeps the two buffers in different sets of the
  // cache.
  bufferSize = width + 1;
  workSize = 2 * bufferSize + innerSize;
}

template <typename T>
size_t countBytes(const FftPlan<T> &plan) {
  size_t bytes = 0;
  for (const FftPass<T> &pass : plan.passes)
    bytes += countBytes(pass.twiddles) + countBytes(pass.weights) +
             countBytes(pass.powers) +
             (pass.convolution ? countBytes(*pass.convolution) : 0);
  return bytes;
}

template <typename T>
std::shared_ptr<const FftPlan<T>> FftPlan<T>::get(int64_t length, bool isReal) {
  return getTable<FftPlan>(isReal ? TableKind::RealPlan
                                  : TableKind::ComplexPlan,
                           length, [&] { return FftPlan(length, isReal); });
}

template struct FftPlan<float>;
template struct FftPlan<double>;

} // namespace tensor_opt::runtime::TOPT_LANES
