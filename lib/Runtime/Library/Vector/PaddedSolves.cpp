//===- PaddedSolves.cpp - Triangular solves with real matrices ------------===//
//
// Each unknown meets only the terms that plain substitution gives it, so a NaN
// reaches the same elements.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/Vector/PaddedMatrix.h"

namespace tensor_opt::runtime::TOPT_LANES {

namespace {

/// Any of the solves as `a x = b`, where `a` is lower triangular.
template <typename T>
struct System {
  /// Element (i, j) is `start[i * down + j * across]`.
  struct Strided {
    T &operator()(int64_t i, int64_t j) const {
      return start[i * down + j * across];
    }

    T *start;
    int64_t down, across;
  };

  explicit System(const Problem &p);

  T getReciprocal(int i) const { return hasUnitDiagonal ? 1 : 1 / a(i, i); }

  int n, count;
  bool hasUnitDiagonal;
  Strided a, b, x;
};

/// For many right-hand sides, which take the lanes.
template <typename T>
class PackedTriangle {
public:
  PackedTriangle(const Problem &p, const System<T> &system);

  /// For `count` right-hand sides from `first` on, which fit `Vectors`.
  template <int Vectors>
  void solve(int first, int count) const;

private:
  static constexpr int height = kTileRows;
  /// The rows from `i` on, term by term up to their diagonal, which holds
  /// reciprocals.
  T *getStrip(int64_t i) const { return strips.data() + i * (i + height) / 2; }
  void packStrip(int i) const;

  const System<T> &system;
  int rows = (system.n + height - 1) / height * height;
  Workspace<T> strips{int64_t{rows} * (rows + height) / 2};
};

} // namespace

template <typename T>
System<T>::System(const Problem &p)
    : n(p[0].rows), hasUnitDiagonal(p.has(LapackFlags::UnitDiagonal)) {
  // x op(a) = b is op(a)' x' = b'.
  bool left = p.has(LapackFlags::Left);
  bool isTransposed = p.has(LapackFlags::Transpose) == left;
  count = left ? p[1].columns : p[1].rows;
  auto describe = [](const View &view, bool transposed) {
    auto *data = reinterpret_cast<T *>(view.data);
    return transposed ? Strided{data, 1, view.columns}
                      : Strided{data, view.columns, 1};
  };
  a = describe(p[0], isTransposed);
  b = describe(p[1], !left);
  x = describe(p[2], !left);
  if (p.has(LapackFlags::Lower) != isTransposed)
    return;
  a = {&a(n - 1, n - 1), -a.down, -a.across};
  b = {&b(n - 1, 0), -b.down, b.across};
  x = {&x(n - 1, 0), -x.down, x.across};
}

//===----------------------------------------------------------------------===//
// Many right-hand sides
//===----------------------------------------------------------------------===//

template <typename T>
void PackedTriangle<T>::packStrip(int i) const {
  T *to = getStrip(i);
  // A row past the end repeats the last, and nothing reads its result.
  const T *from[height];
  for (int row = 0; row < height; ++row)
    from[row] = &system.a(std::min(i + row, system.n - 1), 0);
  int64_t across = system.a.across;
  for (int k = 0; k < i; ++k, to += height)
#pragma GCC unroll 8
    for (int row = 0; row < height; ++row)
      to[row] = from[row][k * across];
  std::fill_n(to, height * height, 0);
  for (int row = 0; row < std::min(height, system.n - i); ++row) {
    for (int k = 0; k < row; ++k)
      to[k * height + row] = from[row][(i + k) * across];
    to[row * height + row] = system.getReciprocal(i + row);
  }
}

template <typename T>
PackedTriangle<T>::PackedTriangle(const Problem &p, const System<T> &system)
    : system(system) {
  auto pack = [&](int first, int count) {
    for (int i = first; i < first + count; i += height)
      packStrip(i);
  };
  p.forEachBlock(0, rows, pack, Problem::blockSize);
}

/// Turns the `kTileRows` right-hand sides at `open` into unknowns. Those from
/// `known` up to there are found already.
template <int Vectors, typename T>
TOPT_INLINE static inline void solveStrip(const T *strip, const Lanes<T> *known,
                                          Lanes<T> *open) {
  Lanes<T> sums[kTileRows][Vectors] = {};
  for (; known != open; known += Vectors, strip += kTileRows)
#pragma GCC unroll 8
    for (int row = 0; row < kTileRows; ++row)
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v)
        sums[row][v] = subtractProduct(sums[row][v], strip[row], known[v]);
#pragma GCC unroll 8
  for (int k = 0; k < kTileRows; ++k, strip += kTileRows)
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      Lanes<T> &unknown = open[k * Vectors + v];
      Lanes<T> found = unknown = (unknown + sums[k][v]) * strip[k];
#pragma GCC unroll 8
      for (int row = k + 1; row < kTileRows; ++row)
        sums[row][v] = subtractProduct(sums[row][v], strip[row], found);
    }
}

