//===- TridiagonalTree.cpp - Dominant systems, with many threads on each --===//
//
// A chunk of rows is summed up by what its first and its last unknown are,
// given the two unknowns just outside it. Two neighbouring chunks join into
// one, so a tree of joins reaches the whole system, outside which all is zero.
// On the way back down, each joint gives the two unknowns on either side of it.
//
// The lowest joins are in a thread's registers, and the next among the threads
// of a team, in one block. If a system needs several teams, their chunks are
// the leaves of a higher tree, and each team climbs its own a second time.
//
// No rows are exchanged, which is safe when they are diagonally dominant.
//
//===----------------------------------------------------------------------===//

#include "Support/Types.h"
#include "Target/GPU/Lowerings/Chunks.h"
#include "Target/GPU/Lowerings/Lowerings.h"
#include "Target/GPU/Threads.h"

namespace mlir::topt {
namespace {

/// How the leaves of one level of the tree are shared out.
struct Level {
  int64_t leaves;
  /// A tile is the leaves of one team.
  int64_t perThread, team, tiles;
};

/// What one thread works on. Those without work repeat that of another.
struct Seat {
  Scalar thread, firstUnit;
  Scalar system, group, tile, firstLeaf;
  Scalar hasWork, leadsTeam;
};

class TreeSolver {
public:
  explicit TreeSolver(const TridiagonalSystems &systems);
  Values solve() { return solveLevel(lowest, /*chunks=*/{}); }

private:
  using BodyFn = function_ref<void(const Seat &, ValueRange outputs)>;

  Level plan(int64_t leaves, int64_t mostPerThread) const;
  Values forEachThread(const Level &level, ValueRange inits, BodyFn body) const;
  Value makeTable(int64_t fields, int64_t length) const;

  void forEachStaged(
      const Seat &seat, int64_t length,
      function_ref<void(const Scalars &slot, const Scalars &at)> visit) const;
  Value stage(const Seat &seat, Value tensor) const;
  /// The four operands of the rows in shared memory, or nothing.
  Values stageRows(const Seat &seat) const;
  Equation readRow(const Seat &seat, ValueRange staged, int64_t i) const;
  void writeRows(const Seat &seat, ValueRange staged, ArrayRef<Ends> ends,
                 Value x) const;
  JoinTree climb(const Level &level, const Seat &seat, Value chunks,
                 ValueRange staged) const;

  Value summarize(const Level &level, Value chunks) const;
  Values solveLevel(const Level &level, Value chunks) const;

