//===- Respell.h - From VHLO's attributes to StableHLO's ------------------===//

#ifndef TENSOROPT_IMPORT_BYTECODE_VHLO_RESPELL_H
#define TENSOROPT_IMPORT_BYTECODE_VHLO_RESPELL_H

#include "Import/Bytecode/Vhlo/Decoder.h"

namespace mlir::topt::vhlo {

/// VHLO stores every attribute of an op, each list as a tensor, and the fields
/// of a structure apart. Rewrites the `properties` among the `attributes` of
/// the op `mnemonic`, which has no version, as StableHLO's text has them. What
/// is not of the expected kind is left for the op's handler to refuse.
void respell(StringRef mnemonic, ArrayRef<StringRef> properties,
             NamedAttrList &attributes, Decoder &decoder);

} // namespace mlir::topt::vhlo

#endif // TENSOROPT_IMPORT_BYTECODE_VHLO_RESPELL_H
