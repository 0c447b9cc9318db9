//===- Tridiagonal.cpp - Tridiagonal systems on many threads --------------===//
//
// A thread walks along its system, but memory wants a warp to read one system's
// neighbouring rows. So the warp moves a few rows of all its systems at a time,
// through tiles in shared memory. A few long systems are cut into chunks.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinearAlgebra/Tridiagonal.h"
#include "Conversion/GPU/Lowerings.h"
#include "Support/Threads.h"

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
      at.truncate(getShape(tensor).size());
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

/// The rows of a tile: a line of the cache, if a system has as many.
static int64_t getDepth(const TridiagonalSystems &systems) {
  constexpr int64_t kLineBits = 1024;
  auto complex = dyn_cast<ComplexType>(systems.element);
  int64_t bits = complex ? 2 * complex.getElementType().getIntOrFloatBitWidth()
                         : systems.element.getIntOrFloatBitWidth();
  return std::min(systems.rows, kLineBits / bits);
}

static Values solveThroughTiles(const TridiagonalSystems &systems) {
  Lowering &l = systems.l;
  int64_t depth = getDepth(systems), count = systems.batch.size();
  auto body = [&](const Scalars &point, ValueRange outputs) {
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
      atEdge(row, [&] { rhs.store(outputs[0], row); });
    };
    Elimination elimination = getElimination(systems);
    Scalar info = elimination.solve(
        {l, l.scratch(elimination.getWorkspaceShape(), systems.element)}, read,
        write);
    Scalar system = point[0] * kWarpSize + point[1];
    l.when(system < count, [&] { l.write(outputs[1], system, info); });
  };
  Values inits{l.empty(systems.rhs.getType()),
               systems.batch.empty({}, l.getI32Type())};
  return l.procedure({llvm::divideCeilSigned(count, kWarpSize), kWarpSize},
                     inits, body);
}

/// A table has the three diagonals, and then the right-hand sides.
constexpr int64_t kFirstRhs = 3;

static Equation readRow(const Subarray &table, Scalar i, int64_t columns) {
  Equation row{table(0, i), table(1, i), table(2, i)};
  for (int64_t column : llvm::seq(columns))
    row.rhs.push_back(table(kFirstRhs + column, i));
  return row;
}

static void writeRow(const Subarray &table, Scalar i, const Equation &row) {
  Scalars fields{row.lower, row.main, row.upper};
  fields.append(row.rhs);
  for (auto [field, value] : llvm::enumerate(fields))
    table.set({field, i}, value);
}

/// Leaves `row` tied to the rows beyond its two neighbours.
static Equation eliminateNeighbours(Equation row, const Equation &above,
                                    const Equation &below) {
  Scalar up = -row.lower / above.main, down = -row.upper / below.main;
  row.main = row.main + up * above.upper + down * below.lower;
  row.lower = up * above.lower;
  row.upper = down * below.upper;
  for (auto [rhs, first, second] : llvm::zip(row.rhs, above.rhs, below.rhs))
    rhs = rhs + up * first + down * second;
  return row;
}

/// Cyclic reduction: each level eliminates every other row that is left, and
/// the way back solves for them. The variant that needs no way back leaves
/// residuals a hundred times larger.
static Value reduceCyclically(const TridiagonalSystems &systems, int64_t rows,
                              PartitionOptions::ReadFn readFirst) {
  Lowering &l = systems.l;
  const Batch &batch = systems.batch;
  int64_t columns = systems.columns;
  Value table = batch.empty({kFirstRhs + columns, rows}, systems.element);
  // Replaces the rows from `first` on that are `step` apart.
  auto update = [&](int64_t first, int64_t step, auto getRow) {
    auto body = [&](Scalars system, ValueRange outputs) {
      Scalar i = system.pop_back_val() * step + first;
      Subarray own(l, outputs[0], system);
      auto read = [&](Scalar at) { return readRow(own, at, columns); };
      writeRow(own, i, getRow(system, i, read));
    };
    table =
        l.procedure(batch.shape({llvm::divideCeilSigned(rows - first, step)}),
                    table, body)[0];
  };
  update(0, 1, [&](const Scalars &system, Scalar i, auto) {
    return readFirst(system, i);
  });

  // A neighbour that does not exist has a factor of zero, so the row itself may
  // stand in for it.
  int64_t distance = 1;
  auto getAbove = [&](Scalar i) {
    return select(i < distance, i, i - distance);
  };
  auto getBelow = [&](Scalar i) {
    return select(i < rows - distance, i + distance, i);
  };
  for (; 2 * distance <= rows; distance *= 2)
    update(2 * distance - 1, 2 * distance,
           [&](const Scalars &, Scalar i, auto read) {
             Equation row = read(i), above = read(i - distance);
             return eliminateNeighbours(row, above, read(getBelow(i)));
           });
  for (; distance > 0; distance /= 2)
    update(distance - 1, 2 * distance,
           [&](const Scalars &, Scalar i, auto read) {
             Equation row = read(i), above = read(getAbove(i)),
                      below = read(getBelow(i));
             for (auto [x, first, second] :
                  llvm::zip(row.rhs, above.rhs, below.rhs))
               x = (x - row.lower * first - row.upper * second) / row.main;
             return row;
           });

  auto getUnknown = [&](Scalars system) {
    Scalar i = system.pop_back_val() - 1, column = system.pop_back_val();
    Scalar x = Subarray(l, table, system)(column + kFirstRhs, maximum(i, 0));
    return select(i < 0, 0, x);
  };
  return l.map(
      RankedTensorType::get(batch.shape({columns, rows + 1}), systems.element),
      getUnknown);
}

Values lowerTridiagonalSolveForGpu(Lowering &l, TridiagonalSolveOp op) {
  // With more right-hand sides, a thread for each of them reads in order.
  constexpr int64_t kMostColumns = 4, kFewSystems = 16, kShortestCut = 512,
                    kLongestChunk = 32;
  TridiagonalSystems systems(l, op);
  int64_t count = systems.batch.size();
  if (systems.rows < 2 || systems.columns == 0 ||
      systems.columns > kMostColumns)
    return {};
  if (systems.rows >= kShortestCut && systems.rows >= 32 * count &&
      count < 2 * kBlockSize)
    return systems.batch.restore(
        op, solveByPartition(systems, {kLongestChunk, reduceCyclically}));
  if (count < kFewSystems)
    return {};
  return systems.batch.restore(op, solveThroughTiles(systems));
}

} // namespace mlir::topt
