//===- Householder.cpp - Factorisations by reflections --------------------===//
//
// LAPACK skips zeros in a small matrix but not in a large one, and some
// versions of OpenBLAS scale a vector by NaN to zero. So what is not finite is
// kept from them, and the results that depend on it are made NaN here. A column
// whose length could overflow is scaled down first, and its results up again.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Library/OpenBlas.h"
#include "Runtime/Library/VectorRoutines.h"

#include <limits>

using namespace tensor_opt::runtime;
using namespace LapackFlags;

/// More than a reflection's sums can grow beyond the largest element.
static constexpr double kHeadroom = 0x1p24;

/// Whether `values` are finite, and can be reflected without overflow.
static bool isModerate(const View &values) {
  double largest = getReal(values.element) == Element::F32
                       ? std::numeric_limits<float>::max()
                       : std::numeric_limits<double>::max();
  return values.isBelow(largest / kHeadroom);
}

/// Undoes the scaling of column `j`, down to `subdiagonals` below the diagonal.
/// The reflector under that is the same at any scale.
static void restoreColumn(Matrix &a, int j, int subdiagonals = 0) {
  int count = std::min(j + 1 + subdiagonals, a.rows);
  a.transposed().run(j, 0, count).scale(kHeadroom);
}

/// A column that is not finite spoils its own reflector, and through that the
/// rows from there on in every later column.
static void spoilFactors(Matrix &a, const View &tau,
                         const std::vector<int> &columns) {
  for (int j : columns)
    a.column(j).invalidate();
  // The last row of a real matrix is not reflected.
  int reflections = std::min(tau.rows, a.rows - (isComplex(a.element) ? 0 : 1));
  if (columns.empty() || columns.front() >= reflections)
    return;
  int first = columns.front();
  for (int j = first; j < a.columns; ++j)
    a.column(j, first).invalidate();
  tau.run(first, 0, reflections - first).invalidate();
}

void lapack::geqrf(const Problem &p) {
  if (VectorRoutines::get().geqrf(p))
    return;
  auto [input, reflectors, tau] = p.views<3>();
  Matrix a(input);
  std::vector<int> huge, spoiled;
  for (int j = isModerate(input) ? a.columns : 0; j < a.columns; ++j) {
    View column = a.column(j);
    if (!column.isFinite()) {
      spoiled.push_back(j);
      column.clear();
    } else if (!isModerate(column)) {
      huge.push_back(j);
      column.scale(1 / kHeadroom);
    }
  }
  Routine routine(a.element, "geqrf");
  int info = 0;
  withWorkspace(a.element, [&](Matrix &work, int size) {
    routine(a.rows, a.columns, a, a.stride(), tau.data, work, size, info);
  });
  for (int j : huge)
    restoreColumn(a, j);
  spoilFactors(a, tau, spoiled);
  a.copyTo(reflectors);
}

/// Scales all of `a` down if it needs that, and says whether it did.
static bool makeHeadroom(Matrix &a) {
  if (isModerate(a.transposed()))
    return false;
  a.transposed().scale(1 / kHeadroom);
  return true;
}

void lapack::geqp3(const Problem &p) {
  auto [input, leading, reflectors, order, tau] = p.views<5>();
  Matrix a(input), columns(leading);
  // No order of the columns is then the right one.
  bool isSpoiled = !input.isFinite();
  if (isSpoiled)
    a.transposed().clear();
  bool isScaled = makeHeadroom(a);
  Matrix realWork(getReal(a.element), 2, a.columns);
  Routine routine(a.element, "geqp3");
  int info = 0;
  withWorkspace(a.element, [&](Matrix &work, int size) {
    if (isComplex(a.element))
      routine(a.rows, a.columns, a, a.stride(), columns, tau.data, work, size,
              realWork, info);
    else
      routine(a.rows, a.columns, a, a.stride(), columns, tau.data, work, size,
              info);
  });
  for (int j = 0; isScaled && j < a.columns; ++j)
    restoreColumn(a, j);
  a.copyTo(reflectors);
  columns.copyTo(order);
  if (isSpoiled) {
    reflectors.invalidate();
    tau.invalidate();
  }
}

/// How many reflectors come before the first that is not finite.
static int countFiniteReflectors(Matrix &a, const View &tau) {
  if (tau.isFinite() && a.transposed().isFinite())
    return tau.rows;
  int count = 0;
  while (count < tau.rows && tau.run(count, 0, 1).isFinite() &&
         a.column(count, count + 1).isFinite())
    ++count;
  return count;
}

