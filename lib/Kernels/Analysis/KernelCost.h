//===- KernelCost.h - The arithmetic and traffic of one run of a kernel ---===//

#ifndef TENSOROPT_KERNELS_ANALYSIS_KERNELCOST_H
#define TENSOROPT_KERNELS_ANALYSIS_KERNELCOST_H

#include "Dialect/Kernel/KernelOps.h"

namespace mlir::topt {

/// Real floating-point operations, a math function counting as one and every
/// branch as taken. None if a loop's length is known only at run time.
std::optional<double> countFlops(KernelOp kernel);

/// The least that it reads of its arguments and writes of its results.
double countBytesMoved(KernelOp kernel);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_ANALYSIS_KERNELCOST_H
