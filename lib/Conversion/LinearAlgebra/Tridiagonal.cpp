//===- Tridiagonal.cpp - Elimination with a system or a column in a lane --===//
//
// The arithmetic is that of LAPACK's gtsv. Step i has two rows in hand, what is
// left of the rows above and row i. One becomes row i - 1 of the upper factor
// U, and clears the first entry of the other. An imagined row `x[-1] = 0` gives
// step 0 its pair, so one loop reads all the rows.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinearAlgebra/Tridiagonal.h"

namespace mlir::topt {

/// More right-hand sides than these share one factorisation, and take a lane
/// each.
static constexpr int64_t kMostColumnsInRegisters = 4;

/// Scratch is repeated for each lane and thread, which long systems cannot
/// afford. They work in a tensor.
static constexpr int64_t kMostRowsInScratch = 1 << 13;

TridiagonalSystems::TridiagonalSystems(Lowering &l, TridiagonalSolveOp op)
    : l(l), batch(l, op.getMain(), 1), lower(batch.flatten(op.getLower())),
      main(batch.flatten(op.getMain())), upper(batch.flatten(op.getUpper())),
      rhs(batch.flatten(op.getRhs())), element(getElementTypeOrSelf(rhs)),
      rows(shapeOf(main).back()), columns(shapeOf(rhs).back()),
      pivoting(!op.getNoPivoting()) {}

Equation TridiagonalSystems::read(ArrayRef<Scalar> system, Scalar i,
                                  int64_t width) const {
  auto at = [&](Value tensor) { return Subarray(l, tensor, system); };
  Equation equation{at(lower)(i), at(main)(i), at(upper)(i)};
  for (int64_t column : llvm::seq(width))
    equation.rhs.push_back(at(rhs)(i, column));
  return equation;
}

namespace {

/// What a step does to the two rows, and so to each right-hand side.
struct Step {
  /// Whether the row from above is the pivot.
  Scalar keepsOrder;
  Scalar multiplier;

