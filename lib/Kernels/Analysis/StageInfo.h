//===- StageInfo.h - What a stage or a procedure reads and costs ----------===//

#ifndef TENSOROPT_KERNELS_ANALYSIS_STAGEINFO_H
#define TENSOROPT_KERNELS_ANALYSIS_STAGEINFO_H

#include "Dialect/Kernel/Extents.h"
#include "Dialect/Kernel/IndexExpr.h"
#include "Dialect/Marks.h"
#include "Dialect/Roundings.h"

namespace mlir::topt {

/// A bit for each loop of a stage. Loops of one iteration are in no set.
using LoopSet = uint64_t;
inline LoopSet loopBit(size_t loop) { return LoopSet{1} << (loop % 64); }

/// A read of a tensor, or a load or store of a procedure's result.
struct Access {
  Operation *op;
  Value source;
  IndexExpr position;
  /// How far one step of each loop moves the position, unless it is irregular.
  SmallVector<Size, 2> exactStrides;
  /// The same for choosing a schedule: an open stride is a long one.
  SmallVector<int64_t, 4> strides;
  LoopSet irregular = 0;
  /// How often it runs for each point, counting loops inside the body.
  double repeats = 1;
  bool isConditional = false;

  void setStrides(ArrayRef<Size> exact);
};

/// A result of the form `accumulator op contribution`, for an op that may be
/// applied in any order.
struct Combiner {
  Operation *op;
  Value contribution;
  /// None for a complex sum.
  std::optional<arith::AtomicRMWKind> kind;
};

/// A sum of products in which each operand is reused along some loops.
struct Product {
  /// `columnOperand` is the one that depends on the last parallel loop.
  Value rowOperand, columnOperand;
  /// The parallel loops that only the one operand depends on.
  LoopSet rows, columns;
  /// Whether each term joins the sum unrounded.
  bool contracts;
  /// Null unless the operands are words of narrow numbers.
  kernel::DotOp dot;

  bool isOnMatrixUnit() const {
    return dot && kernel::DotOp(dot).getOnMatrixUnit();
  }
};

/// A `topt_kernel.needed_if`.
struct Bound {
  Value slack;
  /// Of each loop's index in the slack: -1, 0 or 1.
  SmallVector<int64_t, 4> factors;
  /// The rest of the slack, unless it is known only at run time.
  std::optional<int64_t> offset;
};

class StageInfo {
public:
  /// `op` is a stage or a procedure.
  explicit StageInfo(Operation *op);

  Operation *getOp() const { return op; }
  Block &getBody() const { return op->getRegion(0).front(); }

  /// The parallel loops, then the reduction loops.
  ArrayRef<Size> getExtents() const { return extents; }
  ArrayRef<Size> getParallelExtents() const {
    return getExtents().take_front(rank);
  }
  ArrayRef<Size> getReducedExtents() const {
    return getExtents().drop_front(rank);
  }
  /// What its work grows with: its points, or what a procedure writes.
  Size getVolume() const;
  bool isOpen() const { return getVolume().isOpen() || topt::isOpen(extents); }

  // What a schedule is chosen by. An open loop counts as its estimate here.

  ArrayRef<int64_t> getLoops() const { return loops; }
  ArrayRef<int64_t> getShape() const { return getLoops().take_front(rank); }
  ArrayRef<int64_t> getReduced() const { return getLoops().drop_front(rank); }
  LoopSet getParallelLoops() const { return loopBit(rank) - 1; }
  /// The number of points of the loops in `set`.
  double countPoints(LoopSet set = ~LoopSet{0}) const;

  ArrayRef<Access> getAccesses() const { return accesses; }
  /// The accesses that go into a value of the body.
  SmallVector<Access> getAccessesOf(Value value) const;
  LoopSet getLoopsOf(Value value) const { return dependences.lookup(value); }
  /// The loops whose index is used other than as a multiple in a position.
  LoopSet getExposedLoops() const { return exposed; }
  /// Whether `access` reads the very position that its stage writes.
  bool isInPlace(const Access &access) const;
  /// How many leading loops select the same part of `producer` that it computes
  /// at that point of its own.
  size_t countSharedLoops(const Access &access, ArrayRef<Size> producer) const;

