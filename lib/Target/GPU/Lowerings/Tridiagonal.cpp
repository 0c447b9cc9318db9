//===- Tridiagonal.cpp - Tridiagonal systems on many threads --------------===//
//
// Systems are first solved by teams of threads, which cannot pivot. Those that
// need it, and very short ones, get a thread each.
//
// Such a thread walks along its system, but memory wants a warp to read one
// system's neighbouring rows. So the warp moves a few rows of all its systems
// at a time, through tiles in shared memory.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinearAlgebra/Tridiagonal.h"
#include "Support/Types.h"
#include "Target/GPU/Lowerings/Lowerings.h"
#include "Target/GPU/Threads.h"

namespace mlir::topt {
namespace {

/// The same few rows of one operand, for each system of a warp.
class Tile {
public:
  Tile(const TridiagonalSystems &systems, Scalar warp, Scalar lane,
       int64_t depth, int64_t columns)
      : systems(systems), l(systems.l), warp(warp), lane(lane), depth(depth),
        columns(columns),
        // With an odd length, the systems start in different banks.
        memory(emitSharedMemory(l, {kWarpSize, (depth * columns) | 1},
                                systems.element)) {}

  /// Of this thread's system.
  Scalar get(Scalar row, int64_t column = 0) const {
    return l.read(memory, {lane, l.mod(row, depth) * columns + column});
  }
  void set(Scalar row, int64_t column, Scalar value) const {
    l.write(memory, {lane, l.mod(row, depth) * columns + column}, value);
  }

  void load(Value tensor, Scalar firstRow) const {
    forEachElement(firstRow, [&](const Scalars &inTile, Scalars at) {
      // A thread without a system repeats the last one.
      at[0] = minimum(at[0], systems.batch.size() - 1);
      at[1] = minimum(at[1], systems.rows - 1);
      at.truncate(shapeOf(tensor).size());
      l.write(memory, inTile, l.at(tensor, at));
    });
  }

  void store(Value memref, Scalar firstRow) const {
    forEachElement(firstRow, [&](const Scalars &inTile, const Scalars &at) {
      l.when(l.all({at[0] < systems.batch.size(), at[1] < systems.rows}),
             [&] { l.write(memref, at, l.read(memory, inTile)); });
    });
  }

private:
  void forEachElement(
      Scalar firstRow,
      function_ref<void(const Scalars &, const Scalars &)> visit) const {
    l.loop(0, depth * columns, [&](Scalar turn) {
      Scalars at =
          l.delinearize(turn * kWarpSize + lane, {kWarpSize, depth, columns});
      visit({at[0], at[1] * columns + at[2]},
            {warp * kWarpSize + at[0], firstRow + at[1], at[2]});
    });
  }

