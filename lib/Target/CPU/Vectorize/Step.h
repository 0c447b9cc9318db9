//===- Step.h - One pass of several lanes through the body ----------------===//

#ifndef TENSOROPT_TARGET_CPU_VECTORIZE_STEP_H
#define TENSOROPT_TARGET_CPU_VECTORIZE_STEP_H

#include "Target/CPU/Vectorize/LaneAnalysis.h"
#include "Target/CPU/Vectorize/VectorEmitter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::topt::vectorize {

/// A step works on several *parts*, each the size of a register. One wide
/// vector would be simpler, but LLVM takes apart, lane by lane, any vector that
/// crosses a branch and whose length is not a power of two, and repacks wide
/// masks.
struct Layout {
  int64_t getWidth() const { return parts * partLanes; }

  int64_t parts;
  int64_t partLanes;
};

/// A vector for each part.
using Parts = Scalars;

class Step {
public:
  /// The step runs `active` lanes, or all if that is null, from index `first`.
  /// Every part has at least one of them. What is `known` is not computed
  /// again.
  Step(VectorEmitter &e, const LaneAnalysis &analysis, Layout layout,
       Scalar first, Scalar active, const IRMapping &known);

  void emitBody() { emitBlock(*analysis.lanes->getRegion(0).begin()); }

  /// `value` in every lane, with elements of `type`.
  Parts getVectors(Value value, Type type);
  /// `value` in the lanes of `part` that are in use, and `idle` in the others.
  Scalar selectActive(int64_t part, Scalar value, Term idle);

private:
  /// The index of an access in lane `l` is `first + l * stride`, or in
  /// `indices`.
  struct Address {
    Value buffer;
    Stride stride;
    Scalar first;
    Parts indices;
  };

  // Values: Arithmetic.cpp.

  /// The value of the first lane, for one that is not varying.
  Scalar getScalar(Value value) {
    return e.wrap(scalars.lookupOrDefault(value));
  }
  /// The elements that hold `value`: i32 for a wider integer that always fits.
  Type getLaneType(Value value);
  VectorType getVectorType(Type element) {
    return VectorType::get(layout.partLanes, element);
  }
  Parts getVectors(Value value) {
    return getVectors(value, getLaneType(value));
  }
  Mask getMask(int64_t part);
  Parts getRamps(Scalar first, int64_t stride);
  Parts forEachPart(function_ref<Scalar(int64_t)> body);
  void emitElementwise(Operation *op);
  bool canWorkIn32Bits(Operation *op);
  bool emitIndexComparison(arith::CmpIOp op);

  // Branches and loops: ControlFlow.cpp.

  /// Emits all but the terminator.
  void emitBlock(Block &block);
  void emit(Operation *op);
  /// Flattens `sources` into scalars and vectors, as `targets` are held.
  Scalars pack(ValueRange sources, ValueRange targets);
  SmallVector<Type> getPackedTypes(ValueRange targets);
  void unpack(ValueRange packed, ValueRange targets);
  void emitUniformControl(Operation *op);
  void emitPredicated(scf::IfOp op);
  Scalars emitBranch(Block &block, const Parts &condition);
  bool needsActiveLane(Block &block);

  // Loads and stores: Memory.cpp.

  void emitAlloca(memref::AllocaOp op);
  void emitPrefetch(memref::PrefetchOp op);
  void emitLoad(const Access &load);
  void emitStore(const Access &store);
  Address getAddress(const Access &access);
  Scalar getPartStart(const Address &address, int64_t part) {
    return address.first + part * layout.partLanes * *address.stride;
  }
  Scalar getIndices(const Address &address, int64_t part);
  Scalar loadStrided(const Address &address, int64_t part);
  Scalar gather(const Address &address, int64_t part);
  /// `fields[k]` goes `k` elements after `address`, and together they leave no
  /// gap.
  void storeInterleaved(const Address &address, int64_t part,
                        ArrayRef<Scalar> fields);
  void scatter(const Address &address, int64_t part, Scalar value);

  // Accesses to neighbouring elements, done as one: NeighbourAccesses.cpp.

  /// How many elements of `buffer` are shuffled together in a transposition.
  int64_t getChunkSize(Value buffer);
  /// `lane`, or the last active lane if it is idle.
  Scalar getStandIn(Scalar lane) {
    return active ? minimum(lane, active - 1) : lane;
  }
  Scalars getRowStarts(const Address &address, int64_t part, int64_t offset);
  bool emitLoadInGroup(const Access &load, const Address &address);
  void formStoreGroup(const Access &first, int64_t size);
  bool emitStoreInGroup(const Access &store, const Address &address);

  // Loops that walk along a row in each lane: Transposition.cpp.

  struct Stream;
  SmallVector<Stream, 0> findStreams(scf::ForOp loop);
  bool emitTransposed(scf::ForOp loop);
  void transfer(const Stream &stream, Scalar first, Scalar count, bool isWhole,
                bool toTile);

  VectorEmitter &e;
  const LaneAnalysis &analysis;
  Layout layout;
  Scalar active;

  IRMapping scalars;
  DenseMap<Value, Parts> vectors;

  /// The mask of each part outside all branches.
  SmallVector<Mask, 4> tailMasks;
  /// Inside a branch that not all lanes take, the lanes that do.
  Parts predicate;
  /// Whether it may be that no lane takes it.
  bool mayBeIdle = false;

  /// The accesses that go to a transposed tile instead.
  DenseMap<Operation *, Address> staged;
  /// For each store in a group, the group by address if it is the last to run,
  /// and otherwise nothing.
  DenseMap<Operation *, SmallVector<Access>> storeGroups;
};

} // namespace mlir::topt::vectorize

#endif // TENSOROPT_TARGET_CPU_VECTORIZE_STEP_H
