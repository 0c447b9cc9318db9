//===- Spectral.cpp - Eigenvalues and singular values ---------------------===//

#include "Runtime/Library/OpenBlas.h"
#include "Runtime/Library/Problem.h"

using namespace tensor_opt::runtime;
using namespace LapackFlags;

void lapack::syevd(const Problem &p) {
  auto [input, vectors, values, info] = p.views<4>();
  Matrix a(input);
  a.transposed().keepTriangle(!p.has(Lower));
  if (p.rejects(a, 3))
    return;
  Routine routine(a.element, "syevd", "heevd");
  char job = p.option(Right, 'V', 'N'), triangle = p.option(Lower, 'L', 'U');
  // The sizes that LAPACK documents as enough.
  int64_t n = a.rows;
  Matrix realWork(getReal(a.element),
                  isComplex(a.element) ? 1 + n * (5 + 2 * n) : 1);
  Matrix integerWork(Element::I32, 3 + 5 * n);
  withWorkspace(a.element, [&](Matrix &work, int size) {
    if (isComplex(a.element))
      routine(job, triangle, a.rows, a, a.stride(), values.data, work, size,
              realWork, realWork.rows, integerWork, integerWork.rows,
              info.data);
    else
      routine(job, triangle, a.rows, a, a.stride(), values.data, work, size,
              integerWork, integerWork.rows, info.data);
  });
  a.copyTo(vectors);
}

/// Makes complex `values` of the parts that a real routine returns.
static void joinParts(Matrix &real, Matrix &imaginary, const View &values) {
  for (int i = 0; i < values.rows; ++i)
    values.set(i, 0,
               {real.transposed().get(0, i).real(),
                imaginary.transposed().get(0, i).real()});
}

/// A real routine returns two conjugate eigenvectors as the real and the
/// imaginary part of the first. They stay so if `vectors` is real too.
static void unpackVectors(Matrix &packed, const View &values,
                          const View &vectors) {
  if (packed.element == vectors.element)
    return packed.copyTo(vectors);
  View columns = packed.transposed();
  for (int j = 0; j < vectors.columns; ++j) {
    bool isPair = j + 1 < vectors.columns && values.get(j).imag() != 0;
    for (int i = 0; i < vectors.rows; ++i) {
      std::complex<double> entry(columns.get(j, i).real(),
                                 isPair ? columns.get(j + 1, i).real() : 0);
      vectors.set(i, j, entry);
      if (isPair)
        vectors.set(i, j + 1, std::conj(entry));
    }
    j += isPair ? 1 : 0;
  }
}

void lapack::geev(const Problem &p) {
  auto [input, values, leftVectors, rightVectors, info] = p.views<5>();
  Matrix a(input);
  if (p.rejects(a, 4))
    return;
  int n = a.rows;
  Matrix left(a.element, n, n), right(a.element, n, n);
  Matrix real(getReal(a.element), n, 2), imaginary(getReal(a.element), n);
  Routine routine(a.element, "geev");
  char leftJob = p.option(Left, 'V', 'N'), rightJob = p.option(Right, 'V', 'N');
  withWorkspace(a.element, [&](Matrix &work, int size) {
    if (isComplex(a.element))
      routine(leftJob, rightJob, n, a, a.stride(), values.data, left,
              a.stride(), right, a.stride(), work, size, real, info.data);
    else
      routine(leftJob, rightJob, n, a, a.stride(), real, imaginary, left,
              a.stride(), right, a.stride(), work, size, info.data);
  });
  if (!isComplex(a.element))
    joinParts(real, imaginary, values);
  unpackVectors(left, values, leftVectors);
  unpackVectors(right, values, rightVectors);
}

void lapack::gees(const Problem &p) {
  auto [input, form, vectors, values, info] = p.views<5>();
  Matrix a(input);
  if (p.rejects(a, 4))
    return;
  int n = a.rows, selected = 0;
  Matrix z(a.element, n, n);
  Matrix real(getReal(a.element), n), imaginary(getReal(a.element), n);
  Routine routine(a.element, "gees");
  char job = p.option(Right, 'V', 'N');
  withWorkspace(a.element, [&](Matrix &work, int size) {
    if (isComplex(a.element))
      routine(job, 'N', nullptr, n, a, a.stride(), selected, values.data, z,
              a.stride(), work, size, real, nullptr, info.data);
    else
      routine(job, 'N', nullptr, n, a, a.stride(), selected, real, imaginary, z,
              a.stride(), work, size, nullptr, info.data);
  });
  if (!isComplex(a.element))
    joinParts(real, imaginary, values);
  a.copyTo(form);
  z.copyTo(vectors);
}

/// The shapes of the results say whether all vectors are wanted, or only those
/// that have a singular value, or none.
static void svd(const Problem &p, bool divideAndConquer) {
  auto [input, values, leftVectors, rightVectors, info] = p.views<5>();
  Matrix a(input);
  if (p.rejects(a, 4))
    return;
  int m = a.rows, n = a.columns;
  Matrix u(a.element, m, leftVectors.columns);
  Matrix vt(a.element, rightVectors.rows, n);
  char job = u.columns == m && vt.rows == n ? 'A' : 'S';
  if (u.columns == 0)
    job = 'N';

  int64_t k = values.rows;
  int64_t realsPerValue =
      divideAndConquer && job != 'N' ? 5 * k + 2 * int64_t{std::max(m, n)} : 0;
  Matrix realWork(getReal(a.element),
                  isComplex(a.element) ? k * (realsPerValue + 7) : 1);
  Matrix integerWork(Element::I32, 8 * k);
  Routine routine(a.element, divideAndConquer ? "gesdd" : "gesvd");
  withWorkspace(a.element, [&](Matrix &work, int size) {
    auto call = [&](const auto &...rest) {
      if (divideAndConquer)
        routine(job, m, n, a, a.stride(), values.data, u, u.stride(), vt,
                vt.stride(), work, size, rest..., integerWork, info.data);
      else
        routine(job, job, m, n, a, a.stride(), values.data, u, u.stride(), vt,
                vt.stride(), work, size, rest..., info.data);
    };
    isComplex(a.element) ? call(realWork) : call();
  });
  u.copyTo(leftVectors);
  vt.copyTo(rightVectors);
}

void lapack::gesdd(const Problem &p) { svd(p, /*divideAndConquer=*/true); }
void lapack::gesvd(const Problem &p) { svd(p, /*divideAndConquer=*/false); }