  const TridiagonalSystems &systems;
  Lowering &l;
  Scalar warp, lane;
  int64_t depth, columns;
  Value memory;
};

} // namespace

/// `tried` is what `solveByTree` gave, or nothing.
static Values getInits(const TridiagonalSystems &systems, ValueRange tried) {
  Lowering &l = systems.l;
  return {tried.empty() ? l.empty(systems.rhs.getType()) : tried[0],
          systems.batch.empty({}, l.getI32Type())};
}

/// Whether a right-hand side is still to be solved for.
static Scalar isOpen(Lowering &l, ValueRange tried, Scalar system,
                     Scalar group) {
  return tried.empty() ? l.constant(l.getI1Type(), 1)
                       : l.at(tried[1], {system, group});
}

/// Every warp that has an open system solves all of its own.
static Values solveThroughTiles(const TridiagonalSystems &systems,
                                ValueRange tried) {
  Lowering &l = systems.l;
  int64_t count = systems.batch.size();
  int64_t depth =
      std::min(systems.rows, kLineBytes / getElementBytes(systems.element));
  auto solve = [&](const Scalars &point, Value result) {
    auto makeTile = [&](int64_t columns) {
      return Tile(systems, point[0], point[1], depth, columns);
    };
    Tile lower = makeTile(1), main = makeTile(1), upper = makeTile(1);
    Tile rhs = makeTile(systems.columns);
    auto atEdge = [&](Scalar row, function_ref<void()> move) {
      l.when(eq(l.mod(row, depth), 0), [&] {
        emitBarrier(l);
        move();
        emitBarrier(l);
      });
    };
    auto read = [&](Scalar row) {
      atEdge(row, [&] {
        lower.load(systems.lower, row);
        main.load(systems.main, row);
        upper.load(systems.upper, row);
        rhs.load(systems.rhs, row);
      });
      Equation equation{lower.get(row), main.get(row), upper.get(row)};
      for (int64_t column : llvm::seq(systems.columns))
        equation.rhs.push_back(rhs.get(row, column));
      return equation;
    };
    // The rows come last to first.
    auto write = [&](Scalar row, const Scalars &x) {
      for (int64_t column : llvm::seq(systems.columns))
        rhs.set(row, column, x[column]);
      atEdge(row, [&] { rhs.store(result, row); });
    };
    Elimination elimination = getElimination(systems);
    return elimination.solve(
        {l, l.scratch(elimination.getWorkspaceShape(), systems.element)}, read,
        write);
  };
  auto body = [&](const Scalars &point, ValueRange outputs) {
    Scalar system = point[0] * kWarpSize + point[1];
    Scalar isAnyOpen = l.constant(l.getI1Type(), 0);
    for (int64_t group : llvm::seq(tried.empty() ? 1 : shapeOf(tried[1])[1]))
      isAnyOpen = isAnyOpen |
                  isOpen(l, tried, minimum(system, count - 1), l.index(group));
    for (int64_t mask = 1; mask < kWarpSize && !tried.empty(); mask *= 2)
      isAnyOpen = isAnyOpen | shuffleXor(isAnyOpen, mask);
    Scalar info = l.choose(
        isAnyOpen, [&] { return solve(point, outputs[0]); },
        [&] { return l.constant(l.getI32Type(), 0); });
    l.when(system < count, [&] { l.write(outputs[1], system, info); });
  };
  return l.procedure({llvm::divideCeilSigned(count, kWarpSize), kWarpSize},
                     getInits(systems, tried), body);
}

/// A thread for each open right-hand side.
static Values solveOpenColumns(const TridiagonalSystems &systems,
                               ValueRange tried) {
  Lowering &l = systems.l;
  Elimination single = getElimination(systems);
  single.columns = 1;
  auto body = [&](const Scalars &point, ValueRange outputs) {
    Scalar system = point[0], column = point[1];
    auto own = [&](Value array) { return systems.getPart(array, system); };
    auto read = [&](Scalar i) { return systems.readColumn(system, i, column); };
    auto write = [&](Scalar i, const Scalars &x) {
      own(outputs[0]).set({i, column}, x[0]);
    };
    auto solve = [&] {
      return single.solve(
          {l, l.scratch(single.getWorkspaceShape(), systems.element)}, read,
          write);
    };
    Scalar group = shapeOf(tried[1])[1] == 1 ? l.index(0) : column;
    Scalar info = l.choose(isOpen(l, tried, system, group), solve,
                           [&] { return l.constant(l.getI32Type(), 0); });
    l.when(eq(column, 0), [&] { own(outputs[1]).set({}, info); });
  };
  return l.procedure({systems.batch.size(), systems.columns},
                     getInits(systems, tried), body);
}

Values lowerForGpu(Lowering &l, TridiagonalSolveOp op) {
  // With more right-hand sides, a thread for each of them reads in order.
  constexpr int64_t kMostColumns = 4, kFewSystems = 16, kFewRows = 16;
  TridiagonalSystems systems(l, op);
  if (systems.rows < 2 || systems.columns == 0)
    return {};
  Values tried = systems.rows < kFewRows ? Values() : solveByTree(systems);
  // Fewer rows than these stay in the cache, and may be a step of a sequence.
  constexpr int64_t kManyRows = 1 << 13;
  int64_t count = systems.batch.size();
  if (systems.columns <= kMostColumns && count >= kFewSystems &&
      count * systems.rows >= kManyRows)
    return systems.batch.restore(op, solveThroughTiles(systems, tried));
  if (tried.empty())
    return {};
  return systems.batch.restore(op, solveOpenColumns(systems, tried));
}

} // namespace mlir::topt