  /// Gives the pivot row's entry, and leaves the other row's in `above`.
  Scalar apply(Scalar &above, Scalar below) const {
    Scalar pivot = select(keepsOrder, above, below);
    Scalar other = select(keepsOrder, below, above);
    above = other - multiplier * pivot;
    return pivot;
  }
};

/// The entries of a row of U, then its right-hand sides. Without pivoting there
/// is no fill.
enum Field : uint8_t { Diagonal, Upper, Fill, FirstRhs };

/// Gets row i - 1 of U, and the step that made it. The last call has no step.
using FactorRowFn =
    function_ref<void(Scalar i, const Scalars &row, std::optional<Step> step)>;

} // namespace

/// Gives `info`.
static Scalar sweepDown(const Elimination &system, Elimination::ReadFn read,
                        FactorRowFn keep) {
  Lowering &l = system.l;
  Scalar zero = l.constant(system.element, 0);
  // The row from above, then `info`.
  Scalars initial(FirstRhs + system.columns, zero);
  initial[Diagonal] = l.constant(system.element, 1);
  initial.push_back(l.constant(l.getI32Type(), 0));
  Scalars last =
      l.foldAll(0, system.rows, initial, [&](Scalar i, Scalars above) {
        Equation below = read(i);
        Scalar lower = select(eq(i, 0), zero, below.lower);
        Scalar keeps = l.constant(l.getI1Type(), 1);
        if (system.pivoting) {
          Scalar size = pivotSize(above[Diagonal]);
          keeps = size >= pivotSize(lower);
        }
        Scalars row{select(keeps, above[Diagonal], lower)};
        Step step{keeps, select(keeps, lower, above[Diagonal]) / row[Diagonal]};
        row.push_back(step.apply(above[Upper], below.main));
        row.push_back(select(keeps, zero, below.upper));
        above[Diagonal] = above[Upper];
        above[Upper] =
            select(keeps, below.upper, -step.multiplier * below.upper);
        for (auto [column, rhs] : llvm::enumerate(below.rhs))
          row.push_back(step.apply(above[FirstRhs + column], rhs));
        keep(i, row, step);
        above.back() = noteFailure(above.back(), eq(row[Diagonal], 0), i);
        return above;
      });
  Scalar end = l.index(system.rows), info = last.pop_back_val();
  info = noteFailure(info, eq(last[Diagonal], 0), end);
  // The sweep up carries this NaN to every row.
  Scalar succeeded = eq(info, 0);
  last[Diagonal] =
      select(succeeded, last[Diagonal], notANumber(l, system.element));
  keep(end, last, std::nullopt);
  return info;
}

/// `factorRow(i)` is row i of U.
static void sweepUp(const Elimination &system,
                    function_ref<Scalars(Scalar)> factorRow,
                    Elimination::WriteFn write) {
  Lowering &l = system.l;
  int64_t columns = system.columns;
  // x[i + 1], then x[i + 2].
  Scalars zeros(2 * columns, l.constant(system.element, 0));
  l.foldAll(0, system.rows, zeros, [&](Scalar done, const Scalars &known) {
    Scalar i = (system.rows - 1) - done;
    Scalars row = factorRow(i), x;
    // The corner of `upper` has ended up in these two places.
    Scalar upper = select(done < 1, 0, row[Upper]);
    Scalar fill = select(done < 2, 0, row[Fill]);
    for (int64_t column : llvm::seq(columns)) {
      Scalar rest = row[FirstRhs + column];
      if (system.pivoting)
        rest = rest - fill * known[columns + column];
      x.push_back((rest - upper * known[column]) / row[Diagonal]);
    }
    write(i, x);
    x.append(known.begin(), known.begin() + columns);
    return x;
  });
}

MixedShape Elimination::getWorkspaceShape() const {
  return {rows + 1, FirstRhs + columns};
}

Scalar Elimination::solve(const Subarray &workspace, ReadFn read,
                          WriteFn write) const {
  auto keep = [&](Scalar i, const Scalars &row, std::optional<Step>) {
    workspace.setRow(i, row);
  };
  auto factorRow = [&](Scalar i) {
    Scalars row;
    for (int64_t field : llvm::seq(FirstRhs + columns))
      row.push_back(workspace(i + 1, field));
    return row;
  };
  Scalar info = sweepDown(*this, read, keep);
  sweepUp(*this, factorRow, write);
  return info;
}

Elimination getElimination(const TridiagonalSystems &systems) {
  return {systems.l, systems.element, systems.countRows(), systems.columns,
          systems.pivoting};
}

Values makeFactorStores(const TridiagonalSystems &systems) {
  return {systems.batch.empty({systems.countRows(), 2}, systems.element),
          systems.batch.empty({systems.countRows()}, systems.element)};
}

/// The right-hand sides of U wait in `x`. If each row `isDivided` by its
/// diagonal, two numbers are left to keep, and the sweep up has no division.
static Scalar sweepInPlace(const TridiagonalSystems &systems,
                           ArrayRef<Scalar> system, ValueRange factorStores,
                           Value x, bool isDivided) {
  Lowering &l = systems.l;
  Subarray factors(l, factorStores[0], system), unknowns(l, x, system);
  Subarray diagonal(l, factorStores[1], system);
  auto write = [&](Scalar i, const Scalars &row) { unknowns.setRow(i, row); };
  auto keep = [&](Scalar i, Scalars row, std::optional<Step>) {
    // Row 0 replaces the imagined row.
    i = maximum(i - 1, 0);
    if (isDivided)
      for (Scalar &entry : llvm::drop_begin(row))
        entry = entry / row[Diagonal];
    else
      diagonal.set({i}, row[Diagonal]);
    factors.set({i, 0}, row[Upper]);
    factors.set({i, 1}, row[Fill]);
    write(i, Scalars(llvm::drop_begin(row, FirstRhs)));
  };
  auto factorRow = [&](Scalar i) {
    Scalars row{isDivided ? l.constant(systems.element, 1) : diagonal(i),
                factors(i, 0), factors(i, 1)};
    for (int64_t column : llvm::seq(systems.columns))
      row.push_back(unknowns(i, column));
    return row;
  };
  Elimination elimination = getElimination(systems);
  Scalar info = sweepDown(
      elimination,
      [&](Scalar i) { return systems.read(system, i, systems.columns); }, keep);
  sweepUp(elimination, factorRow, write);
  return info;
}

Scalar solveInPlace(const TridiagonalSystems &systems, ArrayRef<Scalar> system,
                    ValueRange factorStores, Value x) {
  Lowering &l = systems.l;
  Scalar info =
      sweepInPlace(systems, system, factorStores, x, /*isDivided=*/true);
  // Dividing a row by a tiny diagonal can overflow where the solution does not.
  // The sweep up carries that to the first row.
  Scalar mayHaveOverflowed = l.constant(l.getI1Type(), 0);
  for (int64_t column : llvm::seq(systems.columns))
    mayHaveOverflowed =
        mayHaveOverflowed | ~hasFiniteSize(Subarray(l, x, system)(0, column));
  l.when(mayHaveOverflowed & eq(info, 0), [&] {
    sweepInPlace(systems, system, factorStores, x, /*isDivided=*/false);
  });
  return info;
}

static Scalar solveInScratch(const TridiagonalSystems &systems,
                             ArrayRef<Scalar> system, Value x) {
  Lowering &l = systems.l;
  auto read = [&](Scalar i) {
    return systems.read(system, i, systems.columns);
  };
  auto write = [&](Scalar i, const Scalars &values) {
    Subarray(l, x, system).setRow(i, values);
  };
  Elimination elimination = getElimination(systems);
  Value workspace = l.scratch(elimination.getWorkspaceShape(), systems.element);
  return elimination.solve({l, workspace}, read, write);
}

/// An instance for each system.
static Values solveEachSystem(const TridiagonalSystems &systems) {
  Lowering &l = systems.l;
  const Batch &batch = systems.batch;
  Values inits{systems.makeEmptySolution(), batch.empty({}, l.getI32Type())};
  bool isLong = !systems.countRows().isAtMost(kMostRowsInScratch);
  if (isLong)
    inits.append(makeFactorStores(systems));
  auto body = [&](const Scalars &system, ValueRange outputs) {
    auto solve = [&] {
      return isLong ? solveInPlace(systems, system, outputs.drop_front(2),
                                   outputs[0])
                    : solveInScratch(systems, system, outputs[0]);
    };
    l.write(outputs[1], system,
            l.choose(l.index(systems.countRows()) > 0, solve,
                     [&] { return l.constant(l.getI32Type(), 0); }));
  };
  return l.procedure(batch.shape(), inits, body);
}

/// Gives, for each step, its row of U and multiplier, and whether it keeps the
/// order; then `info`.
static Values factor(const TridiagonalSystems &systems) {
  Lowering &l = systems.l;
  const Batch &batch = systems.batch;
  Elimination matrix = getElimination(systems);
  matrix.columns = 0;
  auto body = [&](const Scalars &system, ValueRange outputs) {
    auto keep = [&](Scalar i, Scalars row, std::optional<Step> step) {
      if (step) {
        row.push_back(step->multiplier);
        Subarray(l, outputs[1], system).set({i}, step->keepsOrder);
      }
      Subarray(l, outputs[0], system).setRow(i, row);
    };
    auto read = [&](Scalar i) { return systems.read(system, i, /*width=*/0); };
    l.write(outputs[2], system, sweepDown(matrix, read, keep));
  };
  Values inits{
      batch.empty({systems.countRows() + 1, FirstRhs + 1}, systems.element),
      batch.empty({systems.countRows()}, l.getI1Type()),
      batch.empty({}, l.getI32Type())};
  return l.procedure(batch.shape(), inits, body);
}

/// Factors each matrix once, and has an instance for each right-hand side.
static Values solveEachColumn(const TridiagonalSystems &systems) {
  Lowering &l = systems.l;
  Values factored = factor(systems);
  Elimination single = getElimination(systems);
  single.columns = 1;
  auto body = [&](Scalars system, ValueRange outputs) {
    Scalar column = system.pop_back_val();
    Subarray factors(l, factored[0], system), orders(l, factored[1], system);
    Subarray rhs(l, systems.rhs, system), x(l, outputs[0], system);
    // The right-hand side of U, with the imagined row first.
    Subarray y(l, l.scratch({systems.countRows() + 1}, systems.element));
    auto replay = [&](Scalar i, Scalar above) {
      Step step{systems.pivoting ? orders(i) : l.constant(l.getI1Type(), 1),
                factors(i, +FirstRhs)};
      y.set({i}, step.apply(above, rhs(i, column)));
      return above;
    };
    y.set(
        {systems.countRows()},
        l.fold(0, systems.countRows(), l.constant(systems.element, 0), replay));
    auto factorRow = [&](Scalar i) {
      Scalar at = i + 1;
      return Scalars{factors(at, +Diagonal), factors(at, +Upper),
                     factors(at, +Fill), y(at)};
    };
    sweepUp(single, factorRow, [&](Scalar i, const Scalars &values) {
      x.set({i, column}, values[0]);
    });
  };
  Values x = l.procedure(systems.batch.shape(l.sizes(systems.rhs).back()),
                         systems.makeEmptySolution(), body);
  return {x[0], factored[2]};
}

Values lowerTridiagonalSolve(Lowering &l, TridiagonalSolveOp op) {
  if (shapeOf(op.getMain()).back() == 0)
    return giveNoSolution(l, op);
  TridiagonalSystems systems(l, op);
  Values results;
  if (systems.columns == 0)
    results = {systems.makeEmptySolution(), factor(systems).back()};
  else if (ShapedType::isDynamic(systems.columns) ||
           systems.columns > kMostColumnsInRegisters)
    results = solveEachColumn(systems);
  else if (shouldPartition(systems))
    results = solveByPartition(systems);
  else
    results = solveEachSystem(systems);
  return systems.batch.restore(op, results);
}

} // namespace mlir::topt
