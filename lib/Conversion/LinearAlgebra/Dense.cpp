//===- Dense.cpp - Cholesky, LU and triangular solves ---------------------===//
//
// Small matrices get generated code, which has no call to pay for and takes a
// matrix or a right-hand side in each lane. Large ones go to LAPACK.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Elementwise.h"
#include "Conversion/LinearAlgebra/LinearAlgebra.h"
#include "Dialect/Kernel/LapackCall.h"
#include "Math/Complex.h"
#include "Math/Real.h"

namespace mlir::topt {

/// With this many independent problems, lanes pay.
static constexpr int64_t kManyProblems = 8;

/// The largest orders at which generated code beats LAPACK. In lanes, LU pays
/// for its row exchanges.
static constexpr int64_t kLargestAlone = 16, kLargestInLanes = 48,
                         kLargestLuInLanes = 24;

/// An open order counts as large, and an open number of problems as many.
static bool isSmall(MixedSize order, MixedSize problems,
                    int64_t largestInLanes = kLargestInLanes) {
  return order.isAtMost(problems.isAtMost(kManyProblems - 1) ? kLargestAlone
                                                             : largestInLanes);
}

/// Calls `topt_lapack` for results of the shapes of those of `op`, and of
/// `elements`.
static Values callLapack(Lowering &l, Operation *op, LapackRoutine routine,
                         int64_t flags, size_t batchRank, ValueRange operands,
                         TypeRange elements) {
  SmallVector<Type> results, matrices;
  Values openSizes;
  MixedShape innerSizes;
  auto describe = [&](const MixedShape &shape, Type element) {
    MixedShape inner = ArrayRef<MixedSize>(shape).drop_front(batchRank);
    matrices.push_back(inner.getType(element));
    llvm::copy_if(inner, std::back_inserter(innerSizes),
                  [](MixedSize size) { return !size.isKnown(); });
  };
  for (Value operand : operands)
    describe(l.sizes(operand), elementOf(operand));
  for (auto [result, element] : llvm::zip_equal(op->getResults(), elements)) {
    MixedShape shape = l.resultSizes(result);
    describe(shape, element);
    results.push_back(shape.getType(element));
    openSizes.append(shape.getOpen());
  }

  // These describe one problem, with a `?` for each open size.
  MixedShape parameters;
  const MixedSize *next = innerSizes.begin();
  for (int64_t parameter :
       getLapackParameters(routine, flags, /*batchRank=*/0,
                           ArrayRef(matrices).take_front(operands.size()),
                           ArrayRef(matrices).drop_front(operands.size())))
    parameters.push_back(ShapedType::isDynamic(parameter) ? *next++
                                                          : parameter);
  constexpr size_t kProblemCount = 2;
  parameters[kProblemCount] =
      Batch(l, operands[0], rankOf(operands[0]) - batchRank).getCount();
  return l.callLibrary(kLapackCallee, operands, parameters, results, openSizes);
}

Values lowerOpenLapackCall(Lowering &l, CustomCallOp op) {
  ArrayRef<int64_t> given = op.getParameters();
  ValueRange operands = op.getInputs().drop_back(op.getSizes().size());
  auto isMatrices = [&](Value tensor) {
    return getLapackElement(elementOf(tensor)) && rankOf(tensor) >= given[2] &&
           rankOf(tensor) <= given[2] + 2;
  };
  if (given.size() != 3 || given[2] < 0 || operands.empty() ||
      !llvm::all_of(operands, isMatrices) ||
      !llvm::all_of(op.getResults(), isMatrices)) {
    l.fail(op) << "is not as the importer writes a call of '" << op.getCallee()
               << "'";
    return {};
  }
  return callLapack(l, op, LapackRoutine(given[0]), given[1], given[2],
                    operands, llvm::map_to_vector(op.getResults(), elementOf));
}

/// Calls LAPACK for `op`, in f32 where its floats are narrower.
static Values callLapack(Lowering &l, Operation *op, LapackRoutine routine,
                         int64_t flags) {
  auto convert = [&](Value tensor, Type element) {
    if (elementOf(tensor) == element)
      return tensor;
    return l.mapElements(
        typeOf(tensor).clone(element), tensor,
        [&](const Scalars &x) { return scalar::resize(x[0], element); });
  };
  auto widen = [](Value tensor) {
    return getArithmeticType(elementOf(tensor));
  };
  Values operands;
  for (Value operand : op->getOperands())
    operands.push_back(convert(operand, widen(operand)));
  Values results =
      callLapack(l, op, routine, flags, rankOf(operands[0]) - 2, operands,
                 llvm::map_to_vector(op->getResults(), widen));
  for (auto [result, original] : llvm::zip_equal(results, op->getResults()))
    result = convert(result, elementOf(original));
  return results;
}

//===----------------------------------------------------------------------===//
// Cholesky
//===----------------------------------------------------------------------===//

/// `value` with each part divided by the float `divisor`.
static Scalar divideByReal(Scalar value, Scalar divisor) {
  if (!isa<ComplexType>(value.getType()))
    return value / divisor;
  auto [re, im] = scalar::split(value);
  return scalar::join({re / divisor, im / divisor});
}

/// Writes the lower triangle of `factor`, a column at a time, and gives `info`.
static Scalar factorCholesky(Lowering &l, MixedSize n,
                             function_ref<Scalar(Scalar, Scalar)> a,
                             const Subarray &factor) {
  auto remainder = [&](Scalar i, Scalar j) {
    return l.fold(0, j, a(i, j), [&](Scalar k, Scalar rest) {
      Scalar entry = factor(i, k);
      return rest - entry * conjugate(factor(j, k));
    });
  };
  Scalar success = l.constant(l.getI32Type(), 0);
  return l.fold(0, n, success, [&](Scalar j, Scalar info) {
    Scalar square = remainder(j, j);
    Scalar root = scalar::sqrt(realPart(square));
    factor.set({j, j}, emitConvert(root, root.getType(), square.getType()));
    l.loop(j + 1, n, [&](Scalar i) {
      factor.set({i, j}, divideByReal(remainder(i, j), root));
    });
    Scalar failed = ~(root > 0);
    return noteFailure(info, failed, j + 1);
  });
}

Values lowerCholesky(Lowering &l, CholeskyOp op) {
  Batch batch(l, op.getA(), 2);
  MixedSize n = l.sizes(op.getA()).back();
  bool lower = op.getLower();
  if (!isSmall(n, batch.getCount()))
    return callLapack(l, op, LapackRoutine::Potrf,
                      lower ? LapackFlags::Lower : 0);

  Value input = batch.flatten(op.getA());
  Type element = getElementTypeOrSelf(input), wide = getArithmeticType(element);
  // The upper factor is the transpose of the lower factor of the transpose.
  auto orient = [&](Scalar i, Scalar j) {
    return lower ? SmallVector<Term>{i, j} : SmallVector<Term>{j, i};
  };
  auto body = [&](const Scalars &point, ValueRange outputs) {
    Subarray a(l, input, point), result(l, outputs[0], point);
    Subarray factor(l, l.scratch({n, n}, wide));
    Scalar info = factorCholesky(
        l, n, [&](Scalar i, Scalar j) { return a(orient(i, j)); }, factor);
    Scalar succeeded = eq(info, 0), failure = notANumber(l, wide);
    l.loop(0, n, [&](Scalar i) {
      l.loop(0, i + 1, [&](Scalar j) {
        // On the diagonal, the second write stands.
        result.set(orient(j, i), 0);
        result.set(orient(i, j), select(succeeded, factor(i, j), failure));
      });
    });
    l.write(outputs[1], point, info);
  };
  Values inits{batch.empty({n, n}, element), batch.empty({}, l.getI32Type())};
  return batch.restore(op, l.procedure(batch.shape(), inits, body));
}

//===----------------------------------------------------------------------===//
// LU
//===----------------------------------------------------------------------===//

/// The first row, from `k` on, with the largest entry in column `k`, as an i32.
static Scalar findPivot(Lowering &l, const Subarray &a, int64_t rows,
                        Scalar k) {
  auto toI32 = [&](Scalar i) { return l.fromIndex(i, l.getI32Type()); };
  auto keepLarger = [&](Scalar i, const Scalars &best) {
    Scalar size = pivotSize(a(i, k)), isLarger = size > best[1];
    return Scalars{select(isLarger, toI32(i), best[0]),
                   select(isLarger, size, best[1])};
  };
  Scalars diagonal{toI32(k), pivotSize(a(k, k))};
  return l.foldAll(k + 1, rows, diagonal, keepLarger)[0];
}

static void exchangeRows(Lowering &l, const Subarray &a, int64_t columns,
                         Scalar k, Scalar pivot) {
  Scalar row = l.toIndex(pivot);
  l.loop(0, columns, [&](Scalar j) {
    Scalar upper = a(k, j), lower = a(row, j);
    a.set({k, j}, lower);
    a.set({row, j}, upper);
  });
}

/// Visits every row below `k`, which in lanes costs less than a scatter.
static void exchangeRowsBySelects(Lowering &l, const Subarray &a, int64_t rows,
                                  int64_t columns, Scalar k, Scalar pivot) {
  l.loop(k + 1, rows, [&](Scalar i) {
    Scalar isPivot = eq(pivot, l.fromIndex(i, pivot.getType()));
    l.loop(0, columns, [&](Scalar j) {
      Scalar upper = a(k, j), lower = a(i, j);
      a.set({k, j}, select(isPivot, lower, upper));
      a.set({i, j}, select(isPivot, upper, lower));
    });
  });
}

/// Clears column `k` below the diagonal, and leaves the multipliers there.
/// Gives whether the pivot is zero, as the rest of the column then is.
static Scalar eliminateColumn(Lowering &l, const Subarray &a, int64_t rows,
                              int64_t columns, Scalar k) {
  Scalar pivot = a(k, k), isZero = eq(pivot, 0);
  Scalar divisor = select(isZero, 1, pivot);
  l.loop(k + 1, rows, [&](Scalar i) {
    Scalar multiplier = a(i, k) / divisor;
    a.set({i, k}, multiplier);
    l.loop(k + 1, columns, [&](Scalar j) {
      Scalar entry = a(i, j);
      a.set({i, j}, entry - multiplier * a(k, j));
    });
  });
  return isZero;
}

Values lowerLu(Lowering &l, LuOp op) {
  Batch batch(l, op.getA(), 2);
  ArrayRef<int64_t> shape = shapeOf(op.getA()).take_back(2);
  if (llvm::is_contained(shape, 0))
    return giveNoSolution(l, op);
  int64_t rows = shape[0], columns = shape[1];
  if (!ShapedType::isStaticShape(shape) ||
      !isSmall(std::max(rows, columns), batch.getCount(), kLargestLuInLanes))
    return callLapack(l, op, LapackRoutine::Getrf, /*flags=*/0);
  int64_t steps = std::min(rows, columns);

  Value input = batch.flatten(op.getA());
  Type element = getElementTypeOrSelf(input), i32 = l.getI32Type();
  auto copy = [&](const Subarray &from, const Subarray &to) {
    l.loopNest(shape, [&](const Scalars &at) {
      to.set({at[0], at[1]}, from(at[0], at[1]));
    });
  };
  auto body = [&](const Scalars &point, ValueRange outputs) {
    Subarray a(l, l.scratch(shape, getArithmeticType(element)));
    copy({l, input, point}, a);
    auto step = [&](Scalar k, Scalar info) {
      Scalar pivot = findPivot(l, a, rows, k);
      Subarray(l, outputs[1], point).set({k}, pivot);
      if (batch.getCount() == 1)
        exchangeRows(l, a, columns, k, pivot);
      else
        exchangeRowsBySelects(l, a, rows, columns, k, pivot);
      Scalar isSingular = eliminateColumn(l, a, rows, columns, k);
      return noteFailure(info, isSingular, k + 1);
    };
    l.write(outputs[2], point, l.fold(0, steps, l.constant(i32, 0), step));
    copy(a, {l, outputs[0], point});
  };
  Values inits{batch.empty(shape, element), batch.empty({steps}, i32),
               batch.empty({}, i32)};
  return batch.restore(op, l.procedure(batch.shape(), inits, body));
}

//===----------------------------------------------------------------------===//
// Triangular solves
//===----------------------------------------------------------------------===//

static int64_t getLapackFlags(TriangularSolveOp op) {
  using namespace LapackFlags;
  return (op.getLeftSide() ? Left : 0) | (op.getLower() ? Lower : 0) |
         (op.getUnitDiagonal() ? UnitDiagonal : 0) |
         (op.getTransposeA() != Transposition::None ? Transpose : 0) |
         (op.getTransposeA() == Transposition::Adjoint ? Conjugate : 0);
}

/// Solves for one column of `b`, or on the right side for one row.
static void substitute(Lowering &l, TriangularSolveOp op, const Subarray &a,
                       const Subarray &b, const Subarray &x, Scalar vector) {
  MixedSize n = l.sizes(op.getA()).back();
  // x op(a) = b is op(a)' x' = b'.
  bool left = op.getLeftSide();
  bool transposed = (op.getTransposeA() != Transposition::None) == left;
  auto rowOf = [&](Scalar step) {
    return op.getLower() != transposed ? step : (n - 1) - step;
  };
  auto entry = [&](Scalar i, Scalar j) {
    Scalar value = transposed ? a(j, i) : a(i, j);
    return op.getTransposeA() == Transposition::Adjoint ? conjugate(value)
                                                        : value;
  };
  Type wide = getArithmeticType(getElementTypeOrSelf(op.getType()));
  Subarray known(l, l.scratch({n}, wide));
  l.loop(0, n, [&](Scalar step) {
    Scalar i = rowOf(step);
    SmallVector<Term> position{left ? i : vector, left ? vector : i};
    Scalar value = l.fold(0, step, b(position), [&](Scalar done, Scalar rest) {
      Scalar coefficient = entry(i, rowOf(done));
      return rest - coefficient * known(done);
    });
    if (!op.getUnitDiagonal())
      value = value / entry(i, i);
    known.set({step}, value);
    x.set(position, value);
  });
}

Values lowerTriangularSolve(Lowering &l, TriangularSolveOp op) {
  Batch batch(l, op.getA(), 2);
  MixedSize vectors = l.sizes(op.getB()).end()[op.getLeftSide() ? -1 : -2];
  if (!isSmall(l.sizes(op.getA()).back(), batch.getCount() * vectors))
    return callLapack(l, op, LapackRoutine::Trsm, getLapackFlags(op));

  // The lanes take the last dimension. Vectors are best: they share a matrix.
  bool vectorsLast =
      vectors.getKnownOr(kManyProblems) >=
      std::min(batch.getCount().getKnownOr(kManyProblems), kManyProblems);
  MixedShape domain = batch.shape({vectors});
  if (!vectorsLast)
    std::swap(domain.front(), domain.back());
  Value a = batch.flatten(op.getA()), b = batch.flatten(op.getB());
  auto body = [&](Scalars point, ValueRange outputs) {
    if (!vectorsLast)
      std::swap(point.front(), point.back());
    Scalar vector = point.pop_back_val();
    substitute(l, op, {l, a, point}, {l, b, point}, {l, outputs[0], point},
               vector);
  };
  return batch.restore(
      op, l.procedure(domain, l.empty(b.getType(), l.sizes(b)), body));
}

//===----------------------------------------------------------------------===//
// For a target with libraries of its own
//===----------------------------------------------------------------------===//

SmallVector<int64_t> getLapackCall(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op))
    return SmallVector<int64_t>(call.getCallee() == kLapackCallee
                                    ? call.getParameters()
                                    : ArrayRef<int64_t>());
  ArrayRef<int64_t> shape = shapeOf(op->getOperand(0));
  int64_t problems = ShapedType::getNumElements(shape.drop_back(2));
  int64_t order = *llvm::max_element(shape.take_back(2)), flags = 0;
  LapackRoutine routine = LapackRoutine::Getrf;
  if (auto cholesky = dyn_cast<CholeskyOp>(op)) {
    routine = LapackRoutine::Potrf;
    flags = cholesky.getLower() ? LapackFlags::Lower : 0;
  } else if (auto solve = dyn_cast<TriangularSolveOp>(op)) {
    routine = LapackRoutine::Trsm;
    flags = getLapackFlags(solve);
    problems *= shapeOf(solve.getB()).end()[solve.getLeftSide() ? -1 : -2];
  }
  if (isSmall(order, problems,
              isa<LuOp>(op) ? kLargestLuInLanes : kLargestInLanes))
    return {};
  auto widen = [](ValueRange tensors) {
    return llvm::map_to_vector(tensors, [](Value tensor) -> Type {
      return typeOf(tensor).clone(getArithmeticType(elementOf(tensor)));
    });
  };
  return getLapackParameters(routine, flags, shape.size() - 2,
                             widen(op->getOperands()), widen(op->getResults()));
}

} // namespace mlir::topt