void lapack::orgqr(const Problem &p) {
  if (VectorRoutines::get().orgqr(p))
    return;
  auto [reflectors, tau, q] = p.views<3>();
  Matrix a(reflectors);
  int count = countFiniteReflectors(a, tau);
  Routine routine(a.element, "orgqr", "ungqr");
  int info = 0;
  withWorkspace(a.element, [&](Matrix &work, int size) {
    routine(a.rows, a.columns, count, a, a.stride(), tau.data, work, size,
            info);
  });
  for (int j = count; count < tau.rows && j < a.columns; ++j)
    a.column(j).invalidate();
  a.copyTo(q);
}

/// Makes NaN of each row of `product`, or each column, in which `input` has an
/// element that is not finite.
static void spoilLines(const View &input, const View &product, bool columns) {
  int lines = columns ? input.columns : input.rows;
  int length = columns ? input.rows : input.columns;
  for (int line = 0; line < lines; ++line) {
    auto at = [&](const View &view, int i) {
      return columns ? view.run(i, line, 1) : view.run(line, i, 1);
    };
    bool isFinite = true;
    for (int i = 0; isFinite && i < length; ++i)
      isFinite = at(input, i).isFinite();
    for (int i = 0; !isFinite && i < length; ++i)
      at(product, i).invalidate();
  }
}

void lapack::ormqr(const Problem &p) {
  if (VectorRoutines::get().ormqr(p))
    return;
  auto [reflectors, tau, input, product] = p.views<4>();
  Matrix a(reflectors), c(input);
  bool left = p.has(Left);
  int count = countFiniteReflectors(a, tau);
  Routine routine(a.element, "ormqr", "unmqr");
  char operation = p.option(Transpose, isComplex(a.element) ? 'C' : 'T', 'N');
  int info = 0;
  withWorkspace(a.element, [&](Matrix &work, int size) {
    routine(left ? 'L' : 'R', operation, c.rows, c.columns, count, a,
            a.stride(), tau.data, c, c.stride(), work, size, info);
  });
  if (count < tau.rows) {
    // If the earlier reflectors are applied first, their lines are done.
    int done = p.has(Transpose) == left ? count : 0;
    for (int j = left ? 0 : done; j < c.columns; ++j)
      c.column(j, left ? done : 0).invalidate();
  }
  c.copyTo(product);
  if (tau.rows > 0 && !input.isFinite())
    spoilLines(input, product, /*columns=*/left);
}

void lapack::gehrd(const Problem &p) {
  auto [input, reflectors, tau, info] = p.views<4>();
  Matrix a(input);
  if (p.rejects(a, 3))
    return;
  bool isScaled = makeHeadroom(a);
  Routine routine(a.element, "gehrd");
  withWorkspace(a.element, [&](Matrix &work, int size) {
    routine(a.rows, 1, a.rows, a, a.stride(), tau.data, work, size, info.data);
  });
  for (int j = 0; isScaled && j < a.columns; ++j)
    restoreColumn(a, j, /*subdiagonals=*/1);
  a.copyTo(reflectors);
}

void lapack::sytrd(const Problem &p) {
  auto [input, reflectors, diagonal, offDiagonal, tau, info] = p.views<6>();
  Matrix a(input);
  bool lower = p.has(Lower), isScaled = false;
  if (!isModerate(input)) {
    // The other triangle is not read, and is returned as it is.
    Matrix triangle(input);
    triangle.transposed().keepTriangle(!lower);
    if (p.rejects(triangle, 5))
      return;
    isScaled = !isModerate(triangle.transposed());
  }
  // Scales the diagonal, and `reach` more on the side that is read.
  auto scaleBand = [&](int reach, double factor) {
    for (int j = 0; j < a.columns; ++j) {
      int count = 1 + std::min(reach, lower ? a.rows - 1 - j : j);
      a.transposed().run(j, lower ? j : j + 1 - count, count).scale(factor);
    }
  };
  if (isScaled)
    scaleBand(a.rows, 1 / kHeadroom);
  Routine routine(a.element, "sytrd", "hetrd");
  withWorkspace(a.element, [&](Matrix &work, int size) {
    routine(lower ? 'L' : 'U', a.rows, a, a.stride(), diagonal.data,
            offDiagonal.data, tau.data, work, size, info.data);
  });
  if (isScaled) {
    scaleBand(1, kHeadroom);
    diagonal.scale(kHeadroom);
    offDiagonal.scale(kHeadroom);
  }
  a.copyTo(reflectors);
}
