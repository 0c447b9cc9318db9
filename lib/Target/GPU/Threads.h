//===- Threads.h - How the threads of a GPU work together -----------------===//

#ifndef TENSOROPT_TARGET_GPU_THREADS_H
#define TENSOROPT_TARGET_GPU_THREADS_H

#include "Support/Emitter.h"
#include "Target/GPU/Model.h"

namespace mlir::topt {

// To a power of two, which is at least 1.

inline int64_t roundUpToPower(int64_t number) {
  return static_cast<int64_t>(llvm::bit_ceil<uint64_t>(number));
}
inline int64_t roundDownToPower(int64_t number) {
  return static_cast<int64_t>(
      llvm::bit_floor<uint64_t>(std::max<int64_t>(number, 1)));
}

/// For a pass that emits the ops below.
void registerThreadDialects(DialectRegistry &registry);

Scalar emitThreadId(Emitter &e);
Scalar emitBlockId(Emitter &e);

/// Every thread of the block must reach it.
void emitBarrier(Emitter &e);
bool isBarrier(Operation *op);
bool hasBarrier(Operation *op);

// The `value`, of any scalar type, of another lane. The whole warp must ask.

Scalar shuffleXor(Scalar value, int64_t mask);
/// The first lanes get their own.
Scalar shuffleUp(Scalar value, int64_t distance);
Scalar shuffleFrom(Scalar value, int64_t lane);

/// Uninitialised memory that the threads of a block share.
Value emitSharedMemory(Emitter &e, ArrayRef<int64_t> shape, Type element);
bool isSharedMemory(Value memref);

/// Whether `op` holds a barrier or a shuffle. The last loop of such a procedure
/// counts the threads of a block, and is a multiple of the warp size.
bool isCooperative(Operation *op);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_THREADS_H
