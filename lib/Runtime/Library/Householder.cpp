//===- Householder.cpp - Factorisations by reflections --------------------===//

#include "Runtime/Library/OpenBlas.h"
#include "Runtime/Library/Problem.h"

using namespace tensor_opt::runtime;
using namespace LapackFlags;

void lapack::geqrf(const Problem &p) {
  auto [input, reflectors, tau] = p.views<3>();
  Matrix a(input);
  Routine routine(a.element, "geqrf");
  int info = 0;
  withWorkspace(a.element, [&](Matrix &work, int size) {
    routine(a.rows, a.columns, a, a.stride(), tau.data, work, size, info);
  });
  a.copyTo(reflectors);
}

void lapack::geqp3(const Problem &p) {
  auto [input, leading, reflectors, order, tau] = p.views<5>();
  Matrix a(input), columns(leading);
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
  a.copyTo(reflectors);
  columns.copyTo(order);
}

void lapack::orgqr(const Problem &p) {
  auto [reflectors, tau, q] = p.views<3>();
  Matrix a(reflectors);
  Routine routine(a.element, "orgqr", "ungqr");
  int info = 0;
  withWorkspace(a.element, [&](Matrix &work, int size) {
    routine(a.rows, a.columns, tau.rows, a, a.stride(), tau.data, work, size,
            info);
  });
  a.copyTo(q);
}

void lapack::ormqr(const Problem &p) {
  auto [reflectors, tau, input, product] = p.views<4>();
  Matrix a(reflectors), c(input);
  Routine routine(a.element, "ormqr", "unmqr");
  char operation = p.option(Transpose, isComplex(a.element) ? 'C' : 'T', 'N');
  int info = 0;
  withWorkspace(a.element, [&](Matrix &work, int size) {
    routine(p.option(Left, 'L', 'R'), operation, c.rows, c.columns, tau.rows, a,
            a.stride(), tau.data, c, c.stride(), work, size, info);
  });
  c.copyTo(product);
}

void lapack::gehrd(const Problem &p) {
  auto [input, reflectors, tau, info] = p.views<4>();
  Matrix a(input);
  Routine routine(a.element, "gehrd");
  withWorkspace(a.element, [&](Matrix &work, int size) {
    routine(a.rows, 1, a.rows, a, a.stride(), tau.data, work, size, info.data);
  });
  a.copyTo(reflectors);
}

void lapack::sytrd(const Problem &p) {
  auto [input, reflectors, diagonal, offDiagonal, tau, info] = p.views<6>();
  Matrix a(input);
  Routine routine(a.element, "sytrd", "hetrd");
  withWorkspace(a.element, [&](Matrix &work, int size) {
    routine(p.option(Lower, 'L', 'U'), a.rows, a, a.stride(), diagonal.data,
            offDiagonal.data, tau.data, work, size, info.data);
  });
  a.copyTo(reflectors);
}
