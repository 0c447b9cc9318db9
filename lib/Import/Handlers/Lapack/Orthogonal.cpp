//===- Orthogonal.cpp - Calls for QR, eigenvalues and the SVD -------------===//

#include "Import/Handlers/Lapack/CallSite.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::topt;
using namespace LapackFlags;

using Site = LapackCallSite;

//===----------------------------------------------------------------------===//
// Reflections
//===----------------------------------------------------------------------===//

static LogicalResult importGeqrf(Site &s) {
  LapackBuffer a = s.tensor({s.rows, s.columns});
  if (!s.takes({a}))
    return failure();
  LapackBuffer tau = s.tensor({s.smaller(s.rows, s.columns)});
  return s.replace(s.call(LapackRoutine::Geqrf, 0, {a, tau}));
}

static LogicalResult importGeqp3(Site &s) {
  LapackBuffer a = s.tensor({s.rows, s.columns}),
               order = s.integers({s.columns});
  if (!s.takes({a, order}))
    return failure();
  LapackBuffer tau = s.tensor({s.smaller(s.rows, s.columns)});
  return s.replace(s.call(LapackRoutine::Geqp3, 0, {a, order, tau}));
}

/// The type of the second operand, with no more reflections than `a` can hold.
static LapackBuffer getTau(Site &s) {
  return s.tensor(
      {s.smaller(s.operandSize(1, 0), s.smaller(s.rows, s.columns))});
}

static LogicalResult importOrgqr(Site &s) {
  LapackBuffer a = s.tensor({s.rows, s.columns});
  if (s.rows.isKnown() && s.columns.isKnown())
    s.require(s.columns.getKnown() <= s.rows.getKnown(),
              llvm::formatv("needs no more columns than rows, but has {0}",
                            a.getType()));
  else
    s.requireLater(s.columns, Comparison::LE, s.rows,
                   "needs no more columns than rows, but has {0} and {1}");
  if (!s.takes({a, getTau(s)}))
    return failure();
  return s.replace(s.call(LapackRoutine::Orgqr, 0, {a}));
}

static LogicalResult importOrmqr(Site &s) {
  bool left = s.number("left") != 0, transpose = s.number("transpose") != 0;
  LapackBuffer c = left ? s.tensor({s.rows, s.operandSize(2, 1)})
                        : s.tensor({s.operandSize(2, 0), s.rows});
  if (!s.takes({s.tensor({s.rows, s.columns}), getTau(s), c}))
    return failure();
  int64_t flags = (left ? Left : 0) | (transpose ? Transpose : 0);
  return s.replace(s.call(LapackRoutine::Ormqr, flags, {c}));
}

static LogicalResult importGehrd(Site &s) {
  s.require(s.number("low") == 1 && s.rows.isKnown() &&
                s.number("high") == s.rows.getKnown(),
            "is supported for whole matrices only: 'low' must be 1, and "
            "'high' the number of rows");
  if (!s.takes({s.square()}))
    return failure();
  LapackBuffer tau = s.tensor({s.larger(s.subtract(s.rows, 1), 0)});
  return s.replace(
      s.call(LapackRoutine::Gehrd, 0, {s.square(), tau, s.integers()}));
}

static LogicalResult importSytrd(Site &s) {
  int64_t flags = s.isLower() ? Lower : 0;
  GraphSize steps = s.larger(s.subtract(s.rows, 1), 0);
  if (!s.takes({s.square()}))
    return failure();
  return s.replace(s.call(LapackRoutine::Sytrd, flags,
                          {s.square(), s.tensor({s.rows}, s.realElement()),
                           s.tensor({steps}, s.realElement()),
                           s.tensor({steps}), s.integers()}));
}

//===----------------------------------------------------------------------===//
// Eigenvalues and singular values
//===----------------------------------------------------------------------===//

static LogicalResult importSyevd(Site &s) {
  bool wantsVectors = s.isForCuda() || s.letter("mode", "VN") == 'V';
  int64_t flags = (s.isLower() ? Lower : 0) | (wantsVectors ? Right : 0);
  if (!s.takes({s.square()}))
    return failure();
  LapackBuffer values = s.tensor({s.rows}, s.realElement());
  return s.replace(
      s.call(LapackRoutine::Syevd, flags, {s.square(), values, s.integers()}));
}

/// XLA's own call. Its options are "lower,sort,iterations,tolerance", of which
/// the last two are for Jacobi's method. Unsorted values may have any order.
static LogicalResult importEigh(Site &s) {
  SmallVector<StringRef> options;
  s.string("backend_config").split(options, ',');
  int lower = 0;
  s.require(options.size() == 4 && !options[0].getAsInteger(10, lower),
            "needs a 'backend_config' such as \"1,1,100,1e-6\"");
  if (!s.takes({s.square()}))
    return failure();
  SmallVector<Value> results =
      s.call(LapackRoutine::Syevd, (lower ? Lower : 0) | Right,
             {s.square(), s.tensor({s.rows}, s.realElement()), s.integers()});
  Value info = results.pop_back_val();
  Value hasFailed = s.convert(info, s.b.getI1Type());
  for (Value &result : results)
    result = s.select(
        s.broadcast(hasFailed, s.sizesOf(result), sequence(0, rankOf(info))),
        s.splatLike(result, std::numeric_limits<double>::quiet_NaN()), result);
  return s.replace(results);
}

