//===- Scan.cpp - Cumulative reductions -----------------------------------===//
//
// A short row is one instance. A long one is cut into blocks: their totals are
// found and scanned first, and then each block is an instance. That gives work
// to every thread, and keeps a long sum accurate. A row of open length is one
// instance, whose loops go through such blocks.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Combiner.h"
#include "Conversion/Lowering.h"

namespace mlir::topt {

namespace {

class Scanner {
public:
  Scanner(Lowering &l, ScanOp op)
      : l(l), op(op), combine(l, op.getCombiner()),
        dimension(op.getDimension()), rows(l.sizes(op.getInputs()[0])) {
    rows.erase(rows.begin() + dimension);
    // An accumulator of 16 bits would stall within such a block.
    if (combine.getBlockLength() == CombinerRegion::kNarrowBlock) {
      blockLength = CombinerRegion::kNarrowBlock;
      longestWholeRow = 2 * blockLength;
    }
  }

  Values lower() {
    MixedSize length = l.size(op.getInputs()[0], dimension);
    auto locate = [&](const Scalars &row, Scalar step) {
      return insertAt(row, dimension,
                      op.getReverse() ? length - 1 - step : step);
    };
    auto read = [&](const Scalars &row, Scalar step) {
      return combine.widen(l.atAll(op.getInputs(), locate(row, step)));
    };
    auto write = [&](ValueRange outputs, const Scalars &row, Scalar step,
                     const Scalars &accumulators) {
      l.writeAll(outputs, locate(row, step), combine.narrow(accumulators));
    };
    Values inits = l.emptyAll(op.getResultTypes(), getRowsOf(length));
    if (length.isKnown())
      return scan({length.getKnown(), read, write}, inits);
    return scanOpenRows(length, {ShapedType::kDynamic, read, write}, inits);
  }

private:
  MixedShape getRowsOf(MixedSize length) const {
    return insertAt(rows, dimension, length);
  }

  /// Takes the block out of a point of a domain of blocks, which leaves the
  /// row.
  Scalar takeBlock(Scalars &point) const {
    Scalar block = point[dimension];
    point.erase(point.begin() + dimension);
    return block;
  }

  Scalars getInits() { return combine.widen(l.atAll(op.getInits())); }

  Values scan(const Sequence &sequence, ValueRange inits) {
    return sequence.length > longestWholeRow
               ? scanBlocks(sequence, inits)
               : scanRows(sequence.length, sequence, inits);
  }

  Values scanRows(MixedSize length, const Sequence &sequence,
                  ValueRange inits) {
    return l.procedure(
        rows, inits, [&](const Scalars &row, ValueRange outputs) {
          l.foldAll(0, length, getInits(),
                    [&](Scalar step, const Scalars &sofar) {
                      Scalars next = combine(sofar, sequence.read(row, step));
                      sequence.write(outputs, row, step, next);
                      return next;
                    });
        });
  }

  Values scanOpenRows(MixedSize length, const Sequence &sequence,
                      ValueRange inits) {
    if (!combine.getBlockLength())
      return scanRows(length, sequence, inits);
    return l.procedure(
        rows, inits, [&](const Scalars &row, ValueRange outputs) {
          auto read = [&](Scalar step) { return sequence.read(row, step); };
          auto write = [&](Scalar step, const Scalars &sofar) {
            sequence.write(outputs, row, step, sofar);
          };
          scanNested(l.index(0), l.index(length),
                     getOutermostStep(length, blockLength), getInits(), read,
                     write);
        });
  }

  /// Scans from `begin` to `end` in blocks of `step`, after all that has come
  /// to `carry`. Gives the total without that.
  Scalars scanNested(Scalar begin, Scalar end, int64_t step,
                     const Scalars &carry, function_ref<Scalars(Scalar)> read,
                     function_ref<void(Scalar, const Scalars &)> write) {
    auto extend = [&](Scalar first, const Scalars &sofar) {
      // The first step discards what the loop starts from.
      auto join = [&](const Scalars &alone, const Scalars &lhs,
                      const Scalars &rhs) {
        return l.chooseAll(
            eq(first, begin), [&] { return alone; },
            [&] { return combine(lhs, rhs); });
      };
      Scalars next = step == 1
                         ? read(first)
                         : scanNested(first, minimum(first + step, end),
                                      step / blockLength,
                                      join(carry, carry, sofar), read, write);
      Scalars total = join(next, sofar, next);
      if (step == 1)
        write(first, combine(carry, total));
      return total;
    };
    return l.foldAll(begin, end, carry, extend, step);
  }

