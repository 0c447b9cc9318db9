//===- Storage.h - How the elements of a tensor lie in memory -------------===//
//
// A buffer is flat. It holds a boolean as a byte and a complex number as two
// reals, so that a vector of elements is laid out as the buffer is.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_KERNELS_BUFFERS_STORAGE_H
#define TENSOROPT_KERNELS_BUFFERS_STORAGE_H

#include "Support/Emitter.h"

namespace mlir::topt {

MemRefType getBufferType(int64_t count, Type element);
/// For a tensor, or for a memref of any shape.
MemRefType getBufferType(Type shaped);
int64_t getByteSize(Type shaped);

Scalar loadElement(Value buffer, Scalar position, Type element);
void storeElement(Value buffer, Scalar position, Scalar value);

/// The initial value of a buffer that holds `elements`.
DenseElementsAttr getBufferContents(DenseElementsAttr elements);
Scalar getConstantElement(Emitter &e, DenseElementsAttr elements,
                          int64_t position);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_BUFFERS_STORAGE_H
