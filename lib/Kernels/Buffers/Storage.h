//===- Storage.h - How the elements of a tensor lie in memory -------------===//
//
// A buffer is flat. It holds a boolean as a byte and a complex number as two
// reals, so that a vector of elements is laid out as the buffer is.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_KERNELS_BUFFERS_STORAGE_H
#define TENSOROPT_KERNELS_BUFFERS_STORAGE_H

#include "Dialect/Kernel/Extents.h"
#include "Support/Emitter.h"

namespace mlir::topt {

/// The bytes after the last of a buffer's nibbles, into which a load may reach.
inline constexpr int64_t kNibblePadding = 64;

MemRefType getBufferType(const Size &count, Type element);
/// For a tensor, or for a memref of any shape.
MemRefType getBufferType(Type shaped);
Size countBytes(Type shaped);
/// For a type with no open size.
inline int64_t getByteSize(Type shaped) {
  return countBytes(shaped).getKnown();
}
/// As `Emitter::scratch`, for a buffer of any size.
Value emitScratch(Emitter &e, MemRefType buffer);

Scalar loadElement(Value buffer, Scalar position, Type element);
void storeElement(Value buffer, Scalar position, Scalar value);

/// The initial value of a buffer that holds `elements`.
DenseElementsAttr getBufferContents(DenseElementsAttr elements);
Scalar getConstantElement(Emitter &e, DenseElementsAttr elements,
                          int64_t position);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_BUFFERS_STORAGE_H