  /// The total of each of the first `count` blocks, without the init.
  Values totalBlocks(const Sequence &sequence, int64_t count) {
    MixedShape shape = getRowsOf(count);
    if (combine.isSum()) {
      // A reduction may be reordered, and so be read a vector at a time.
      RankedTensorType type = combine.getAccumulatorType(0, shape.getStatic());
      Value zeros = l.fill(type, -l.constant(type.getElementType(), 0), shape);
      return l.reduce(
          zeros, blockLength, {}, [&](const Scalars &, const Scalars &sum) {
            Scalars row = l.loopIndices(type.getRank() + 1);
            Scalar offset = row.pop_back_val(), block = takeBlock(row);
            return combine(sum,
                           sequence.read(row, block * blockLength + offset));
          });
    }
    auto total = [&](Scalars row) {
      Scalar start = takeBlock(row) * blockLength;
      auto extend = [&](Scalar offset, const Scalars &sofar) {
        return combine(sofar, sequence.read(row, start + offset));
      };
      return l.foldAll(1, blockLength, sequence.read(row, start), extend);
    };
    return l.tabulate(combine.getAccumulatorTypes(shape.getStatic()), total,
                      shape);
  }

  /// What has accumulated by the end of each of the first `count` blocks.
  Values getCarries(const Sequence &sequence, int64_t count) {
    Values totals = totalBlocks(sequence, count);
    auto read = [&](const Scalars &row, Scalar block) {
      return l.atAll(totals, insertAt(row, dimension, block));
    };
    auto write = [&](ValueRange outputs, const Scalars &row, Scalar block,
                     const Scalars &accumulators) {
      l.writeAll(outputs, insertAt(row, dimension, block), accumulators);
    };
    MixedShape shape = getRowsOf(count);
    return scan(
        {count, read, write},
        l.emptyAll(combine.getAccumulatorTypes(shape.getStatic()), shape));
  }

  Values scanBlocks(const Sequence &sequence, ValueRange inits) {
    int64_t blocks = llvm::divideCeilSigned(sequence.length, blockLength);
    Values carries = getCarries(sequence, blocks - 1);
    return l.procedure(
        getRowsOf(blocks), inits, [&](Scalars row, ValueRange outputs) {
          Scalar block = takeBlock(row), start = block * blockLength;
          Scalars carry = l.chooseAll(
              eq(block, 0), [&] { return getInits(); },
              [&] {
                return l.atAll(carries, insertAt(row, dimension, block - 1));
              });
          // The carry joins each result last, or it would swallow small
          // elements.
          auto emit = [&](Scalar step, const Scalars &inBlock) {
            sequence.write(outputs, row, step, combine(carry, inBlock));
            return inBlock;
          };
          // The last block takes as many steps as the others, to run beside
          // them.
          auto advance = [&](Scalar offset, const Scalars &sofar) {
            Scalar step = start + offset;
            return l.chooseAll(
                step < sequence.length,
                [&] {
                  return emit(step, combine(sofar, sequence.read(row, step)));
                },
                [&] { return sofar; });
          };
          l.foldAll(1, blockLength, emit(start, sequence.read(row, start)),
                    advance);
        });
  }

  Lowering &l;
  ScanOp op;
  CombinerRegion combine;
  int64_t dimension;
  MixedShape rows;
  int64_t longestWholeRow = 8192;
  /// Whole cache lines, but no power of two: neighbouring blocks are read side
  /// by side, and must not compete for one set of the cache.
  int64_t blockLength = 1008;
};

} // namespace

static Values lowerScan(Lowering &l, ScanOp op) {
  return Scanner(l, op).lower();
}

void addScanLowerings(LoweringTable &table) { table.add(lowerScan); }

} // namespace mlir::topt
