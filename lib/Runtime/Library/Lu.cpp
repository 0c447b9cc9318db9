//===- Lu.cpp - LU factors, with partial pivoting -------------------------===//
//
// One block of columns is factored at a time, and the other blocks are updated
// independently, which is how a single large matrix uses our threads.
//
// OpenBLAS scales a column by the reciprocal of its pivot, which can overflow,
// and writes zeros if that is zero or, in some versions, NaN. The pivot stays
// on the diagonal to tell of it, and the matrix is then factored again by
// division.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/OpenBlas.h"
#include "Runtime/Library/VectorRoutines.h"

using namespace tensor_opt::runtime;

namespace {

enum class Method : uint8_t { OpenBlas, Division };

class Lu {
public:
  Lu(const Problem &p, Method method)
      : p(p), method(method), a(p[0]), pivots(p[2]), info(p[3]) {
    factor();
  }

  /// In a square matrix, whatever is not finite reaches the diagonal.
  bool isOrdinary() {
    return a.transposed().hasSafeReciprocals() &&
           (a.rows == a.columns || a.transposed().isFinite());
  }
  void writeResults() const;

private:
  /// Counts the pivots from 1.
  void factor();

  // Each factors `width` columns from `k` on, and exchanges rows only in them.
  void factorBlock(int k, int width) {
    method == Method::OpenBlas ? factorByOpenBlas(k, width)
                               : factorByDivision(k, width);
  }
  void factorByOpenBlas(int k, int width);
  void factorByDivision(int k, int width);
  void factorColumn(int k);

  // Each does its part of the steps from `k` to `next`, to `count` columns from
  // `j` on.
  void exchangeRows(int k, int next, int j, int count) {
    exchange(count, a.at(0, j), a.stride(), k + 1, next, pivots.data, 1);
  }
  void findRowsOfU(int k, int next, int j, int count);
  void eliminateDownTo(int end, int k, int next, int j, int count) {
    multiply('N', 'N', end - next, count, next - k, minusOne, a.at(next, k),
             a.stride(), a.at(k, j), a.stride(), one, a.at(next, j),
             a.stride());
  }
  void update(int k, int next, int j, int count) {
    exchangeRows(k, next, j, count);
    findRowsOfU(k, next, j, count);
    eliminateDownTo(a.rows, k, next, j, count);
  }

  void noteZeroPivot(int k) const {
    if (info.integer() == 0)
      info.integer() = k + 1;
  }

  const Problem &p;
  Method method;
  Matrix a;
  View pivots, info;
  Routine exchange{a.element, "laswp"}, solve{a.element, "trsm"};
  Routine multiply{a.element, "gemm"};
  Matrix one = Matrix::scalar(a.element, 1);
  Matrix minusOne = Matrix::scalar(a.element, -1);
};

} // namespace

void Lu::findRowsOfU(int k, int next, int j, int count) {
  if (method == Method::OpenBlas)
    return solve('L', 'L', 'N', 'U', next - k, count, one, a.at(k, k),
                 a.stride(), a.at(k, j), a.stride());
  // Some kernels of `trsm` pass a NaN back to the rows above it.
  int middle = k + (next - k) / 2;
  if (middle == k)
    return;
  findRowsOfU(k, middle, j, count);
  eliminateDownTo(next, k, middle, j, count);
  findRowsOfU(middle, next, j, count);
}

void Lu::factorByOpenBlas(int k, int width) {
  int zeroPivot = 0;
  Routine(a.element, "getrf")(a.rows - k, width, a.at(k, k), a.stride(),
                              pivots.at(k), zeroPivot);
  if (zeroPivot > 0)
    noteZeroPivot(k + zeroPivot - 1);
  for (int i = k; i < k + width; ++i)
    pivots.integer(i) += k;
}

/// Chooses the pivot as the generated code for small matrices does.
void Lu::factorColumn(int k) {
  View column = a.column(k);
  int best = k;
  double largest = 0;
  for (int i = k; i < a.rows; ++i) {
    std::complex<double> entry = column.get(i);
    double size = std::abs(entry.real()) + std::abs(entry.imag());
    if (i == k || size > largest) {
      best = i;
      largest = size;
    }
  }
  pivots.integer(k) = best + 1;
  exchangeRows(k, k + 1, k, 1);
  if (largest == 0)
    noteZeroPivot(k);
  else
    a.column(k, k + 1).divide(column.get(k));
}

void Lu::factorByDivision(int k, int width) {
  if (width == 1)
    return factorColumn(k);
  int half = width / 2, middle = k + half;
  factorByDivision(k, half);
  update(k, middle, middle, width - half);
  factorByDivision(middle, width - half);
  exchangeRows(middle, k + width, k, half);
}

void Lu::factor() {
  int steps = pivots.rows;
  // Wide blocks multiply faster, but leave a small matrix too few to share.
  int size = steps < 640 ? Problem::blockSize / 2 : Problem::blockSize;
  info.integer() = 0;
  if (steps > 0)
    factorBlock(0, std::min(size, steps));
  for (int k = 0; k < steps; k += size) {
    int next = std::min(k + size, steps);
    auto advance = [&](int j, int count) {
      update(k, next, j, count);
      // The next block need not wait for the others to be updated.
      if (j == next && next < steps)
        factorBlock(next, std::min(size, steps - next));
    };
    p.forEachBlock(next, a.columns, advance, size);
  }
  // Each block of L still lacks the exchanges that came after it.
  auto catchUp = [&](int j, int count) {
    exchangeRows(j + count, steps, j, count);
  };
  p.forEachBlock(0, steps, catchUp, size);
}

void Lu::writeResults() const {
  for (int i = 0; i < pivots.rows; ++i)
    --pivots.integer(i);
  a.copyTo(p[1]);
}

void lapack::getrf(const Problem &p) {
  if (VectorRoutines::get().getrf(p))
    return;
  if (Lu lu(p, Method::OpenBlas); lu.isOrdinary())
    return lu.writeResults();
  Lu(p, Method::Division).writeResults();
}
