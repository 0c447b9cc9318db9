//===- MatrixLanes.cpp - Small matrices into vector lanes and out ---------===//

#include "Runtime/Library/Vector/MatrixLanes.h"

#include <algorithm>
#include <span>

namespace tensor_opt::runtime::TOPT_LANES {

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

/// Calls `body(first, length, elements)` for runs of up to a vector that cover
/// a row-major buffer. `elements` has the element of `a` for each place of one.
template <typename T, typename Body>
static void forEachSquare(MatrixLanes<T> a, Layout layout, const Body &body) {
  withWideRegisters([=]() TOPT_INLINE {
    constexpr int side = Lanes<T>::count;
    int size = a.rows * a.columns;
    int jump = layout == Layout::Transposed ? 1 : a.rows;
    for (int first = 0, at = 0; first < size; first += side) {
      Lanes<T> *elements[side];
#pragma GCC unroll 16
      for (Lanes<T> *&element : elements) {
        element = a.data + at;
        at += at + jump < size ? jump : jump + 1 - size;
      }
      body(first, std::min(side, size - first), elements);
    }
  });
}

template <typename T>
MatrixLanes<T> LaneGroup<T>::load(size_t buffer, Layout layout) {
  constexpr int side = Lanes<T>::count;
  View view = problem[buffer];
  MatrixLanes<T> a = layout == Layout::Transposed
                         ? allocate(view.columns, view.rows)
                         : allocate(view.rows, view.columns);
  const auto *from = reinterpret_cast<const T *>(view.data);
  int64_t size = view.size(), end = count * size;
  auto move = [=](int first, int length, auto &elements) TOPT_INLINE {
    Lanes<T> square[side];
#pragma GCC unroll 16
    for (int lane = 0; lane < side; ++lane) {
      int64_t at = lane * size + first;
      square[lane] = at + side <= end ? Lanes<T>::load(from + at)
                     : at < end       ? Lanes<T>::loadFirst(from + at, length)
                                      : 0;
    }
    transposeSquares<side>(square);
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i)
      if (i < length)
        *elements[i] = square[i];
  };
  forEachSquare(a, layout, move);
  if (layout == Layout::FromLower || layout == Layout::FromUpper)
    withWideRegisters([=]() TOPT_INLINE {
      for (int i = 0; i < a.rows; ++i)
        for (int j = 0; j < i; ++j)
          layout == Layout::FromLower ? a(j, i) = a(i, j) : a(i, j) = a(j, i);
    });
  return a;
}

template <typename T>
void LaneGroup<T>::store(size_t buffer, const MatrixLanes<T> &a,
                         Layout layout) {
  constexpr int side = Lanes<T>::count;
  View view = problem[buffer];
  auto *to = reinterpret_cast<T *>(view.data);
  int64_t size = view.size(), lanes = count;
  auto move = [=](int first, int length, auto &elements) TOPT_INLINE {
    Lanes<T> square[side];
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i)
      square[i] = i < length ? *elements[i] : 0;
    transposeSquares<side>(square);
#pragma GCC unroll 16
    for (int lane = 0; lane < side; ++lane) {
      if (lane < lanes && length == side)
        square[lane].store(to + lane * size + first);
      else if (lane < lanes)
        square[lane].storeFirst(to + lane * size + first, length);
    }
  };
  forEachSquare(a, layout, move);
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
      Lanes<T> size = abs(element), positive = select(size > 0, size, INFINITY);
      fits = fits & (size < Limits::max() / kRange);
      largest = select(size > largest, size, largest);
      least = select(positive < least, positive, least);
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

} // namespace tensor_opt::runtime::TOPT_LANES
