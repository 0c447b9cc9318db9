//===- Cusolver.cpp - cuSOLVER, loaded at run time ------------------------===//

#include "Runtime/Gpu/Cuda/Cusolver.h"

#include "Runtime/Gpu/Cuda/Toolkit.h"

#include <algorithm>
#include <complex>

using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::cuda;
using namespace LapackFlags;

namespace {

/// One batch. After a fault, its steps do nothing.
class Job {
public:
  Job(Stream &stream, const Cusolver &solver, const Cublas &blas,
      const Factorization &p)
      : stream(stream), solver(solver), blas(blas), p(p), scratch(stream) {}

  Fault run();

private:
  using Buffer = Factorization::Buffer;

  void potrf();
  void getrf();
  void trsm();
  void geqrf();
  void orgqr();
  void ormqr();
  void syevd();
  void gesvd();
  void gesvdj();

  template <typename Function, typename... Args>
  void callSolver(const Family<Function> &family, Args... args) {
    if (!scratch.fault)
      scratch.fault = Cusolver::check(family[element](solver.handle, args...));
  }
  template <typename Function, typename... Args>
  void callBlas(const Family<Function> &family, Args... args) {
    if (!scratch.fault)
      scratch.fault = Cublas::check(family[element](blas.handle, args...));
  }

  /// The routines work in place, so they get a copy of operand `from`.
  Buffer copy(size_t from, Buffer to);
  Buffer copyToScratch(size_t from);
  void *takeWork() { return scratch.take(size * getSize(element)); }
  int *takeInfo() { return static_cast<int *>(scratch.take(sizeof(int))); }
  /// The address of each matrix, in a list on the device.
  void **list(const Buffer &matrices);

  /// A batched routine gives a matrix only a block or so. It wins while there
  /// are at least as many matrices as each would fill blocks.
  bool isBatched() const {
    constexpr int kRowsForBlock = 128;
    return p.batch > 1 && std::max(m, n) / p.batch <= kRowsForBlock;
  }
  static int *integers(const Buffer &buffer, int problem = 0) {
    return reinterpret_cast<int *>(buffer.at(problem));
  }

  Stream &stream;
  const Cusolver &solver;
  const Cublas &blas;
  const Factorization &p;
  Scratch scratch;
  Element element = p[0].element;
  int m = p[0].rows, n = p[0].columns;
  int triangle = p.has(Lower) ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  int side = p.has(Left) ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  /// Of the workspace, in elements.
  int size = 0;
};

} // namespace

Factorization::Buffer Job::copy(size_t from, Buffer to) {
  if (!scratch.fault)
    scratch.fault = stream.copy(to.data, p[from].data, p.batch * to.getBytes());
  return to;
}

Factorization::Buffer Job::copyToScratch(size_t from) {
  Buffer to = p[from];
  to.data = static_cast<char *>(scratch.take(p.batch * to.getBytes()));
  return copy(from, to);
}

void **Job::list(const Buffer &matrices) {
  std::vector<char *> addresses(p.batch);
  for (int i = 0; i < p.batch; ++i)
    addresses[i] = matrices.at(i);
  size_t bytes = addresses.size() * sizeof(char *);
  void *there = scratch.take(bytes);
  if (there)
    scratch.fault = stream.upload(there, addresses.data(), bytes);
  return static_cast<void **>(there);
}

void Job::potrf() {
  Buffer a = copy(0, p[1]), info = p[2];
  if (isBatched())
    return callSolver(solver.potrfBatched, triangle, n, list(a), n,
                      integers(info), p.batch);
  callSolver(solver.potrfSize, triangle, n, a.data, n, &size);
  void *work = takeWork();
  for (int i = 0; i < p.batch; ++i)
    callSolver(solver.potrf, triangle, n, a.at(i), n, work, size,
               integers(info, i));
}

void Job::getrf() {
  Buffer a = copy(0, p[1]), pivots = p[2], info = p[3];
  if (isBatched() && m == n)
    return callBlas(blas.getrfBatched, n, list(a), n, integers(pivots),
                    integers(info), p.batch);
  callSolver(solver.getrfSize, m, n, a.data, m, &size);
  void *work = takeWork();
  for (int i = 0; i < p.batch; ++i)
    callSolver(solver.getrf, m, n, a.at(i), m, work, integers(pivots, i),
               integers(info, i));
}

void Job::trsm() {
  Buffer a = p[0], x = copy(1, p[2]);
  const std::complex<float> single = 1;
  const std::complex<double> wide = 1;
  const void *one = &wide;
  if (getReal(element) == Element::F32)
    one = &single;
  int operation = !p.has(Transpose)                        ? CUBLAS_OP_N
                  : p.has(Conjugate) && isComplex(element) ? CUBLAS_OP_C
                                                           : CUBLAS_OP_T;
  int diagonal = p.has(UnitDiagonal) ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  if (isBatched())
    return callBlas(blas.trsmBatched, side, triangle, operation, diagonal,
                    x.rows, x.columns, one, list(a), n, list(x), x.rows,
                    p.batch);
  for (int i = 0; i < p.batch; ++i)
    callBlas(blas.trsm, side, triangle, operation, diagonal, x.rows, x.columns,
             one, a.at(i), n, x.at(i), x.rows);
}

