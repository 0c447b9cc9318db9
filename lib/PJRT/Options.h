//===- Options.h - Our options, from XLA's --------------------------------===//

#ifndef TENSOROPT_PJRT_OPTIONS_H
#define TENSOROPT_PJRT_OPTIONS_H

#include "Compiler/Options.h"

namespace tensor_opt::pjrt {

/// Each is a serialised `xla.CompileOptionsProto`. `message` may have been
/// stored by another process, so only `current` says where the callbacks are.
/// Throws if one is damaged, or asks for what we lack.
CompileOptions readOptions(llvm::StringRef message, llvm::StringRef current);

} // namespace tensor_opt::pjrt

#endif // TENSOROPT_PJRT_OPTIONS_H
