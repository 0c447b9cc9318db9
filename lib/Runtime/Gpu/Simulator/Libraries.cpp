//===- Libraries.cpp - What stands in for cuFFT and cuSOLVER --------------===//
//
// The host's own routines do the work, behind the conventions of those
// libraries.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Gpu/Simulator/Libraries.h"

#include "Runtime/Context.h"

#include <cstring>

using namespace tensor_opt::runtime;

static Fault callOnHost(ToptLibraryFunction function, void *const *buffers,
                        const std::vector<int64_t> &parameters) {
  Context context(/*threads=*/1, /*stopFlag=*/nullptr);
  function(&context, buffers, parameters.data());
  if (const char *message = context.getFailure())
    return DeviceError{message};
  return {};
}

template <typename Real>
static void scale(void *numbers, int64_t count, int64_t factor) {
  for (Real &number : std::span(static_cast<Real *>(numbers), count))
    number *= Real(factor);
}

Fault simulator::transform(const Transform &transform) {
  std::vector<int64_t> parameters{transform.flags, transform.batch,
                                  std::ssize(transform.lengths)};
  parameters.insert(parameters.end(), transform.lengths.begin(),
                    transform.lengths.end());
  void *buffers[] = {const_cast<void *>(transform.input), transform.output};
  Fault fault = callOnHost(topt_fft, buffers, parameters);
  if (!fault && transform.has(FftFlags::Inverse))
    (transform.has(FftFlags::Double)
         ? scale<double>
         : scale<float>)(transform.output,
                         transform.batch * transform.countPoints() *
                             (transform.has(FftFlags::Real) ? 1 : 2),
                         transform.countPoints());
  return fault;
}

/// Transposes each matrix of `from`, which has `rows` of `columns` elements.
static void transpose(const char *from, char *to, int64_t batch, int64_t rows,
                      int64_t columns, size_t bytes) {
  for (int64_t first = 0; first < batch * rows * columns;
       first += rows * columns)
    for (int64_t i = 0; i < rows; ++i)
      for (int64_t j = 0; j < columns; ++j)
        std::memcpy(to + (first + j * rows + i) * bytes,
                    from + (first + i * columns + j) * bytes, bytes);
}

Fault simulator::factor(const Factorization &p) {
  struct Form {
    LapackRoutine routine;
    size_t operands, results;
  };
  // By Factorization::Routine.
  constexpr Form kForms[] = {
      {LapackRoutine::Potrf, 1, 2}, {LapackRoutine::Getrf, 1, 3},
      {LapackRoutine::Trsm, 2, 1},  {LapackRoutine::Geqrf, 1, 2},
      {LapackRoutine::Orgqr, 2, 1}, {LapackRoutine::Ormqr, 3, 1},
      {LapackRoutine::Syevd, 1, 3}, {LapackRoutine::Gesvd, 1, 4},
      {LapackRoutine::Gesvd, 1, 4}};
  auto [routine, operands, results] = kForms[p.routine];
  if (p.routine == Factorization::Gesvd && p[0].rows < p[0].columns)
    return DeviceError{"gpu-sim: gesvd has fewer rows than columns"};

  std::vector<int64_t> parameters{int64_t(routine), p.flags, p.batch};
  std::vector<std::vector<char>> rowMajor;
  std::vector<void *> buffers;
  for (size_t i = 0; i < operands + results; ++i) {
    auto [element, rows, columns, data] = p[i];
    parameters.insert(parameters.end(), {int64_t(element), rows, columns});
    buffers.push_back(rowMajor.emplace_back(p.batch * p[i].getBytes()).data());
    if (i < operands)
      transpose(data, rowMajor[i].data(), p.batch, columns, rows,
                getSize(element));
  }
  if (Fault fault = callOnHost(topt_lapack, buffers.data(), parameters))
    return fault;
  for (size_t i = operands; i < operands + results; ++i)
    transpose(rowMajor[i].data(), p[i].data, p.batch, p[i].rows, p[i].columns,
              getSize(p[i].element));

  auto viewAll = [&](size_t i, void *data) {
    return View{p[i].element, p.batch * p[i].rows * p[i].columns, 1,
                static_cast<std::byte *>(data)};
  };
  if (p.routine == Factorization::Getrf)
    for (View pivots = viewAll(2, p[2].data); pivots.rows-- > 0;)
      ++pivots.integer(pivots.rows);
  if (p.routine == Factorization::Potrf)
    // The other triangle keeps what it had.
    for (int i = 0, n = p[0].rows; i < p.batch * n * n; ++i)
      if (p.has(LapackFlags::Lower) ? i % n < i / n % n : i % n > i / n % n)
        viewAll(1, p[1].data).set(i, 0, viewAll(0, p[0].data).get(i));
  if (p.routine == Factorization::Gesvdj) {
    View v = viewAll(3, p[3].data), adjoint = viewAll(3, buffers[3]);
    for (int i = 0; i < v.rows; ++i)
      v.set(i, 0, std::conj(adjoint.get(i)));
  }
  return {};
}
