//===- TridiagonalPartition.cpp - One long system on all lanes and cores --===//
//
// The rows are cut into chunks, and z[p] is the unknown of the last row of
// chunk p. Each row that the chunks leave over counts as one more. There are
// four phases:
//
// 1. Each chunk is eliminated on its own, down to two equations.
// 2. These form a short tridiagonal system, which is solved for z.
// 3. Each chunk, now that both its ends are known, is solved on its own.
// 4. If that was not safe, the system is solved again, sequentially.
//
// No rows are exchanged, which is safe when they are diagonally dominant. A row
// that is not, or whose unknown is huge, puts a NaN in phase 1, and any NaN or
// infinity reaches z[0]. Phase 1 also notes the right-hand sides whose input
// has a NaN, for which phase 4 could do no better.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinearAlgebra/Tridiagonal.h"

namespace mlir::topt {

bool shouldPartition(const TridiagonalSystems &systems) {
  return systems.batch.getCount().isAtMost(7) &&
         ShapedType::isStatic(systems.rows) && systems.rows >= 2048;
}

namespace {

/// Rows from `firstRow` on. The flags say whether it has the matrix's corners.
struct Chunk {
  Scalar firstRow;
  int64_t length;
  Scalar isFirst, isLast;
};

/// x[i] = values - before z[p - 1] - after x[j], for each right-hand side. Here
/// i is a row of chunk p, and j a later row.
struct Relation {
  enum Field : uint8_t { Before, After, FirstValue };

  explicit Relation(ArrayRef<Scalar> fields)
      : before(fields[Before]), after(fields[After]),
        values(fields.drop_front(FirstValue)) {}
  void appendTo(Scalars &fields) const {
    fields.append({before, after});
    fields.append(values);
  }

  Scalar before, after;
  Scalars values;
};

class Partition {
public:
  explicit Partition(const TridiagonalSystems &systems);

  Values solve() const;

private:
  Chunk getLongChunk(Scalar number) const;
  Equation read(ArrayRef<Scalar> system, const Chunk &chunk, Scalar i) const;
  Scalars summarize(ArrayRef<Scalar> system, const Chunk &chunk) const;

  Value summarizeChunks() const;
  Equation readEnd(Value summaries, ArrayRef<Scalar> system,
                   Scalar chunk) const;
  Value solveEnds(Value summaries) const;
  Value solveChunks(Value ends) const;
  Scalar needsSolvingAgain(Value summaries, Value ends,
                           ArrayRef<Scalar> system) const;
  Values finish(Value summaries, Value ends, Value x) const;

