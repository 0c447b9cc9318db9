//===- Arena.h - Memory that the schedules add to the plan ----------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_ARENA_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_ARENA_H

#include "Support/Emitter.h"
#include "Support/Size.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt::simt {

/// Places further buffers after those that a host function's arena holds.
class Arena {
public:
  explicit Arena(func::FuncOp function);

  Value allocate(MemRefType type);
  /// Lets the next buffers take the memory of those that it has given so far.
  void recycle() { end = begin; }

private:
  /// The `memref.alloc`, which grows in place.
  Value memory;
  Size begin, end;
};

/// Makes further arguments of the arena and the constants of each host
/// function, as `marks::deviceConstants` says.
void passDeviceMemory(ModuleOp module);

/// Whether two buffers of a host function have bytes in common.
bool overlap(Value first, Value second);

// A cell is a buffer that keeps one scalar on the device.

MemRefType getCellType(Type scalar);
Scalar loadCell(Emitter &e, Value cell, Type scalar);
void storeCell(Value cell, Scalar value);

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_ARENA_H
