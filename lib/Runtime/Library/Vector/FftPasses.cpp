//===- FftPasses.cpp - Short Fourier transforms, a line in each lane ------===//
//
// Stockham's algorithm: each pass takes one factor out of the length, and
// writes to the other buffer in an order that leaves the result sorted.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Vector/FftButterflies.h"

#include <utility>

namespace tensor_opt::runtime::TOPT_LANES {

/// Calls `butterfly(x, y)` for each butterfly of a pass.
template <typename T, typename Value, typename Butterfly>
TOPT_INLINE static inline void
forEachButterfly(const FftPass<T> &pass, const Value *__restrict from,
                 ComplexLanes<T> *__restrict to, const Butterfly &butterfly) {
  int64_t groups = pass.groups, width = pass.width, outputs = pass.outputs;
  const std::complex<T> *twiddles = pass.twiddles.data();
  auto runGroup = [&](int64_t group, bool isTwiddled) TOPT_INLINE {
    for (int64_t i = 0; i < width; ++i) {
      auto x = [&](int64_t j) TOPT_INLINE -> const Value & {
        return from[(j * groups + group) * width + i];
      };
      auto y = [&](int64_t k, const ComplexLanes<T> &value) TOPT_INLINE {
        int64_t row = group * outputs + k;
        to[row * width + i] =
            isTwiddled && k != 0 ? value * twiddles[row] : value;
      };
      butterfly(x, y);
    }
  };
  runGroup(0, /*isTwiddled=*/false);
  for (int64_t group = 1; group < groups; ++group)
    runGroup(group, /*isTwiddled=*/true);
}

/// `Radix` is 0 for an odd one that is not worth code of its own.
template <int Radix, typename T, typename Value>
static void runDirectPass(const FftPass<T> &pass, const Value *from,
                          ComplexLanes<T> *to) {
  withWideRegisters([&]() TOPT_INLINE {
    int64_t radix = Radix != 0 ? Radix : pass.radix;
    const std::complex<T> *roots = pass.weights.data();
    forEachButterfly(pass, from, to, [&](auto &x, auto &y) TOPT_INLINE {
      if constexpr (Radix != 0 && Radix % 2 == 0)
        evenButterfly<Radix, T>(x, y);
      else
        oddButterfly(radix, roots, x, y);
    });
  });
}

template <typename T, typename Value>
static void runPass(const FftPass<T> &pass, const Value *from,
                    ComplexLanes<T> *to, ComplexLanes<T> *work) {
  constexpr bool isReal = std::is_same_v<Value, Lanes<T>>;
  if (pass.convolution)
    return withWideRegisters([&]() TOPT_INLINE {
      forEachButterfly(pass, from, to, [&](auto &x, auto &y) TOPT_INLINE {
        if constexpr (isReal)
          realRaderButterfly(pass, work, x, y);
        else
          raderButterfly(pass, work, x, y);
      });
    });
  if constexpr (!isReal) {
    if (pass.radix == 2)
      return runDirectPass<2>(pass, from, to);
    if (pass.radix == 4)
      return runDirectPass<4>(pass, from, to);
    if (pass.radix == 8)
      return runDirectPass<8>(pass, from, to);
  }
  if (pass.radix == 3)
    return runDirectPass<3>(pass, from, to);
  if (pass.radix == 5)
    return runDirectPass<5>(pass, from, to);
  if (pass.radix == 7)
    return runDirectPass<7>(pass, from, to);
  runDirectPass<0>(pass, from, to);
}

template <typename T>
ComplexLanes<T> *FftPlan<T>::run(ComplexLanes<T> *work) const {
  ComplexLanes<T> *from = work, *to = work + bufferSize;
  for (const FftPass<T> &pass : passes) {
    if (pass.outputs < pass.radix)
      runPass(pass, &from->real, to, work + 2 * bufferSize);
    else
      runPass(pass, from, to, work + 2 * bufferSize);
    std::swap(from, to);
  }
  if (!isReal)
    return from;
  sortHalfSpectrum(from, to, passes.front().radix, passes.front().groups);
  to[0].imaginary = 0;
  return to;
}

template ComplexLanes<float> *FftPlan<float>::run(ComplexLanes<float> *) const;
template ComplexLanes<double> *
FftPlan<double>::run(ComplexLanes<double> *) const;

} // namespace tensor_opt::runtime::TOPT_LANES
