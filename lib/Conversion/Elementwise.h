//===- Elementwise.h - What each elementwise op does to one element -------===//
//
// Scalars here are signless, and what is emitted never traps or gives poison.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_CONVERSION_ELEMENTWISE_H
#define TENSOROPT_CONVERSION_ELEMENTWISE_H

#include "Support/Emitter.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {

/// One element of the result of `op`, for which `isElementwise` holds, from one
/// element of each of its operands. Signedness comes from the types of `op`.
Scalar emitElementwise(Emitter &e, Operation *op, ArrayRef<Scalar> operands);

/// What `topt.convert` does. `from` and `to` are topt element types.
Scalar emitConvert(Scalar value, Type from, Type to);

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_ELEMENTWISE_H
