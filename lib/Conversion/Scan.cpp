//===- Scan.cpp - Cumulative reductions -----------------------------------===//
//
// A short row is one instance. A long one is cut into blocks: their totals are
// found and scanned first, and then each block is an instance. That gives work
// to every thread, and keeps a long sum accurate.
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
        dimension(op.getDimension()), rows(shapeOf(op.getInputs()[0])) {
    rows.erase(rows.begin() + dimension);
    // An accumulator of 16 bits would stall within such a block.
    if (combine.getBlockLength() == CombinerRegion::kNarrowBlock) {
      blockLength = CombinerRegion::kNarrowBlock;
      longestWholeRow = 2 * blockLength;
    }
  }

  Values lower() {
    int64_t length = shapeOf(op.getInputs()[0])[dimension];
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
    return scan({length, read, write}, l.emptyAll(op.getResultTypes()));
  }

private:
  SmallVector<int64_t> getRowsOf(int64_t length) const {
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
    if (sequence.length > longestWholeRow)
      return scanBlocks(sequence, inits);
    return l.procedure(
        rows, inits, [&](const Scalars &row, ValueRange outputs) {
          l.foldAll(0, sequence.length, getInits(),
                    [&](Scalar step, const Scalars &sofar) {
                      Scalars next = combine(sofar, sequence.read(row, step));
                      sequence.write(outputs, row, step, next);
                      return next;
                    });
        });
  }

  /// The total of each of the first `count` blocks, without the init.
  Values totalBlocks(const Sequence &sequence, int64_t count) {
    SmallVector<int64_t> shape = getRowsOf(count);
    if (combine.isSum()) {
      // A reduction may be reordered, and so be read a vector at a time.
      RankedTensorType type = combine.getAccumulatorType(0, shape);
      Value zeros = l.fill(type, -l.constant(type.getElementType(), 0));
      return l.reduce(
          zeros, blockLength, {}, [&](const Scalars &, const Scalars &sum) {
            Scalars row = l.loopIndices(type.getRank() + 1);
            Scalar offset = row.pop_back_val(), block = takeBlock(row);
            return combine(sum,
                           sequence.read(row, block * blockLength + offset));
          });
    }
    return l.tabulate(combine.getAccumulatorTypes(shape), [&](Scalars row) {
      Scalar start = takeBlock(row) * blockLength;
      auto extend = [&](Scalar offset, const Scalars &sofar) {
        return combine(sofar, sequence.read(row, start + offset));
      };
      return l.foldAll(1, blockLength, sequence.read(row, start), extend);
    });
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
    return scan({count, read, write},
                l.emptyAll(combine.getAccumulatorTypes(getRowsOf(count))));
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
  SmallVector<int64_t> rows;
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
