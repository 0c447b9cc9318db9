//===- Solves.cpp - Calls that solve, or find triangular factors ----------===//

#include "Import/Handlers/Lapack/CallSite.h"

using namespace mlir;
using namespace mlir::topt;

using Site = LapackCallSite;

static LogicalResult importPotrf(Site &s) {
  bool lower = s.isLower();
  if (!s.takes({s.square()}))
    return failure();
  auto op = CholeskyOp::create(s.b, s.loc, s.operands[0], lower);
  return s.replace({op.getFactor(), op.getInfo()});
}

static LogicalResult importGetrf(Site &s) {
  if (!s.takes({s.tensor({s.rows, s.columns})}))
    return failure();
  auto op = LuOp::create(s.b, s.loc, s.operands[0]);
  Value pivots = op.getPivots();
  Value fromOne = s.apply<AddOp>(pivots, s.splatLike(pivots, 1));
  return s.replace({op.getLu(), fromOne, op.getInfo()});
}

static LogicalResult importTrsm(Site &s) {
  bool left = s.letter("side", "LR") == 'L', lower = s.isLower();
  bool unitDiagonal = s.letter("diag", "UN") == 'U';
  char operation = s.letter("trans_x", "NTC");
  LapackBuffer b = left ? s.tensor({s.rows, s.operandSize(1, 1)})
                        : s.tensor({s.operandSize(1, 0), s.rows});
  if (!s.takes({s.square(), b}))
    return failure();
  Transposition transposition = operation == 'N'   ? Transposition::None
                                : operation == 'T' ? Transposition::Transpose
                                                   : Transposition::Adjoint;
  Value x = TriangularSolveOp::create(s.b, s.loc, s.operands[0], s.operands[1],
                                      left, lower, unitDiagonal, transposition);
  return s.replace({x});
}

static bool takesTridiagonalSystems(Site &s) {
  LapackBuffer diagonal = s.tensor({s.rows});
  return s.takes(
      {diagonal, diagonal, diagonal, s.tensor({s.rows, s.operandSize(3, 1)})});
}

static LogicalResult importGtsv(Site &s) {
  if (!takesTridiagonalSystems(s))
    return failure();
  auto op = TridiagonalSolveOp::create(s.b, s.loc, s.operands[0], s.operands[1],
                                       s.operands[2], s.operands[3]);
  if (s.isForCuda())
    return s.replace({op.getX()});
  return s.replace(
      {kWorkspace, kWorkspace, kWorkspace, op.getX(), op.getInfo()});
}

static LogicalResult importPerturbedGtsv(Site &s) {
  if (!takesTridiagonalSystems(s))
    return failure();
  return s.replace(s.call(LapackRoutine::PerturbedGtsv, 0,
                          {s.tensor({s.rows, s.operandSize(3, 1)})}));
}

static LogicalResult importCholeskyUpdate(Site &s) {
  if (!s.takes({s.square(), s.tensor({s.rows})}))
    return failure();
  return s.replace(
      {s.call(LapackRoutine::CholeskyUpdate, 0, {s.square()})[0], kWorkspace});
}

/// alpha a a' + beta c, in both triangles.
static LogicalResult importSyrk(Site &s) {
  bool transpose = s.number("transpose") != 0;
  GraphSize n = transpose ? s.columns : s.rows;
  LapackBuffer scalar{{}, s.element}, c = s.tensor({n, n});
  if (!s.takes({s.tensor({s.rows, s.columns}), c, scalar, scalar}))
    return failure();
  Integers batch = sequence(0, std::ssize(s.batch));
  Integers summed{std::ssize(batch) + (transpose ? 0 : 1)};
  auto scale = [&](Value factor, Value matrices) {
    return s.apply<MulOp>(s.broadcast(factor, c.shape), matrices);
  };
  Value a = s.operands[0];
  Value product = DotGeneralOp::create(s.b, s.loc, c.getType(), a, a, batch,
                                       batch, summed, summed);
  product = scale(s.operands[2], product);
  return s.replace(
      s.apply<AddOp>(product, scale(s.operands[3], s.operands[1])));
}

/// Follows each row back through the exchanges, from the last to the first.
static Value makePermutation(Site &s, Value pivots, GraphSize length) {
  GraphShape shape = s.integers({length}).shape;
  int64_t rank = std::ssize(shape);
  GraphSize exchanges = s.sizeOf(pivots, rank - 1);
  Value identity = s.iota(elementOf(pivots), shape, rank - 1);
  if (exchanges == 0)
    return identity;

  Value zero = s.splat(elementOf(pivots), {}, 0), one = s.splatLike(zero, 1);
  Value count =
      exchanges.isKnown()
          ? s.splatLike(zero, static_cast<double>(exchanges.getKnown()))
          : s.convert(exchanges.getOpen(), elementOf(zero));
  SmallVector<Type> types{count.getType(), identity.getType()};
  auto loop = WhileOp::create(s.b, s.loc, types, ValueRange{count, identity});
  s.fill(loop.getCond(), types, [&](ValueRange now) -> SmallVector<Value> {
    return {s.compare(Comparison::GT, now[0], zero)};
  });
  s.fill(loop.getBody(), types, [&](ValueRange now) -> SmallVector<Value> {
    Value step = s.apply<SubOp>(now[0], one), rows = now[1];
    SmallVector<Value> corner(rank, zero);
    corner.back() = step;
    Value pivot = s.box(pivots, corner, s.integers({1}).shape);
    pivot = s.broadcast(pivot, shape, sequence(0, rank));
    Value partner = s.broadcast(step, shape);
    auto move = [&](Value from, Value to, Value otherwise) {
      return s.select(s.compare(Comparison::EQ, rows, from), to, otherwise);
    };
    return {step, move(partner, pivot, move(pivot, partner, rows))};
  });
  return loop.getResult(1);
}

static LogicalResult importPivotsToPermutation(Site &s) {
  if (!s.takes({s.integers({s.rows})}))
    return failure();
  return s.replace(makePermutation(s, s.operands[0], s.resultSize(0, 0)));
}

/// XLA's own call, whose pivots count from 0.
static LogicalResult importLuDecomposition(Site &s) {
  if (!s.takes({s.tensor({s.rows, s.columns})}))
    return failure();
  auto op = LuOp::create(s.b, s.loc, s.operands[0]);
  Value pivots = op.getPivots();
  return s.replace({op.getLu(), pivots, makePermutation(s, pivots, s.rows)});
}

void Builtins::addLapackSolves() {
  addLapack(importCholeskyUpdate, {}, {"cu_cholesky_update_ffi"}, /*rank=*/2,
            /*elements=*/"sd");
  addLapack(importGetrf, {"getrf"}, {"cusolver_getrf_ffi"});
  addLapack(importLuDecomposition, {}, {"LuDecomposition"});
  addLapack(importGtsv, {"gtsv"}, {"cusparse_gtsv2_ffi"}, /*rank=*/1);
  addLapack(
      importPerturbedGtsv, {},
      {"tridiagonal_solve_perturbed_ffi", "cu_tridiagonal_solve_perturbed"},
      /*rank=*/1);
  addLapack(importPivotsToPermutation, {}, {"cu_lu_pivots_to_permutation"},
            /*rank=*/1, /*elements=*/"i");
  addLapack(importPotrf, {"potrf"}, {"cusolver_potrf_ffi"});
  addLapack(importSyrk, {}, {"cusolver_syrk_ffi"});
  addLapack(importTrsm, {"trsm"});
}