  ArrayRef<Bound> getBounds() const { return bounds; }
  LoopSet getBoundedLoops() const;
  /// The values of `first - second` that the bounds known now allow.
  Interval getBand(size_t first, size_t second) const;
  /// Roughly, the share of its points that are needed.
  double getDensity() const;

  /// Operations for one point, accesses aside.
  double getArithmeticCost() const { return arithmeticCost; }
  size_t getOpCount() const { return opCount; }
  /// Of the elements that it computes with, index arithmetic aside.
  unsigned getWidestBits() const { return widestBits; }
  bool hasLoops() const { return hasInnerLoops; }
  /// Whether a loop in the body runs longer at some points than at others.
  bool hasDivergentLoops() const { return hasDivergence; }
  /// The loops of a procedure whose points do little but store to many places
  /// that depend on data. Vector lanes would only slow those down.
  LoopSet getScatteringLoops() const;

  /// One for each result, or none.
  ArrayRef<Combiner> getCombiners() const { return combiners; }
  /// Whether each result must add its terms one by one, in order.
  bool sumsInOrder() const { return hasMark(marks::inOrder); }
  /// Whether it must add as another sum does, and so take in nothing else.
  bool isCompared() const { return hasMark(marks::compared); }
  const std::optional<Product> &getProduct() const { return product; }
  /// The product that it would be, if its column operand lay in any order.
  std::optional<Product> findProduct() const;

private:
  void visit(Block &block, double repeats, bool isConditional);
  void visitAccess(Operation *access, Value source, ValueRange indices,
                   double repeats, bool isConditional);
  void visitBound(Value slack);
  /// Takes `expr` apart into multiples of the loop indices and the loops that
  /// the rest depends on.
  LoopSet getFactors(const IndexExpr &expr,
                     MutableArrayRef<Size> factors) const;
  LoopSet getLoopsOfAtom(unsigned atom) const;
  void findCombiners(kernel::StageOp stage);
  bool hasMark(marks::Mark<UnitAttr> mark) const;
  bool runsBetterAlongTerms(const Product &found) const;

  Operation *op;
  Extents extents;
  SmallVector<int64_t> loops;
  size_t rank = 0;
  IndexAlgebra algebra;
  Point point;
  DenseMap<Value, LoopSet> dependences;
  SmallVector<Access, 4> accesses;
  SmallVector<Bound, 0> bounds;
  LoopSet exposed = 0;
  double arithmeticCost = 0;
  size_t opCount = 0;
  unsigned widestBits = 8;
  bool hasInnerLoops = false, hasDivergence = false;
  SmallVector<Combiner, 1> combiners;
  std::optional<Product> product;
};

/// One for each stage of `kernel`.
std::vector<StageInfo> analyzeStages(KernelOp kernel);

/// A set with those ops of `body` that `values` are computed by.
DenseSet<Operation *> findNeededOps(ValueRange values, Block &body);

/// The tensor that `tensor` is a reshape of, or itself.
Value stripReshapes(Value tensor);

/// In simple operations, for an op without regions.
double estimateCost(Operation *op);

/// How often the body of `op` runs: 1 for a branch, a guess if it is not known.
double estimateTripCount(Operation *op);

/// Real floating-point operations, a math function counting as one and every
/// branch as taken. None if a loop's length is known only at run time.
std::optional<double> countFlops(KernelOp kernel);

/// The least that a kernel reads of its arguments and writes of its results,
/// from a memory that delivers a whole `granule` of bytes at a time.
double countBytesMoved(KernelOp kernel, int64_t granule = 1);

/// Visits the ops of a function in order, but not those inside its stages and
/// procedures.
void walkOutsideStages(Operation *function,
                       function_ref<void(Operation *)> visit);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_ANALYSIS_STAGEINFO_H
