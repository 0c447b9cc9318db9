//===- CopyCauses.h - Why a copy could not be avoided ---------------------===//

#ifndef TENSOROPT_KERNELS_BUFFERS_COPYCAUSES_H
#define TENSOROPT_KERNELS_BUFFERS_COPYCAUSES_H

#include "Kernels/Buffers/BufferAssignment.h"

namespace mlir::topt {

/// The location of the op that makes `copy` necessary, with the cause in words
/// as its metadata. The function must still work on tensors.
Location locateCause(const BufferCopy &copy,
                     const BufferAssignment &assignment);

/// The words in such a location; empty for any other.
StringRef getCause(Location location);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_BUFFERS_COPYCAUSES_H
