//===- MatrixLanes.cpp - Small matrices into vector lanes and out ---------===//

#include "Runtime/Library/MatrixLanes.h"

#include <algorithm>
#include <span>

namespace tensor_opt::runtime {

template <typename T>
MatrixLanes<T> LaneGroup<T>::allocate(int rows, int columns) {
  std::pmr::polymorphic_allocator<Lanes<T>> allocator(&memory);
  return {allocator.allocate(int64_t{rows} * columns), rows, columns};
}

template <typename T>
MatrixLanes<T> LaneGroup<T>::makeIdentity(int rows, int columns) {
  MatrixLanes<T> a = allocate(rows, columns);
  std::fill_n(a.data, rows * columns, Lanes<T>(0));
  for (int i = 0; i < std::min(rows, columns); ++i)
    a(i, i) = 1;
  return a;
}

/// Calls `body(lanes, offset)` for each element of `a`, and its place in the
/// row-major matrix of a buffer.
template <typename T, typename Body>
TOPT_INLINE static inline void forEachPlace(MatrixLanes<T> a, Layout layout,
                                            const Body &body) {
  for (int j = 0; j < a.columns; ++j) {
    for (int i = 0; i < a.rows; ++i) {
      bool isSwapped = layout == Layout::Transposed ||
                       (layout == Layout::FromLower && i < j) ||
                       (layout == Layout::FromUpper && i > j);
      body(a(i, j), isSwapped ? j * a.rows + i : i * a.columns + j);
    }
  }
}

template <typename T>
MatrixLanes<T> LaneGroup<T>::load(size_t buffer, Layout layout) {
  View view = problem[buffer];
  MatrixLanes<T> a = layout == Layout::Transposed
                         ? allocate(view.columns, view.rows)
                         : allocate(view.rows, view.columns);
  withWideRegisters([&]() TOPT_INLINE {
    std::array<const T *, Lanes<T>::count> starts;
    for (int lane = 0; lane < Lanes<T>::count; ++lane)
      starts[lane] = reinterpret_cast<const T *>(view.data) +
                     std::min(lane, count - 1) * view.size();
    forEachPlace(a, layout, [&](Lanes<T> &element, int offset) TOPT_INLINE {
      Lanes<T> gathered = 0;
#pragma GCC unroll 8
      for (int lane = 0; lane < Lanes<T>::count; ++lane)
        gathered.values[lane] = starts[lane][offset];
      element = gathered;
    });
  });
  return a;
}

template <typename T>
void LaneGroup<T>::store(size_t buffer, const MatrixLanes<T> &a,
                         Layout layout) const {
  View view = problem[buffer];
  // A result that is not wanted is empty.
  if (view.size() == 0)
    return;
  std::array<T *, Lanes<T>::count> starts;
  for (int lane = 0; lane < Lanes<T>::count; ++lane)
    starts[lane] = lane < count && !declined[lane]
                       ? reinterpret_cast<T *>(view.data) + lane * view.size()
                       : nullptr;
  forEachPlace(a, layout, [&](const Lanes<T> &element, int offset) {
#pragma GCC unroll 8
    for (int lane = 0; lane < Lanes<T>::count; ++lane)
      if (starts[lane])
        starts[lane][offset] = element.values[lane];
  });
}

template <typename T>
void LaneGroup<T>::storeSuccess(size_t info) const {
  std::fill_n(&problem[info].integer(), count, 0);
}

template <typename T>
MatrixLanes<T> LaneGroup<T>::normalize(const MatrixLanes<T> &a) {
  using Limits = std::numeric_limits<T>;
  MatrixLanes<T> undo = allocate(1);
  withWideRegisters([&]() TOPT_INLINE {
    std::span elements(a.data, a.rows * a.columns);
    Lanes<T> largest = 0, least = Limits::max();
    Mask fits = ~Mask{};
    for (const Lanes<T> &element : elements) {
      Lanes<T> size = abs(element);
      fits = fits & (size < Limits::max() / kRange);
      largest = select(size > largest, size, largest);
      least = select((size > 0) & (size < least), size, least);
    }
    largest = select(largest > 0, largest, 1);
    fits = fits & (largest > Limits::min() * kRange);
    Lanes<T> scale = kRange / floorToPowerOfTwo(select(fits, largest, 1));
    fits = fits & (least * scale > 1 / kRange);
    for (Lanes<T> &element : elements)
      element = select(fits, element * scale, 0);
    undo(0) = 1 / scale;
    decline(~fits);
  });
  return undo;
}

template <typename T>
void LaneGroup<T>::requireFinite(const MatrixLanes<T> &a) {
  withWideRegisters([&]() TOPT_INLINE {
    Mask isFinite = ~Mask{};
    for (const Lanes<T> &element : std::span(a.data, a.rows * a.columns))
      isFinite = isFinite & (abs(element) < std::numeric_limits<T>::infinity());
    decline(~isFinite);
  });
}

template <typename T>
void LaneGroup<T>::decline(const Mask &mask) {
  for (int lane = 0; lane < count; ++lane)
    if (mask.bits[lane])
      declined[lane] = true;
}

template class LaneGroup<float>;
template class LaneGroup<double>;

} // namespace tensor_opt::runtime
