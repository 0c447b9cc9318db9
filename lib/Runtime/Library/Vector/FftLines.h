//===- FftLines.h - Complex Fourier transforms of any length --------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTLINES_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTLINES_H

#include "Runtime/Library/Vector/Lanes.h"
#include "Runtime/Library/Workspace.h"
#include "TensorOpt/Runtime/ABI.h"

#include <algorithm>
#include <complex>
#include <functional>
#include <memory>
#include <vector>

namespace tensor_opt::runtime::TOPT_LANES {

/// Element k of a line is `start(line)[k * stride]`.
template <typename Element>
struct Lines {
  std::function<Element *(int64_t line)> start;
  int64_t stride;

  /// The lines along the middle of an array shaped [any, length, stride].
  static Lines along(Element *data, int64_t length, int64_t stride = 1) {
    auto start = [=](int64_t line) {
      return data + line / stride * length * stride + line % stride;
    };
    return {start, stride};
  }

  /// The columns of each line from `first` on, read as rows of `width`. They
  /// refer to this.
  Lines fold(int64_t first, int64_t width) const {
    auto column = [=, this](int64_t j) {
      return start(first + j / width) + j % width * stride;
    };
    return {column, width * stride};
  }
};

/// Calls `body(first, count, buffer)` on as many lines of `length` at a time as
/// keep the buffer in the cache.
template <typename T, typename Body>
void forEachSlab(int64_t count, int64_t length, const Body &body) {
  int64_t lines = std::clamp<int64_t>((1 << 18) / length, 1, count);
  Workspace<std::complex<T>> buffer(lines * length);
  for (int64_t first = 0; first < count; first += lines)
    body(first, std::min(lines, count - first), buffer.data());
}

/// The largest factor that is no more than the square root.
int64_t findMiddleFactor(int64_t length);

template <typename T>
struct Fourier {
  using Complex = std::complex<T>;
  using Table = std::shared_ptr<const std::vector<Complex>>;

  /// exp(-2 pi i k / length), for each k below `length`.
  static Table getRoots(int64_t length);

  /// Whether `count` lines of `length` complex values are best transformed
  /// whole, each in a lane.
  static bool fitsLanes(int64_t count, int64_t length);

  /// Transforms each line on its own. `from` and `to` may be the same lines.
  /// The inverse divides by the length.
  static void transform(ToptContext *context, int64_t count, int64_t length,
                        const Lines<const Complex> &from,
                        const Lines<Complex> &to, bool inverse);
};

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTLINES_H
