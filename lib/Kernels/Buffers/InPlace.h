//===- InPlace.h - Which arguments a kernel may overwrite -----------------===//

#ifndef TENSOROPT_KERNELS_BUFFERS_INPLACE_H
#define TENSOROPT_KERNELS_BUFFERS_INPLACE_H

#include "Dialect/Kernel/KernelOps.h"

namespace mlir::topt {

/// The argument that `result` starts as a copy of.
std::optional<unsigned> getInitOf(KernelOp kernel, unsigned result);

/// The last result that a map gives, which alone may replace an argument.
std::optional<unsigned> getOverwritingResult(KernelOp kernel);

/// The arguments whose memory that result may take, because each element is
/// read only to compute the one that replaces it.
SmallVector<unsigned> getOverwritableArguments(KernelOp kernel);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_BUFFERS_INPLACE_H