  const TridiagonalSystems &systems;
  Lowering &l;
  int64_t relationSize;
  /// There are `count` long chunks, and `total` with the rows left over.
  int64_t length = 1, count = 0, total;
};

} // namespace

Partition::Partition(const TridiagonalSystems &systems)
    : systems(systems), l(systems.l),
      relationSize(Relation::FirstValue + systems.columns),
      total(systems.rows) {
  // Whole tiles and full lanes need no code for remainders. Among such splits,
  // the best leaves least to phase 2, which is sequential.
  constexpr int64_t tile = 16, lanes = 32, longestChunk = 256;
  for (int64_t rows = tile; rows <= longestChunk; rows += tile) {
    int64_t chunks = systems.rows / (rows * lanes) * lanes;
    int64_t ends = systems.rows - chunks * (rows - 1);
    if (ends < total)
      std::tie(length, count, total) = std::tuple(rows, chunks, ends);
  }
}

Chunk Partition::getLongChunk(Scalar number) const {
  return {number * length, length, eq(number, 0),
          total == count ? eq(number, count - 1)
                         : l.constant(l.getI1Type(), 0)};
}

/// Row `i` of a chunk, with zeros in the corners outside the matrix.
Equation Partition::read(ArrayRef<Scalar> system, const Chunk &chunk,
                         Scalar i) const {
  Equation row = systems.read(system, chunk.firstRow + i, systems.columns);
  row.lower = select(chunk.isFirst & eq(i, 0), 0, row.lower);
  row.upper = select(chunk.isLast & eq(i, chunk.length - 1), 0, row.upper);
  return row;
}

/// A row that is only just dominant must hang on the row above. Then every row
/// leads to a strictly dominant one, and the matrix is not singular.
Scalar isDominant(const Equation &row) {
  Scalar lower = abs(row.lower), main = abs(row.main);
  Scalar others = lower + abs(row.upper);
  Scalar isStrict = main > others, isWeak = main >= others;
  return isStrict | (isWeak & (lower > 0));
}

/// The influence of a chunk's end dies away, and would linger among the
/// subnormals, on which some CPUs are a hundred times slower.
static Scalar dropNegligible(Scalar weight) {
  Scalar size = pivotSize(weight);
  double negligible = size.getType().isF32() ? 0x1p-100 : 0x1p-960;
  return select(size < negligible, 0, weight);
}

/// Beside unknowns below this size, a weight that is dropped does not matter.
static double getLargestSafeUnknown(Scalar size) {
  return size.getType().isF32() ? 0x1p50 : 0x1p480;
}

/// Thomas's step: from the relation of the row above, that of `row`.
static Relation eliminate(Relation above, const Equation &row) {
  Scalar scale = 1 / (row.main - row.lower * above.after);
  above.before = dropNegligible(-row.lower * scale * above.before);
  above.after = row.upper * scale;
  for (auto [value, rhs] : llvm::zip_equal(above.values, row.rhs))
    value = (rhs - row.lower * value) * scale;
  return above;
}

/// Replaces x[j] in `relation` by what `next` says of it.
static Relation substitute(Relation relation, const Relation &next) {
  relation.before = relation.before - relation.after * next.before;
  for (auto [value, known] : llvm::zip_equal(relation.values, next.values))
    value = value - relation.after * known;
  relation.after = dropNegligible(-relation.after * next.after);
  return relation;
}

static Scalar isNan(Scalar value) { return ne(value, value); }

/// Relates a chunk's last row to the next row, and then its first to its last.
/// Then comes a probe for each right-hand side: NaN if its input has one.
Scalars Partition::summarize(ArrayRef<Scalar> system,
                             const Chunk &chunk) const {
  // x[-1] = z[p - 1], and x[0] = x[0].
  Scalars initial(2 * relationSize + systems.columns,
                  l.constant(systems.element, 0));
  initial[Relation::Before] = initial[relationSize + Relation::After] =
      l.constant(systems.element, -1);
  auto step = [&](Scalar i, const Scalars &carried) {
    Relation above(ArrayRef(carried).take_front(relationSize));
    Relation first(ArrayRef(carried).slice(relationSize, relationSize));
    Scalars probes(ArrayRef(carried).take_back(systems.columns));
    Equation row = read(system, chunk, i);
    Scalar isSafe = isDominant(row), main = pivotSize(row.main);
    Scalar limit = main * getLargestSafeUnknown(main);
    // A sum of magnitudes is NaN only if one of them is.
    Scalar total = pivotSize(row.lower) + pivotSize(row.upper);
    total = total + main;
    Scalar failure = notANumber(l, systems.element);
    for (auto [rhs, probe] : llvm::zip_equal(row.rhs, probes)) {
      Scalar size = pivotSize(rhs);
      probe = select(isNan(total + size), failure, probe);
      rhs = select(isSafe & (size < limit), rhs, failure);
    }
    Scalars next;
    eliminate(above, row).appendTo(next);
    substitute(first, above).appendTo(next);
    // The first row has no row above it in the chunk.
    Scalar isFirst = eq(i, 0);
    for (int64_t field : llvm::seq(relationSize, 2 * relationSize))
      next[field] = select(isFirst, carried[field], next[field]);
    next.append(probes);
    return next;
  };
  return l.foldAll(0, chunk.length, initial, step);
}

/// Phase 1.
Value Partition::summarizeChunks() const {
  auto keep = [&](ArrayRef<Scalar> system, Value summaries, Scalar number,
                  const Chunk &chunk) {
    for (auto [field, value] : llvm::enumerate(summarize(system, chunk)))
      Subarray(l, summaries, system).set({field, number}, value);
  };
  auto longChunk = [&](Scalars system, ValueRange outputs) {
    Scalar number = system.pop_back_val();
    keep(system, outputs[0], number, getLongChunk(number));
  };
  auto rowsLeftOver = [&](const Scalars &system, ValueRange outputs) {
    l.loop(count, total, [&](Scalar number) {
      keep(system, outputs[0], number,
           {number + (systems.rows - total), /*length=*/1,
            l.constant(l.getI1Type(), 0), eq(number, total - 1)});
    });
  };
  const Batch &batch = systems.batch;
  Value empty =
      batch.empty({2 * relationSize + systems.columns, total}, systems.element);
  Value summaries = l.procedure(batch.shape({count}), empty, longChunk)[0];
  return total == count
             ? summaries
             : l.procedure(batch.shape(), summaries, rowsLeftOver)[0];
}

/// The equation for z[chunk].
Equation Partition::readEnd(Value summaries, ArrayRef<Scalar> system,
                            Scalar chunk) const {
  Subarray summary(l, summaries, system);
  auto readRelation = [&](int64_t firstField, Scalar chunk) {
    Scalars fields;
    for (int64_t field : llvm::seq(relationSize))
      fields.push_back(summary(firstField + field, chunk));
    return Relation(fields);
  };
  Relation last = readRelation(0, chunk);
  // The last chunk's `after` is 0, so any relation will do as its next.
  Relation next = readRelation(relationSize, minimum(chunk + 1, total - 1));
  Equation row{last.before, 1 - last.after * next.before,
               -last.after * next.after};
  for (auto [value, known] : llvm::zip_equal(last.values, next.values))
    row.rhs.push_back(value - last.after * known);
  return row;
}

/// Phase 2. Gives z[-1], which is 0, and then z.
Value Partition::solveEnds(Value summaries) const {
  Elimination reduced{l, systems.element, total, systems.columns,
                      /*pivoting=*/false};
  auto body = [&](const Scalars &system, ValueRange outputs) {
    Subarray ends(l, outputs[0], system);
    auto read = [&](Scalar chunk) { return readEnd(summaries, system, chunk); };
    auto write = [&](Scalar chunk, const Scalars &z) {
      for (auto [column, value] : llvm::enumerate(z))
        ends.set({column, chunk + 1}, value);
    };
    write(l.index(-1),
          Scalars(systems.columns, l.constant(systems.element, 0)));
    reduced.solve({l, outputs[1], system}, read, write);
  };
  const Batch &batch = systems.batch;
  Values inits{batch.empty({systems.columns, total + 1}, systems.element),
               batch.empty(reduced.getWorkspaceShape(), systems.element)};
  return l.procedure(batch.shape(), inits, body)[0];
}

/// Phase 3. Reading the rows again costs less than keeping phase 1's results.
Value Partition::solveChunks(Value ends) const {
  auto body = [&](Scalars system, ValueRange outputs) {
    Scalar number = system.pop_back_val();
    Chunk chunk = getLongChunk(number);
    Scalar zero = l.constant(systems.element, 0);
    // x[i] = values - after x[i + 1], with z[p - 1] inside the values.
    auto readSolved = [&](int64_t offset) {
      Scalars fields{zero, zero};
      for (int64_t column : llvm::seq(systems.columns))
        fields.push_back(Subarray(l, ends, system)(column, number + offset));
      return fields;
    };
    Subarray kept(l, l.scratch({length, 1 + systems.columns}, systems.element));
    auto keep = [&](Term i, const Scalars &fields) {
      for (auto [field, value] : llvm::enumerate(llvm::drop_begin(fields)))
        kept.set({i, field}, value);
    };
    l.foldAll(0, length, readSolved(0), [&](Scalar i, const Scalars &above) {
      Scalars next;
      eliminate(Relation(above), read(system, chunk, i)).appendTo(next);
      next[Relation::Before] = zero;
      keep(i, next);
      return next;
    });
    keep(length - 1, readSolved(1));

    auto substituteBack = [&](Scalar done, Scalars known) {
      Scalar i = (length - 1) - done, after = kept(i, 0);
      Scalar row = chunk.firstRow + i;
      for (auto [column, value] : llvm::enumerate(known)) {
        Scalar rest = kept(i, 1 + column);
        value = rest - after * value;
        Subarray(l, outputs[0], system).set({row, column}, value);
      }
      return known;
    };
    l.foldAll(0, length, Scalars(systems.columns, zero), substituteBack);
  };
  return l.procedure(systems.batch.shape({count}), systems.makeEmptySolution(),
                     body)[0];
}

Scalar Partition::needsSolvingAgain(Value summaries, Value ends,
                                    ArrayRef<Scalar> system) const {
  Subarray summary(l, summaries, system);
  Scalar any = l.constant(l.getI1Type(), 0);
  for (int64_t column : llvm::seq(systems.columns)) {
    Scalar failed = ~hasFiniteSize(Subarray(l, ends, system)(column, 1));
    Scalar probe =
        l.fold(0, select(failed, l.index(total), 0),
               l.constant(systems.element, 0), [&](Scalar chunk, Scalar sum) {
                 return sum + summary(2 * relationSize + column, chunk);
               });
    any = any | (failed & ~isNan(probe));
  }
  return any;
}

/// Phase 4. Gives `x` and `info`.
Values Partition::finish(Value summaries, Value ends, Value x) const {
  auto body = [&](const Scalars &system, ValueRange outputs) {
    auto copyRowsLeftOver = [&] {
      l.loop(count, total, [&](Scalar number) {
        for (int64_t column : llvm::seq(systems.columns))
          Subarray(l, outputs[0], system)
              .set({number + (systems.rows - total), column},
                   Subarray(l, ends, system)(column, number + 1));
      });
      return l.constant(l.getI32Type(), 0);
    };
    auto solveAgain = [&] {
      return solveInPlace(systems, system, outputs.drop_front(2), outputs[0]);
    };
    l.write(outputs[1], system,
            l.choose(needsSolvingAgain(summaries, ends, system), solveAgain,
                     copyRowsLeftOver));
  };
  const Batch &batch = systems.batch;
  Values inits{x, batch.empty({}, l.getI32Type())};
  inits.append(makeFactorStores(systems));
  return l.procedure(batch.shape(), inits, body);
}

Values Partition::solve() const {
  Value summaries = summarizeChunks(), ends = solveEnds(summaries);
  return finish(summaries, ends, solveChunks(ends));
}

Values solveByPartition(const TridiagonalSystems &systems) {
  return Partition(systems).solve();
}

} // namespace mlir::topt
