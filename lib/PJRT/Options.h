//===- Options.h - Our options, from XLA's --------------------------------===//

#ifndef TENSOROPT_PJRT_OPTIONS_H
#define TENSOROPT_PJRT_OPTIONS_H

#include "Compiler/Options.h"

namespace tensor_opt::pjrt {

/// `message` is a serialised `xla.CompileOptionsProto`. Throws if it is
/// damaged, or asks for what we lack.
CompileOptions readOptions(llvm::StringRef message);

} // namespace tensor_opt::pjrt

#endif // TENSOROPT_PJRT_OPTIONS_H
