//===- Ops.h - The ops of an artifact, and what they store ----------------===//

#ifndef TENSOROPT_IMPORT_BYTECODE_VHLO_OPS_H
#define TENSOROPT_IMPORT_BYTECODE_VHLO_OPS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace mlir::topt::vhlo {

/// The names of an op's properties, in their stored order, or nothing for an op
/// that is unknown. A name ends in `?` if the property is optional.
std::optional<SmallVector<StringRef>> findProperties(StringRef dialect,
                                                     StringRef name);

} // namespace mlir::topt::vhlo

#endif // TENSOROPT_IMPORT_BYTECODE_VHLO_OPS_H