template <typename T>
template <int Vectors>
void PackedTriangle<T>::solve(int first, int count) const {
  constexpr int width = Vectors * Lanes<T>::count;
  Workspace<Lanes<T>> panel(int64_t{rows} * Vectors);
  typename System<T>::Strided own{reinterpret_cast<T *>(panel.data()), width,
                                  1};
  auto b = system.b, x = system.x;
  int n = system.n;
  withFusedProducts([&]() TOPT_INLINE {
    bool isWhole = count == width && b.across == 1;
    std::fill(&own(count == width ? n : 0, 0), &own(rows, 0), 0);
    for (int i = 0; i < n; ++i)
      if (isWhole)
        std::memcpy(&own(i, 0), &b(i, first), width * sizeof(T));
      else
        for (int j = 0; j < count; ++j)
          own(i, j) = b(i, first + j);
    for (int i = 0; i < rows; i += height)
      solveStrip<Vectors>(getStrip(i), panel.data(),
                          panel.data() + int64_t{i} * Vectors);
    for (int i = 0; i < n; ++i)
      if (isWhole)
        std::memcpy(&x(i, first), &own(i, 0), width * sizeof(T));
      else
        for (int j = 0; j < count; ++j)
          x(i, first + j) = own(i, j);
  });
}

template <typename T>
static void solveMany(const Problem &p, const System<T> &system) {
  constexpr int lanes = Lanes<T>::count;
  PackedTriangle<T> triangle(p, system);
  auto solve = [&](int first, int count) {
    static_assert(kTileVectors == 3);
    if (count > 2 * lanes)
      triangle.template solve<3>(first, count);
    else if (count > lanes)
      triangle.template solve<2>(first, count);
    else
      triangle.template solve<1>(first, count);
  };
  p.forEachBlock(0, system.count, solve, kTileVectors * lanes);
}

//===----------------------------------------------------------------------===//
// One right-hand side
//===----------------------------------------------------------------------===//

/// Finds the unknowns from `first` to `end`, which lack only their own terms.
template <typename T>
TOPT_INLINE static inline void substitute(const System<T> &s, int first,
                                          int end) {
  for (int i = first; i < end; ++i) {
    T rest = s.x(i, 0);
    for (int k = first; k < i; ++k)
      rest -= s.a(i, k) * s.x(k, 0);
    s.x(i, 0) = rest * s.getReciprocal(i);
  }
}

/// The unknowns go in blocks of one vector, which follows the memory of `a`.
template <typename T>
static void solveOne(const System<T> &system) {
  withFusedProducts([s = system]() TOPT_INLINE {
    constexpr int lanes = Lanes<T>::count;
    for (int i = 0; i < s.n; ++i)
      s.x(i, 0) = s.b(i, 0);
    // Where a block that runs backwards begins in memory.
    int lowest = s.x.down < 0 ? lanes - 1 : 0;
    if (std::abs(s.a.across) == 1) {
      for (int i = 0; i < s.n; i += lanes) {
        int end = std::min(i + lanes, s.n);
        Lanes<T> sums[lanes] = {};
        for (int k = lowest; k < i; k += lanes) {
          auto known = Lanes<T>::load(&s.x(k, 0));
#pragma GCC unroll 16
          for (int row = 0; row < lanes; ++row)
            sums[row] = subtractProduct(
                sums[row], Lanes<T>::load(&s.a(std::min(i + row, end - 1), k)),
                known);
        }
#pragma GCC unroll 16
        for (int row = 0; row < lanes; ++row)
          if (i + row < end)
            s.x(i + row, 0) += sumLanes(sums[row]);
        substitute(s, i, end);
      }
      return;
    }
    for (int k = 0, end = (s.n - 1) % lanes + 1; k < s.n;
         k = end, end += lanes) {
      substitute(s, k, end);
      for (int i = end + lowest; i < s.n; i += lanes) {
        auto rest = Lanes<T>::load(&s.x(i, 0));
        for (int j = k; j < end; ++j)
          rest = subtractProduct(rest, s.x(j, 0), Lanes<T>::load(&s.a(i, j)));
        rest.store(&s.x(i, 0));
      }
    }
  });
}

bool tryPaddedTrsm(const Problem &p) {
  // Beyond this order, a panel of unknowns outgrows the second cache.
  constexpr int kLargest = 2048;
  View a = p[0];
  if (p[1].size() == 0 ||
      !(p.has(LapackFlags::UnitDiagonal) || a.hasSafeReciprocals()))
    return false;
  return withRealType(a, [&]<typename T>(T) {
    System<T> system(p);
    if (system.count == 1)
      solveOne(system);
    else if (system.n <= kLargest)
      solveMany(p, system);
    else
      return false;
    return true;
  });
}

} // namespace tensor_opt::runtime::TOPT_LANES