/// For a real matrix, LAPACK gives the two parts of the eigenvalues apart.
static void splitEigenvalues(Site &s, SmallVector<Value> &results,
                             size_t position) {
  if (s.isComplex())
    return;
  Value values = results[position];
  results[position] = RealOp::create(s.b, s.loc, values);
  results.insert(results.begin() + position + 1,
                 ImagOp::create(s.b, s.loc, values));
}

/// cuSOLVER's own routine packs a conjugate pair into two real columns.
template <bool IsPacked>
static LogicalResult importGeev(Site &s) {
  int64_t flags = s.isSet("compute_left", "VN", "left") ? Left : 0;
  flags |= s.isSet("compute_right", "VN", "right") ? Right : 0;
  if (!s.takes({s.square()}))
    return failure();
  LapackBuffer vectors =
      s.tensor({s.rows, s.rows}, IsPacked ? s.element : s.complexElement());
  SmallVector<Value> results = s.call(
      LapackRoutine::Geev, flags,
      {s.tensor({s.rows}, s.complexElement()), vectors, vectors, s.integers()});
  if (IsPacked)
    results.insert(results.begin(), kWorkspace);
  else
    splitEigenvalues(s, results, 0);
  return s.replace(results);
}

static LogicalResult importGees(Site &s) {
  int64_t flags = s.letter("mode", "VN") == 'V' ? Right : 0;
  s.letter("sort", "N");
  if (!s.takes({s.square()}))
    return failure();
  SmallVector<Value> results =
      s.call(LapackRoutine::Gees, flags,
             {s.square(), s.square(), s.tensor({s.rows}, s.complexElement()),
              s.integers()});
  // How many eigenvalues the sort has selected.
  results.insert(results.end() - 1, s.splatLike(results.back(), 0));
  splitEigenvalues(s, results, 2);
  return s.replace(results);
}

static Value adjoint(Site &s, Value matrices) {
  Integers order = sequence(0, rankOf(matrices));
  std::swap(order.rbegin()[0], order.rbegin()[1]);
  Value transposed = s.transpose(matrices, order);
  if (!s.isComplex())
    return transposed;
  Value real = RealOp::create(s.b, s.loc, transposed);
  Value imaginary = s.apply<NegOp>(ImagOp::create(s.b, s.loc, transposed));
  return ComplexOp::create(s.b, s.loc, real, imaginary);
}

/// Gives the workspace, the values, u, the adjoint of v, and `info`. cuSOLVER's
/// Jacobi and polar routines give v itself.
template <LapackRoutine Routine, bool GivesV = false>
static LogicalResult importSvd(Site &s) {
  bool swapsVectors = !GivesV && s.isForCuda() && s.number("transposed") != 0;
  char mode = !s.isForCuda()                   ? s.letter("mode", "ASN")
              : s.number("compute_uv") == 0    ? 'N'
              : s.number("full_matrices") != 0 ? 'A'
                                               : 'S';
  if (!s.takes({s.tensor({s.rows, s.columns})}))
    return failure();
  GraphSize rank = s.smaller(s.rows, s.columns), kept = mode == 'N' ? 0 : rank;
  SmallVector<Value> results = s.call(
      Routine, 0,
      {s.tensor({rank}, s.realElement()),
       s.tensor({s.rows, mode == 'A' ? s.rows : kept}),
       s.tensor({mode == 'A' ? s.columns : kept, s.columns}), s.integers()});
  if (mode == 'N')
    results[1] = results[2] = kWorkspace;
  else if (GivesV)
    results[2] = adjoint(s, results[2]);
  else if (swapsVectors)
    std::swap(results[1], results[2]);
  results.insert(results.begin(), kWorkspace);
  return s.replace(results);
}

void Builtins::addLapackOrthogonal() {
  using enum LapackRoutine;
  addLapack(importEigh, {}, {"Eigh"});
  addLapack(importGees, {"gees"});
  addLapack(importGeev<false>, {"geev"},
            {"cuhybrid_eig_real", "cuhybrid_eig_comp"});
  addLapack(importGeev</*IsPacked=*/true>, {}, {"cusolver_geev_ffi"});
  addLapack(importGehrd, {"gehrd"});
  addLapack(importGeqp3, {"geqp3"}, {"cuhybrid_geqp3"});
  addLapack(importGeqrf, {"geqrf"}, {"cusolver_geqrf_ffi", "Qr"});
  addLapack(importOrgqr, {"orgqr", "ungqr"},
            {"cusolver_orgqr_ffi", "ProductOfElementaryHouseholderReflectors"});
  addLapack(importOrmqr, {"ormqr", "unmqr"}, {"cusolver_ormqr_ffi"});
  addLapack(importSvd<Gesdd>, {"gesdd"});
  addLapack(importSvd<Gesvd>, {"gesvd"}, {"cusolver_gesvd_ffi"});
  addLapack(importSvd<Gesdd, /*GivesV=*/true>, {},
            {"cusolver_gesvdj_ffi", "cusolver_gesvdp_ffi"});
  addLapack(importSyevd, {"syevd", "heevd"}, {"cusolver_syevd_ffi"});
  addLapack(importSytrd, {"sytrd", "hetrd"}, {"cusolver_sytrd_ffi"});
}
