//===- Staging.h - Operands on their way through shared memory ------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_STAGING_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_STAGING_H

#include "Target/GPU/Schedule/Schedules.h"

namespace mlir::topt::simt {

/// Something about the rows of a product, and then about its columns.
template <typename T>
using Sides = std::array<T, 2>;

/// One operand of a product.
struct Factor {
  /// `box` has all the loops of `stage`. The `lines` are its rows or columns.
  Factor(const StageInfo &stage, const Box &box, Value operand, LoopSet lines);

  /// Whether it is one read, perhaps widened, or else zero under conditions
  /// that are the same for neighbours.
  bool isPaddedRead() const;
  const Box &getNeighbours() const { return runsAlongTerms ? terms : lines; }

  const StageInfo *stage;
  Value operand;
  Box lines, terms;
  /// Whether neighbouring terms are neighbours in memory, or else lines.
  bool runsAlongTerms;
};

/// Some lines and terms of a factor, in the block's memory.
struct TileLayout {
  IndexExpr getPosition(const IndexExpr &line, const IndexExpr &term) const {
    return hasTermsLast ? line * getPitch() + term : term * getPitch() + line;
  }
  int64_t size() const { return (hasTermsLast ? lines : terms) * getPitch(); }
  /// The padding starts each row in other banks than the last.
  int64_t getPitch() const {
    return (hasTermsLast ? terms : lines) +
           kWidestAccess / getElementBytes(element);
  }

  /// It holds the factor's values exactly.
  Type element;
  int64_t lines, terms;
  bool hasTermsLast;
};

/// Computes the tiles of a factor, with all the threads of the block. What does
/// not exist is zero.
class Stager {
public:
  /// The tile of a step starts at `firstLine` and at the term 0, plus as many
  /// tiles along the terms or the lines. The other loops stay as in `b.point`.
  Stager(BlockEmitter &b, Factor factor, TileLayout layout, IndexExpr firstLine,
         bool stepsAlongTerms);

  /// Whether `copy` can serve in place of `fetch` and `put`.
  bool canCopy() const { return copyWidth > 0; }
  void copy(const IndexExpr &step, const Placement &tile);
  /// This thread's share.
  Scalars fetch(const IndexExpr &step);
  /// Takes that share from the front of `elements`.
  void put(ArrayRef<Scalar> &elements, const Placement &tile);

  const TileLayout layout;

private:
  struct Run {
    IndexExpr line, term;
  };

  int64_t chooseWidth(ArrayRef<Access> accesses) const;
  int64_t chooseCopyWidth() const;
  /// Where each of this thread's runs of `length` elements starts in the tile.
  SmallVector<Run> listRuns(int64_t length);
  Run advance(const Run &run, int64_t count) const;
  Run place(const Run &run, const IndexExpr &step) const;
  Scalar exists(const Run &run);
  Scalar evaluate(const Run &run);

  BlockEmitter &b;
  Factor factor;
  Point origin;
  IndexExpr firstLine;
  bool stepsAlongTerms;
  /// So many neighbours are fetched, or copied, by one thread at once.
  int64_t width, copyWidth;
};

using MultiplyFn = function_ref<Scalars(
    const IndexExpr &step, ArrayRef<Placement> tiles, const Scalars &sums)>;

/// Gives `multiply` the tiles of each step, while those of the next are on
/// their way. They have two buffers each if those fit in `room` bytes.
Scalars foldTiles(BlockEmitter &b, MutableArrayRef<Stager> stagers,
                  const Steps &steps, int64_t room, const Scalars &sums,
                  MultiplyFn multiply);

/// `value` in the type `element`, which holds it exactly.
Scalar narrowTo(Scalar value, Type element);

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_STAGING_H
