//===- Sequence.cpp - Host code that one block runs -----------------------===//
//
// Every thread computes every scalar and takes every branch. The first thread
// alone stores them. A launch or a copy is shared among all the threads.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Marks.h"
#include "Kernels/Buffers/Storage.h"
#include "Target/GPU/Schedule/Schedules.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::topt::simt {

namespace {

/// What the threads have done since they last met.
enum class Activity : uint8_t { Nothing, Loads, Stores, Kernel };

class SequenceEmitter : public BlockEmitter {
public:
  SequenceEmitter(Operation *end, int64_t threads, SequenceOp sequence,
                  const SymbolTable &symbols)
      : BlockEmitter(end, threads, sequence.getPrologue()), sequence(sequence),
        symbols(symbols) {}

  void run(ValueRange arguments);

private:
  bool emitAccess(Operation *op, Frame &frame) override;
  void emitCopy(memref::CopyOp copy);

  SequenceOp sequence;
  const SymbolTable &symbols;
  int64_t sharedRoom = kMostSharedBytes / 2;
};

} // namespace

static Activity getActivity(Operation *op) {
  if (isa<kernel::LaunchOp, memref::CopyOp>(op))
    return Activity::Kernel;
  if (isa<memref::StoreOp>(op))
    return Activity::Stores;
  return isa<memref::LoadOp>(op) ? Activity::Loads : Activity::Nothing;
}

/// Each region begins and ends with nothing under way.
static void placeBarriers(Block &block) {
  Activity current = Activity::Nothing;
  for (Operation &op : block) {
    Activity next = getActivity(&op);
    bool isEdge =
        op.getNumRegions() != 0 || op.hasTrait<OpTrait::IsTerminator>();
    if (next == Activity::Nothing && !isEdge)
      continue;
    if (current != Activity::Nothing &&
        (next != current || next == Activity::Kernel)) {
      Emitter e(op.getLoc(), &op);
      emitBarrier(e);
    }
    current = next;
    for (Region &region : op.getRegions())
      llvm::for_each(region, placeBarriers);
  }
}

void SequenceEmitter::emitCopy(memref::CopyOp copy) {
  auto type = cast<MemRefType>(copy.getSource().getType());
  Size count = countElements(type);
  forPieces(count.ceilDiv(threads), [&](const IndexExpr &piece) {
    IndexExpr position = piece * threads + thread;
    when(isBelow(position, count), [&] {
      store(locate(copy.getTarget()), position,
            load(locate(copy.getSource()), position, type.getElementType()));
    });
  });
}

bool SequenceEmitter::emitAccess(Operation *op, Frame &frame) {
  if (!sequence->isAncestor(op))
    return BlockEmitter::emitAccess(op, frame);
  if (auto launch = dyn_cast<kernel::LaunchOp>(op)) {
    SmallVector<Operand, 4> operands;
    for (Value value : launch.getInputs())
      operands.push_back(isa<MemRefType>(value.getType())
                             ? Operand{Value(), getPlacement(value)}
                             : Operand{get(value, frame)});
    emitStages(*this, symbols.lookup<KernelOp>(launch.getKernel()), operands);
  } else if (auto copy = dyn_cast<memref::CopyOp>(op)) {
    emitCopy(copy);
  } else if (auto buffer = dyn_cast<memref::AllocaOp>(op)) {
    bool fits = getByteSize(buffer.getType()) <= sharedRoom;
    sharedRoom -= fits ? getByteSize(buffer.getType()) : 0;
    place(buffer, borrow(buffer.getType(), fits));
  } else if (isa<memref::StoreOp>(op)) {
    when(isBelow(thread, 1), [&] { BlockEmitter::emitAccess(op, frame); });
  } else {
    return BlockEmitter::emitAccess(op, frame);
  }
  return true;
}

void SequenceEmitter::run(ValueRange arguments) {
  sequence = copyOf(sequence);
  sequence->walk([](Operation *op) { marks::interruptible.take(op); });
  if (threads > 1 && !ownsGrid())
    placeBarriers(*sequence.getBody());
  for (auto [formal, actual] :
       llvm::zip(sequence.getBody()->getArguments(), arguments))
    if (isa<MemRefType>(formal.getType()))
      place(formal, {actual});
  evaluate(*sequence.getBody(), {}, wrapAll(arguments));
}

Launch emitSequence(SequenceOp sequence, const SymbolTable &symbols,
                    Operation *end) {
  SequenceEmitter b(end, countThreads(sequence, symbols), sequence, symbols);
  b.run(end->getBlock()->getArguments());
  return b.finish();
}

} // namespace mlir::topt::simt
