//===- Solves.cpp - Calls that solve, or find triangular factors ----------===//

#include "Import/Handlers/Lapack/CallSite.h"
#include "TensorOpt/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::topt;

using Site = LapackCallSite;

static LogicalResult importPotrf(Site &s) {
  bool lower = s.isLower();
  if (!s.takes({s.square()}))
    return failure();
  auto op = CholeskyOp::create(s, s.operand(0), lower);
  return s.replace({op.getFactor(), op.getInfo()});
}

static LogicalResult importGetrf(Site &s) {
  if (!s.takes({s.tensor({s.rows, s.columns})}))
    return failure();
  auto op = LuOp::create(s, s.operand(0));
  Value pivots = op.getPivots();
  Value fromOne = AddOp::create(s, pivots, s.splat(pivots.getType(), 1));
  return s.replace({op.getLu(), fromOne, op.getInfo()});
}

static LogicalResult importTrsm(Site &s) {
  bool left = s.letter("side", "LR") == 'L', lower = s.isLower();
  bool unitDiagonal = s.letter("diag", "UN") == 'U';
  char operation = s.letter("trans_x", "NTC");
  Type b = left ? s.tensor({s.rows, s.operandSize(1, 1)})
                : s.tensor({s.operandSize(1, 0), s.rows});
  if (!s.takes({s.square(), b}))
    return failure();
  Transposition transposition = operation == 'N'   ? Transposition::None
                                : operation == 'T' ? Transposition::Transpose
                                                   : Transposition::Adjoint;
  Value x = TriangularSolveOp::create(s, s.operand(0), s.operand(1), left,
                                      lower, unitDiagonal, transposition);
  return s.replace({x});
}

static bool takesTridiagonalSystems(Site &s) {
  Type diagonal = s.tensor({s.rows});
  return s.takes(
      {diagonal, diagonal, diagonal, s.tensor({s.rows, s.operandSize(3, 1)})});
}

static LogicalResult importGtsv(Site &s) {
  if (!takesTridiagonalSystems(s))
    return failure();
  auto op = TridiagonalSolveOp::create(s, s.operand(0), s.operand(1),
                                       s.operand(2), s.operand(3));
  if (s.isForCuda())
    return s.replace({op.getX()});
  return s.replace(
      {kWorkspace, kWorkspace, kWorkspace, op.getX(), op.getInfo()});
}

static LogicalResult importPerturbedGtsv(Site &s) {
  if (!takesTridiagonalSystems(s))
    return failure();
  return s.replace(
      s.call(LapackRoutine::PerturbedGtsv, 0, {s.operand(3).getType()}));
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
  int64_t n = transpose ? s.columns : s.rows;
  Type scalar = RankedTensorType::get({}, s.element);
  RankedTensorType c = s.tensor({n, n});
  if (!s.takes({s.tensor({s.rows, s.columns}), c, scalar, scalar}))
    return failure();
  auto batch = llvm::to_vector(llvm::seq<int64_t>(s.batch.size()));
  SmallVector<int64_t> summed{std::ssize(batch) + (transpose ? 0 : 1)};
  auto scale = [&](Value factor, Value matrices) -> Value {
    Value spread = BroadcastOp::create(s, c, factor, ArrayRef<int64_t>());
    return MulOp::create(s, spread, matrices);
  };
  Value product = DotGeneralOp::create(s, c, s.operand(0), s.operand(0), batch,
                                       batch, summed, summed);
  product = scale(s.operand(2), product);
  Value sum = AddOp::create(s, product, scale(s.operand(3), s.operand(1)));
  return s.replace({sum});
}

/// Follows each row back through the exchanges, from the last to the first.
static LogicalResult importPivotsToPermutation(Site &s) {
  RankedTensorType type = s.integers({s.resultSize(0, 0)});
  if (!s.takes({s.integers({s.rows})}))
    return failure();
  int64_t rank = type.getRank();
  Value identity = IotaOp::create(s, type, rank - 1);
  if (s.rows == 0)
    return s.replace({identity});

  Type counter = RankedTensorType::get({}, s.getI32Type());
  Value zero = s.splat(counter, 0), one = s.splat(counter, 1);
  SmallVector<Type> types{counter, type};
  SmallVector<Location> locations(2, s.getLoc());
  auto loop =
      WhileOp::create(s, types, ValueRange{s.splat(counter, s.rows), identity});
  Block *test = s.createBlock(&loop.getCond(), {}, types, locations);
  Value more = CompareOp::create(s, Comparison::GT, test->getArgument(0), zero);
  YieldOp::create(s, more);

  Block *body = s.createBlock(&loop.getBody(), {}, types, locations);
  Value step = SubOp::create(s, body->getArgument(0), one);
  Value rows = body->getArgument(1);
  SmallVector<Value> corner(rank, zero);
  corner.back() = step;
  Value pivot = DynamicSliceOp::create(s, s.operand(0), corner,
                                       s.integers({1}).getShape());
  pivot = BroadcastOp::create(s, type, pivot, llvm::to_vector(llvm::seq(rank)));
  Value partner = BroadcastOp::create(s, type, step, ArrayRef<int64_t>());
  auto move = [&](Value from, Value to, Value otherwise) -> Value {
    Value matches = CompareOp::create(s, Comparison::EQ, rows, from);
    return SelectOp::create(s, matches, to, otherwise);
  };
  YieldOp::create(
      s, ValueRange{step, move(partner, pivot, move(pivot, partner, rows))});
  return s.replace({loop.getResult(1)});
}

ArrayRef<LapackTarget> topt::getSolveTargets() {
  static constexpr LapackTarget targets[] = {
      {importCholeskyUpdate,
       "",
       "",
       {"cu_cholesky_update_ffi"},
       /*rank=*/2,
       /*elements=*/"sd"},
      {importGetrf, "getrf", "", {"cusolver_getrf_ffi"}},
      {importGtsv, "gtsv", "", {"cusparse_gtsv2_ffi"}, /*rank=*/1},
      {importPerturbedGtsv,
       "",
       "",
       {"tridiagonal_solve_perturbed_ffi", "cu_tridiagonal_solve_perturbed"},
       /*rank=*/1},
      {importPivotsToPermutation,
       "",
       "",
       {"cu_lu_pivots_to_permutation"},
       /*rank=*/1,
       /*elements=*/"i"},
      {importPotrf, "potrf", "", {"cusolver_potrf_ffi"}},
      {importSyrk, "", "", {"cusolver_syrk_ffi"}},
      {importTrsm, "trsm"},
  };
  return targets;
}
