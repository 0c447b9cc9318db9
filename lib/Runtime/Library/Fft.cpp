//===- Fft.cpp - Fourier transforms through KISS FFT ----------------------===//
//
// Each line is transformed in f64, whatever it is stored as, and on its own, so
// that a NaN in one line of a batch stays there.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Library.h"
#include "Runtime/Library/Tasks.h"

#include <kissfft/kissfft.hh>

#include <bit>
#include <list>
#include <numbers>
#include <span>

using namespace tensor_opt::runtime;

using Complex = std::complex<double>;
using Line = std::vector<Complex>;

/// KISS FFT takes time proportional to the sum of a length's prime factors.
static bool hasLargePrimeFactor(int64_t length) {
  for (int64_t factor = 2; factor < 32; ++factor)
    while (length % factor == 0)
      length /= factor;
  return length > 1;
}

namespace {

/// The forward transform of one length. It is not to be shared among threads.
class Transform {
public:
  explicit Transform(int64_t length)
      : length(length), spectrum(hasLargePrimeFactor(length)
                                     ? std::bit_ceil<uint64_t>(2 * length - 1)
                                     : length),
        kiss(spectrum.size(), /*inverse=*/false) {
    if (std::ssize(spectrum) != length)
      prepareConvolution();
  }

  int64_t size() const { return length; }

  /// The result lasts until the next call.
  const Complex *operator()(const Complex *signal) {
    if (chirp.empty())
      kiss.transform(signal, spectrum.data());
    else
      convolve(signal);
    return spectrum.data();
  }

private:
  // Bluestein's algorithm: jk = (j^2 + k^2 - (k - j)^2) / 2 turns a transform
  // into a convolution with a chirp, which may be padded to a power of two.
  void prepareConvolution() {
    size_t size = spectrum.size();
    chirp.resize(length);
    padded.resize(size);
    filter.resize(size);
    // The square is kept modulo the period, so that the angle is accurate.
    for (int64_t k = 0, square = 0; k < length; ++k) {
      chirp[k] = std::polar(1.0, -std::numbers::pi * square / length);
      padded[k] = padded[(size - k) % size] =
          std::conj(chirp[k]) / static_cast<double>(size);
      square = (square + 2 * k + 1) % (2 * length);
    }
    kiss.transform(padded.data(), filter.data());
  }

  void convolve(const Complex *signal) {
    for (int64_t k = 0; k < std::ssize(padded); ++k)
      padded[k] = k < length ? signal[k] * chirp[k] : 0;
    kiss.transform(padded.data(), spectrum.data());
    for (size_t k = 0; k < padded.size(); ++k)
      padded[k] = std::conj(spectrum[k] * filter[k]);
    kiss.transform(padded.data(), spectrum.data());
    for (int64_t k = 0; k < length; ++k)
      spectrum[k] = std::conj(spectrum[k]) * chirp[k];
  }

  int64_t length;
  Line spectrum;
  kissfft<double> kiss;
  Line chirp, filter, padded;
};

/// The lines along one dimension of an array.
struct Lines {
  int64_t count, length, stride;

  int64_t start(int64_t line) const {
    return line / stride * length * stride + line % stride;
  }
};

} // namespace

static std::list<Transform> &getKeptTransforms() {
  thread_local std::list<Transform> kept;
  return kept;
}

/// Calls `body` with a transform that only this thread uses. Making one costs
/// as much as several lines, so the last few are kept, unless they are large.
template <typename Body>
static void withTransform(int64_t length, const Body &body) {
  constexpr int64_t longestKept = 1 << 16;
  constexpr size_t mostKept = 4;
  if (length > longestKept) {
    Transform transform(length);
    return body(transform);
  }
  std::list<Transform> &kept = getKeptTransforms();
  auto found = std::ranges::find(kept, length, &Transform::size);
  if (found == kept.end())
    kept.emplace_front(length);
  else
    kept.splice(kept.begin(), kept, found);
  if (kept.size() > mostKept)
    kept.pop_back();
  body(kept.front());
}

/// Transforms each line that `load(line, signal)` writes, and hands the result
/// to `store(line, values)`.
template <typename Load, typename Store>
static void transformLines(ToptContext *context, int64_t count, int64_t length,
                           const Load &load, const Store &store) {
  // Neighbouring lines may share cache lines, so they go to one task.
  constexpr int64_t group = 8;
  double cost = static_cast<double>(group * length) *
                static_cast<double>(std::bit_width<uint64_t>(length));
  auto transformGroups = [&](int64_t begin, int64_t end) {
    withTransform(length, [&](Transform &transform) {
      Line signal(length);
      for (int64_t line = begin * group; line < std::min(count, end * group);
           ++line) {
        load(line, signal.data());
        store(line, transform(signal.data()));
      }
    });
  };
  forEachRange(context, (count + group - 1) / group, cost, transformGroups);
}