void Job::geqrf() {
  Buffer a = copy(0, p[1]), tau = p[2];
  if (int invalid = 0; isBatched())
    return callBlas(blas.geqrfBatched, m, n, list(a), m, list(tau), &invalid,
                    p.batch);
  callSolver(solver.geqrfSize, m, n, a.data, m, &size);
  void *work = takeWork();
  int *info = takeInfo();
  for (int i = 0; i < p.batch; ++i)
    callSolver(solver.geqrf, m, n, a.at(i), m, tau.at(i), work, size, info);
}

void Job::orgqr() {
  Buffer tau = p[1], q = copy(0, p[2]);
  callSolver(solver.orgqrSize, m, n, tau.rows, q.data, m, tau.data, &size);
  void *work = takeWork();
  int *info = takeInfo();
  for (int i = 0; i < p.batch; ++i)
    callSolver(solver.orgqr, m, n, tau.rows, q.at(i), m, tau.at(i), work, size,
               info);
}

void Job::ormqr() {
  Buffer a = p[0], tau = p[1], c = copy(2, p[3]);
  int operation = !p.has(Transpose)    ? CUBLAS_OP_N
                  : isComplex(element) ? CUBLAS_OP_C
                                       : CUBLAS_OP_T;
  callSolver(solver.ormqrSize, side, operation, c.rows, c.columns, tau.rows,
             a.data, m, tau.data, c.data, c.rows, &size);
  void *work = takeWork();
  int *info = takeInfo();
  for (int i = 0; i < p.batch; ++i)
    callSolver(solver.ormqr, side, operation, c.rows, c.columns, tau.rows,
               a.at(i), m, tau.at(i), c.at(i), c.rows, work, size, info);
}

void Job::syevd() {
  Buffer a = copy(0, p[1]), values = p[2], info = p[3];
  int job =
      p.has(Right) ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  if (n <= Factorization::kSmall) {
    callSolver(solver.syevjBatchedSize, job, triangle, n, a.data, n,
               values.data, &size, solver.eigenSettings, p.batch);
    return callSolver(solver.syevjBatched, job, triangle, n, a.data, n,
                      values.data, takeWork(), size, integers(info),
                      solver.eigenSettings, p.batch);
  }
  callSolver(solver.syevdSize, job, triangle, n, a.data, n, values.data, &size);
  void *work = takeWork();
  for (int i = 0; i < p.batch; ++i)
    callSolver(solver.syevd, job, triangle, n, a.at(i), n, values.at(i), work,
               size, integers(info, i));
}

void Job::gesvd() {
  Buffer a = copyToScratch(0), values = p[1], u = p[2], vt = p[3], info = p[4];
  signed char job = u.columns == 0 ? 'N' : u.columns == m ? 'A' : 'S';
  callSolver(solver.gesvdSize, m, n, &size);
  void *work = takeWork(), *realWork = scratch.take(values.getBytes());
  for (int i = 0; i < p.batch; ++i)
    callSolver(solver.gesvd, job, job, m, n, a.at(i), m, values.at(i), u.at(i),
               m, vt.at(i), n, work, size, realWork, integers(info, i));
}

void Job::gesvdj() {
  Buffer a = copyToScratch(0), values = p[1], u = p[2], v = p[3], info = p[4];
  callSolver(solver.gesvdjBatchedSize, CUSOLVER_EIG_MODE_VECTOR, m, n, a.data,
             m, values.data, u.data, m, v.data, n, &size,
             solver.singularSettings, p.batch);
  callSolver(solver.gesvdjBatched, CUSOLVER_EIG_MODE_VECTOR, m, n, a.data, m,
             values.data, u.data, m, v.data, n, takeWork(), size,
             integers(info), solver.singularSettings, p.batch);
}

Fault Job::run() {
  // By Factorization::Routine.
  constexpr void (Job::*kRoutines[])() = {
      &Job::potrf, &Job::getrf, &Job::trsm,  &Job::geqrf, &Job::orgqr,
      &Job::ormqr, &Job::syevd, &Job::gesvd, &Job::gesvdj};
  (this->*kRoutines[p.routine])();
  return scratch.fault;
}

Fault Cusolver::open(Stream &stream) {
  if (Fault fault = bindLibrary(*this, "cusolver", 11, stream.driver.version))
    return fault;
  int status = cusolverDnCreate(&handle);
  if (!status)
    status = cusolverDnSetStream(handle, stream.handle);
  if (!status)
    status = cusolverDnCreateSyevjInfo(&eigenSettings);
  if (!status)
    status = cusolverDnCreateGesvdjInfo(&singularSettings);
  return check(status);
}

Fault Cusolver::factor(Stream &stream, const Cublas &blas,
                       const Factorization &problems) const {
  // A batch's workspace is counted in 32 bits, and is large for tiny matrices.
  constexpr int64_t kMostProblems = 32768;
  for (int64_t start = 0; start < problems.batch; start += kMostProblems) {
    Factorization part = problems.slice(start, kMostProblems);
    if (Fault fault = Job(stream, *this, blas, part).run())
      return fault;
  }
  return {};
}
