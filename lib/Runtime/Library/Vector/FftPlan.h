//===- FftPlan.h - The passes of a Fourier transform in lanes -------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTPLAN_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTPLAN_H

#include "Runtime/Library/Tasks.h"
#include "Runtime/Library/Vector/FftLanes.h"
#include "Runtime/Library/Workspace.h"

#include <memory>
#include <vector>

namespace tensor_opt::runtime::TOPT_LANES {

/// A larger prime is always transformed as a convolution.
inline constexpr int64_t kLargestDirectRadix = 127;

/// In ascending order, with repeats.
std::vector<int64_t> findPrimeFactors(int64_t number);

inline int64_t doubleUntil(int64_t number, int64_t least) {
  while (number < least)
    number *= 2;
  return number;
}

template <typename T>
struct FftPlan;

/// Takes the factor `radix` out of `width` interleaved transforms, each of
/// length `radix * groups`.
template <typename T>
struct FftPass {
  int64_t radix, groups, width;
  /// How many results of a butterfly are kept. Of real values, the others are
  /// the conjugates of these.
  int64_t outputs;
  /// What result k of a butterfly is multiplied by, at `group * outputs + k`.
  std::vector<std::complex<T>> twiddles;
  /// An odd butterfly's matrix of roots, or the spectrum to convolve with.
  std::vector<std::complex<T>> weights;

  /// If set, a butterfly is a convolution, by Rader's algorithm.
  std::unique_ptr<FftPlan<T>> convolution;
  /// The powers of a generator, modulo the radix.
  std::vector<int32_t> powers;
};

/// The forward transform of a line in each lane.
template <typename T>
struct FftPlan {
  /// Real lines must have an odd length above 1.
  static std::shared_ptr<const FftPlan> get(int64_t length, bool isReal);
  FftPlan(int64_t length, bool isReal);

  /// Transforms the values at the start of `work`, and says where in it the
  /// spectrum is. Real values lie two in each element, and give the first half.
  ComplexLanes<T> *run(ComplexLanes<T> *work) const;

  /// Calls `body(first, work)` for each group of `count` lines that fills the
  /// lanes, on the call's threads.
  template <typename Body>
  void forEachGroup(ToptContext *context, int64_t count,
                    const Body &body) const {
    constexpr int lanes = Lanes<T>::count;
    double moves = 12.0 * lanes * static_cast<double>(bufferSize + 4);
    forEachRange(context, (count + lanes - 1) / lanes, cost + moves,
                 [&](int64_t begin, int64_t end) {
                   Workspace<ComplexLanes<T>> work(workSize);
                   for (int64_t group = begin; group < end; ++group)
                     body(group * lanes, work.data());
                 });
  }

  int64_t length;
  bool isReal;
  /// `work` holds two buffers, each with room for the last element of a real
  /// spectrum, and then the work of any convolution.
  int64_t bufferSize, workSize;
  /// Roughly, in operations on scalars.
  double cost = 0;
  std::vector<FftPass<T>> passes;
};

/// Of the spectrum of `radix * groups` real values, `from` has the elements
/// whose remainder by `radix` is in the lower half. This finds the spectrum's
/// first half among them and their conjugates.
template <typename Complex>
void sortHalfSpectrum(const Complex *from, Complex *to, int64_t radix,
                      int64_t groups) {
  withWideRegisters([=]() TOPT_INLINE {
    int64_t kept = radix / 2 + 1;
    for (int64_t j = 0; j <= groups / 2; ++j)
      for (int64_t k = 0; k < kept; ++k)
        to[j * radix + k] = from[j * kept + k];
    for (int64_t j = 1; j <= groups / 2; ++j)
      for (int64_t k = 1; k < kept; ++k)
        to[j * radix - k] = conj(from[(groups - j) * kept + k]);
  });
}

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTPLAN_H