  const TridiagonalSystems &systems;
  Lowering &l;
  /// A thread has a group of `width` right-hand sides. So many neighbouring
  /// threads, the `lanes`, have the same rows of neighbouring groups.
  int64_t width, groups, lanes;
  Level lowest{};
};

} // namespace

TreeSolver::TreeSolver(const TridiagonalSystems &systems)
    : systems(systems), l(systems.l) {
  constexpr int64_t kThreadBytes = 128;
  int64_t bytes = getElementBytes(systems.element);
  width = systems.columns * bytes <= kSectorBytes / 2 ? systems.columns : 1;
  groups = systems.columns / width;
  lanes = std::min(roundUpToPower(groups), kSectorBytes / bytes);
  // Rows that are not staged are limited by the registers alone.
  lowest = plan(systems.rows,
                (groups == 1 ? 1 : 2) * kThreadBytes / ((3 + width) * bytes));
}

Level TreeSolver::plan(int64_t leaves, int64_t mostPerThread) const {
  using llvm::divideCeilSigned;
  int64_t threads = roundUpToPower(divideCeilSigned(leaves, mostPerThread));
  // Each level of a team's tree keeps its joint in registers.
  bool isWide = getElementBytes(systems.element) > 8;
  int64_t team = std::min(threads, isWide ? kWarpSize : kBlockSize / lanes);
  int64_t tiles = divideCeilSigned(leaves, team * mostPerThread);
  int64_t perThread = divideCeilSigned(leaves, team * tiles);
  return {leaves, std::max<int64_t>(perThread, 2), team, tiles};
}

/// A unit is a team and those beside it in its lanes.
Values TreeSolver::forEachThread(const Level &level, ValueRange inits,
                                 BodyFn body) const {
  int64_t perBlock = kBlockSize / (level.team * lanes);
  SmallVector<int64_t> units{systems.batch.size(), level.tiles,
                             llvm::divideCeilSigned(groups, lanes)};
  int64_t count = ShapedType::getNumElements(units);
  auto findSeat = [&](const Scalars &point, ValueRange outputs) {
    Scalars place = l.delinearize(point[1], {perBlock, level.team, lanes});
    Scalar firstUnit = point[0] * perBlock, unit = firstUnit + place[0];
    Scalars at = l.delinearize(minimum(unit, count - 1), units);
    Scalar group = at[2] * lanes + place[2];
    Scalar hasWork = l.all({unit < count, group < groups});
    body({point[1], firstUnit, at[0], minimum(group, groups - 1), at[1],
          (at[1] * level.team + place[1]) * level.perThread, hasWork,
          l.all({hasWork, eq(place[1], 0)})},
         outputs);
  };
  return l.procedure({llvm::divideCeilSigned(count, perBlock), kBlockSize},
                     inits, findSeat);
}

Value TreeSolver::makeTable(int64_t fields, int64_t length) const {
  return l.empty(RankedTensorType::get(
      {fields, systems.batch.size(), length, groups}, systems.element));
}

static Scalars readFields(Lowering &l, Value table, const Seat &seat,
                          Scalar position) {
  return llvm::map_to_vector<4>(llvm::seq(shapeOf(table)[0]), [&](int64_t i) {
    return l.at(table, {l.index(i), seat.system, position, seat.group});
  });
}

static void writeFields(Lowering &l, Value table, const Seat &seat,
                        Scalar position, const Scalars &fields) {
  for (auto [i, field] : llvm::enumerate(fields))
    l.write(table, {l.index(i), seat.system, position, seat.group}, field);
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

/// With one group, a thread's rows are neighbours in memory. So the block moves
/// them in order, through shared memory that has a line for each thread. `at`
/// is a system, a row and a column, which may not exist.
void TreeSolver::forEachStaged(
    const Seat &seat, int64_t length,
    function_ref<void(const Scalars &, const Scalars &)> visit) const {
  int64_t line = lowest.perThread * length;
  int64_t tileRows = lowest.team * lowest.perThread;
  for (int64_t turn : llvm::seq(line)) {
    Scalar number = seat.thread + turn * kBlockSize;
    Scalar row = seat.firstUnit * tileRows + l.floorDiv(number, length);
    int64_t paddedRows = lowest.tiles * tileRows;
    visit({l.floorDiv(number, line), l.mod(number, line)},
          {l.floorDiv(row, paddedRows), l.mod(row, paddedRows),
           l.mod(number, length)});
  }
}

Value TreeSolver::stage(const Seat &seat, Value tensor) const {
  bool hasColumns = shapeOf(tensor).size() > shapeOf(systems.main).size();
  int64_t length = hasColumns ? width : 1;
  // With an odd length, the lines start in different banks.
  Value shared = emitSharedMemory(
      l, {kBlockSize, (lowest.perThread * length) | 1}, systems.element);
  forEachStaged(seat, length, [&](const Scalars &slot, const Scalars &at) {
    Subarray own =
        systems.getPart(tensor, minimum(at[0], systems.batch.size() - 1));
    Scalar row = minimum(at[1], systems.rows - 1);
    l.write(shared, slot, hasColumns ? own(row, at[2]) : own(row));
  });
  return shared;
}

Values TreeSolver::stageRows(const Seat &seat) const {
  if (groups != 1)
    return {};
  Values staged;
  for (Value operand :
       {systems.lower, systems.main, systems.upper, systems.rhs})
    staged.push_back(stage(seat, operand));
  emitBarrier(l);
  return staged;
}

/// One of a thread's rows, with zeros in the corners outside the matrix.
Equation TreeSolver::readRow(const Seat &seat, ValueRange staged,
                             int64_t i) const {
  Scalar number = seat.firstLeaf + i;
  Equation row;
  if (staged.empty()) {
    row = systems.readColumn(seat.system, minimum(number, systems.rows - 1),
                             seat.group);
  } else {
    auto own = [&](size_t operand) {
      return Subarray(l, staged[operand], seat.thread);
    };
    row = {own(0)(i), own(1)(i), own(2)(i)};
    for (int64_t column : llvm::seq(width))
      row.rhs.push_back(own(3)(i * width + column));
  }
  row.lower = select(eq(number, 0), 0, row.lower);
  row.upper = select(eq(number, systems.rows - 1), 0, row.upper);
  return row;
}

void TreeSolver::writeRows(const Seat &seat, ValueRange staged,
                           ArrayRef<Ends> ends, Value x) const {
  auto write = [&](Scalar exists, const Scalars &at, Scalar value) {
    l.when(l.all({exists, at[1] < systems.rows}),
           [&] { systems.getPart(x, at[0]).set({at[1], at[2]}, value); });
  };
  for (int64_t i : llvm::seq(lowest.perThread)) {
    const Scalars &unknowns = i == 0 ? ends[1].before : ends[i - 1].after;
    for (auto [column, value] : llvm::enumerate(unknowns)) {
      if (!staged.empty())
        Subarray(l, staged.back())
            .set({seat.thread, i * width + column}, value);
      else
        write(seat.hasWork, {seat.system, seat.firstLeaf + i, seat.group},
              value);
    }
  }
  if (staged.empty())
    return;
  emitBarrier(l);
  forEachStaged(seat, width, [&](const Scalars &slot, const Scalars &at) {
    write(at[0] < systems.batch.size(), at, l.read(staged.back(), slot));
  });
}

//===----------------------------------------------------------------------===//
// Levels
//===----------------------------------------------------------------------===//

/// Without `chunks`, the leaves are the rows.
JoinTree TreeSolver::climb(const Level &level, const Seat &seat, Value chunks,
                           ValueRange staged) const {
  SmallVector<Chunk> leaves;
  for (int64_t i : llvm::seq(level.perThread)) {
    Scalar leaf = seat.firstLeaf + i, inRange = minimum(leaf, level.leaves - 1);
    Chunk chunk = chunks ? Chunk(readFields(l, chunks, seat, inRange))
                         : Chunk::of(readRow(seat, staged, i));
    leaves.push_back(chunk.keepIf(leaf < level.leaves));
  }
  return {l, leaves, seat.thread, level.team, lanes};
}

/// The chunk of each tile.
Value TreeSolver::summarize(const Level &level, Value chunks) const {
  auto body = [&](const Seat &seat, ValueRange outputs) {
    JoinTree tree =
        climb(level, seat, chunks, chunks ? Values() : stageRows(seat));
    l.when(seat.leadsTeam, [&] {
      writeFields(l, outputs[0], seat, seat.tile, tree.getRoot().getFields());
    });
  };
  return forEachThread(level, makeTable(Chunk::countFields(width), level.tiles),
                       body)[0];
}

/// Gives `x`, or the ends of each of `chunks`; then which groups are unsafe.
Values TreeSolver::solveLevel(const Level &level, Value chunks) const {
  Values above;
  if (level.tiles > 1)
    above = solveLevel(plan(level.tiles, /*mostPerThread=*/2),
                       summarize(level, chunks));
  auto body = [&](const Seat &seat, ValueRange outputs) {
    Values staged = chunks ? Values() : stageRows(seat);
    JoinTree tree = climb(level, seat, chunks, staged);
    Scalars outside(2 * width, l.constant(systems.element, 0));
    if (!above.empty())
      outside = readFields(l, above[0], seat, seat.tile);
    else
      l.when(seat.leadsTeam, [&] {
        l.write(outputs[1], {seat.system, seat.group},
                tree.getRoot().isUnsafe());
      });
    SmallVector<Ends> ends = tree.descend(Ends(outside));
    if (!chunks)
      return writeRows(seat, staged, ends, outputs[0]);
    for (int64_t i : llvm::seq(level.perThread)) {
      Scalar leaf = seat.firstLeaf + i;
      l.when(l.all({seat.hasWork, leaf < level.leaves}), [&] {
        writeFields(l, outputs[0], seat, leaf, ends[i].getFields());
      });
    }
  };
  Values inits{chunks ? makeTable(2 * width, level.leaves)
                      : l.empty(systems.rhs.getType())};
  if (above.empty())
    inits.push_back(l.empty(
        RankedTensorType::get({systems.batch.size(), groups}, l.getI1Type())));
  Values results = forEachThread(level, inits, body);
  return {results[0], above.empty() ? results[1] : above[1]};
}

Values solveByTree(const TridiagonalSystems &systems) {
  return TreeSolver(systems).solve();
}

} // namespace mlir::topt
