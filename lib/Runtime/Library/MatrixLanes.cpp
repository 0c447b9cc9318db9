//===- MatrixLanes.cpp - Small matrices into vector lanes and out ---------===//

#include "Runtime/Library/MatrixLanes.h"

#include "Runtime/Library/Transpose.h"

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

/// Calls `body(element, place)` for each element of `a`, and its place in
/// `rowMajor`, which has the order of a buffer.
template <typename T, typename Body>
static void forEachPlace(MatrixLanes<T> a, Lanes<T> *rowMajor, Layout layout,
                         const Body &body) {
  withWideRegisters([=]() TOPT_INLINE {
    int rows = a.rows, columns = a.columns;
    Lanes<T> *element = a.data, *places = rowMajor;
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < rows; ++i) {
        bool isMirrored =
            layout != Layout::Same && (layout == Layout::FromLower) == (i < j);
        body(*element++, places[isMirrored ? j * rows + i : i * columns + j]);
      }
    }
  });
}

template <typename T>
MatrixLanes<T> LaneGroup<T>::load(size_t buffer, Layout layout) {
  View view = problem[buffer];
  Lanes<T> *rowMajor = allocate(view.rows, view.columns).data;
  if (count < Lanes<T>::count)
    std::fill_n(rowMajor, view.size(), Lanes<T>(0));
  transpose(reinterpret_cast<const T *>(view.data), view.size(),
            reinterpret_cast<T *>(rowMajor), Lanes<T>::count, count,
            view.size());
  if (layout == Layout::Transposed)
    return {rowMajor, view.columns, view.rows};
  if (view.columns == 1)
    return {rowMajor, view.rows, 1};
  MatrixLanes<T> a = allocate(view.rows, view.columns);
  forEachPlace(
      a, rowMajor, layout,
      [](Lanes<T> &element, const Lanes<T> &place) { element = place; });
  return a;
}

template <typename T>
void LaneGroup<T>::store(size_t buffer, const MatrixLanes<T> &a,
                         Layout layout) {
  View view = problem[buffer];
  Lanes<T> *rowMajor = a.data;
  if (layout != Layout::Transposed && a.columns > 1) {
    rowMajor = allocate(a.rows, a.columns).data;
    forEachPlace(
        a, rowMajor, layout,
        [](const Lanes<T> &element, Lanes<T> &place) { place = element; });
  }
  transpose(reinterpret_cast<const T *>(rowMajor), Lanes<T>::count,
            reinterpret_cast<T *>(view.data), view.size(), view.size(), count);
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
