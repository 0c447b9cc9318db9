//===- BlockEmitter.h - The code of one block of threads ------------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_BLOCKEMITTER_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_BLOCKEMITTER_H

#include "Kernels/Rebuilder.h"
#include "Target/GPU/Schedule/Box.h"
#include "Target/GPU/Schedule/WideAccesses.h"
#include "Target/GPU/Threads.h"

namespace mlir::topt::simt {

struct Launch {
  Size blocks;
  int64_t threads;
  bool hasNarrowIndices;
};

/// What every schedule is written with. At the top of the function it leaves a
/// `memref.alloca` for shared memory, and a `memref.alloc` for the arena.
class BlockEmitter : public StageEmitter {
public:
  /// Unless it `ownsGrid`, one block does everything.
  BlockEmitter(Operation *before, int64_t threads, bool ownsGrid);
  Launch finish();

  const int64_t threads;
  IndexExpr thread;
  /// The first threads, which alone have an instance of the current procedure.
  Size workers = 1;

  // Blocks.

  /// Whether the next `forPieces` may spread over many blocks.
  bool ownsGrid() const { return isGridFree; }
  /// Independent pieces of work, each for one whole block. `arenaBytes` is what
  /// a block takes from the arena, which is a reason to have fewer.
  void forPieces(const Size &count, function_ref<void(const IndexExpr &)> body,
                 int64_t arenaBytes = 0);
  void barrier();
  /// For the body of a loop. If it uses shared memory, it ends in a barrier.
  void repeatable(function_ref<void()> body);

  // Points.

  /// `index` as a variable of its own, known to lie in [0, limit).
  IndexExpr pin(const IndexExpr &index, const Size &limit);
  /// The indices in `shape` of the row-major `number`, each one pinned.
  Point split(const IndexExpr &number, ArrayRef<Size> shape);
  Scalar isBelow(const IndexExpr &index, const Size &limit);
  /// Moves `point` to the point of `box` with the row-major `number`.
  void moveTo(const Box &box, const IndexExpr &number);
  Scalar exists(const Box &box, const IndexExpr &number);
  /// A loop from `begin` to `end`, both of which lie in [0, limit].
  Scalars
  foldIndex(const IndexExpr &begin, const IndexExpr &end, const Size &limit,
            const Scalars &initial,
            function_ref<Scalars(const IndexExpr &, const Scalars &)> step);

  void loopIndex(const IndexExpr &begin, const IndexExpr &end,
                 const Size &limit,
                 function_ref<void(const IndexExpr &)> body) {
    foldIndex(begin, end, limit, {}, [&](const IndexExpr &index, Scalars none) {
      body(index);
      return none;
    });
  }

  // Memory.

  /// Gives back, at its end, the memory that was borrowed since its beginning.
  /// A barrier must come before that memory is used again.
  class Scope {
  public:
    explicit Scope(BlockEmitter &b) : b(b), count(b.borrowed.size()) {}
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() { b.borrowed.truncate(count); }

  private:
    BlockEmitter &b;
    size_t count;
  };

  /// Memory for the block: shared if there is room, and otherwise in the arena.
  Placement borrow(MemRefType type, bool mayBeShared = true);
  Placement borrow(int64_t count, Type element);

  Scalar load(const Placement &from, const IndexExpr &position, Type element);
  void store(const Placement &to, const IndexExpr &position, Scalar value);

  /// `ldmatrix`: each lane names a row of 16 bytes, 8 rows make a matrix, and
  /// each lane gets a word of each of the 4 matrices.
  Scalars loadMatrices(const Placement &from, const IndexExpr &position,
                       bool transposes);

  /// The read that `evaluate` emits starts a copy of `count` elements to shared
  /// memory instead, and gives 1.
  Scalar copyInstead(const Placement &to, const IndexExpr &position,
                     int64_t count, function_ref<Scalar()> evaluate);
  /// For this thread's copies. The others see them after a barrier.
  void waitForCopies();

  /// Values that stand in for `topt_kernel.read`s, until they are taken out.
  DenseMap<Operation *, Value> forwarded;
  /// What has replaced the arguments of kernels, which a `Bound` may still
  /// name.
  DenseMap<Value, Value> scalars;

  /// A copy of `function` that may be changed, and lives as long as needed.
  template <typename Op>
  Op copyOf(Op function) {
    return cast<Op>(copies.emplace_back(function->clone()).get());
  }

protected:
  bool emitAccess(Operation *op, Frame &frame) override;

private:
  enum class Memory : uint8_t { Private, Shared, Arena };

  Value allocate(MemRefType type, Memory memory);
  void noteAccess(Operation *op, Value buffer, const IndexExpr &position);
  Value getAddress(const Placement &placement, const IndexExpr &position);
  Scalar startCopy(kernel::ReadOp read, Frame &frame);
  Placement placeAlloca(Value memref);
  void noteIndex(const IndexExpr &index);
  void noteIndices(Operation *op, Frame &frame);

  Block &entry;
  bool isGridFree;
  Size blocks = 1;
  IndexExpr block;
  unsigned barrierCount = 0;
  bool hasNarrowIndices = true;

  struct Copy {
    Value buffer, address;
    int64_t count;
  };
  std::optional<Copy> copying;

  SmallVector<Value> sharedBuffers, borrowed;
  int64_t sharedBytes = 0;
  WideAccesses accesses;
  std::vector<OwningOpRef<Operation *>> copies;
};

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_BLOCKEMITTER_H