/// `from` and `to` may be the same. The inverse is the forward transform
/// between two conjugations.
template <typename T>
static void transformComplex(ToptContext *context, const std::complex<T> *from,
                             std::complex<T> *to, Lines lines, bool inverse) {
  auto orient = [&](Complex x) { return inverse ? std::conj(x) : x; };
  double scale = inverse ? 1.0 / static_cast<double>(lines.length) : 1.0;
  auto load = [&](int64_t line, Complex *signal) {
    const std::complex<T> *start = from + lines.start(line);
    for (int64_t k = 0; k < lines.length; ++k)
      signal[k] = orient(start[k * lines.stride]);
  };
  auto store = [&](int64_t line, const Complex *values) {
    std::complex<T> *start = to + lines.start(line);
    for (int64_t k = 0; k < lines.length; ++k)
      start[k * lines.stride] = std::complex<T>(orient(values[k]) * scale);
  };
  transformLines(context, lines.count, lines.length, load, store);
}

template <typename T>
static void transformFromReal(ToptContext *context, const T *from,
                              std::complex<T> *to, int64_t count, int64_t n) {
  int64_t half = n / 2 + 1;
  auto load = [&](int64_t line, Complex *signal) {
    std::copy_n(from + line * n, n, signal);
  };
  auto store = [&](int64_t line, const Complex *values) {
    for (int64_t k = 0; k < half; ++k) {
      bool isReal = k == 0 || 2 * k == n;
      to[line * half + k] =
          std::complex<T>(values[k].real(), isReal ? 0 : values[k].imag());
    }
  };
  transformLines(context, count, n, load, store);
}

template <typename T>
static void transformToReal(ToptContext *context, const std::complex<T> *from,
                            T *to, int64_t count, int64_t n) {
  int64_t half = n / 2 + 1;
  auto load = [&](int64_t line, Complex *signal) {
    for (int64_t k = 0; k < half; ++k) {
      Complex x = from[line * half + k];
      if (k == 0 || 2 * k == n) {
        signal[k] = x.real();
      } else {
        signal[k] = std::conj(x);
        signal[n - k] = x;
      }
    }
  };
  auto store = [&](int64_t line, const Complex *values) {
    for (int64_t k = 0; k < n; ++k)
      to[line * n + k] = values[k].real() / static_cast<double>(n);
  };
  transformLines(context, count, n, load, store);
}

template <typename T>
static void transform(ToptContext *context, const void *input, void *output,
                      int64_t flags, int64_t batch,
                      std::span<const int64_t> lengths) {
  bool inverse = (flags & FftFlags::Inverse) != 0;
  bool real = (flags & FftFlags::Real) != 0;
  int64_t n = lengths.back(), width = real ? n / 2 + 1 : n, rows = batch;
  std::span<const int64_t> outer = lengths.first(lengths.size() - 1);
  for (int64_t length : outer)
    rows *= length;

  auto transformOuter = [&](const std::complex<T> *from, std::complex<T> *to) {
    int64_t stride = width;
    for (auto length = outer.rbegin(); length != outer.rend(); ++length) {
      transformComplex(context, from, to,
                       {rows * width / *length, *length, stride}, inverse);
      from = to;
      stride *= *length;
    }
    return from;
  };

  const auto *from = static_cast<const std::complex<T> *>(input);
  auto *to = static_cast<std::complex<T> *>(output);
  if (real && inverse) {
    std::vector<std::complex<T>> partial(outer.empty() ? 0 : rows * width);
    return transformToReal(context, transformOuter(from, partial.data()),
                           static_cast<T *>(output), rows, n);
  }
  if (real)
    transformFromReal(context, static_cast<const T *>(input), to, rows, n);
  else
    transformComplex(context, from, to, {rows, n, 1}, inverse);
  transformOuter(to, to);
}

void topt_fft(ToptContext *context, void *const *buffers,
              const int64_t *parameters) {
  int64_t flags = parameters[0];
  auto *run = flags & FftFlags::Double ? transform<double> : transform<float>;
  reportingErrors(context, [&] {
    run(context, buffers[0], buffers[1], flags, parameters[1],
        std::span(parameters + 3, parameters[2]));
  });
}
