//===- Symbols.h - What compiled code may call ----------------------------===//

#ifndef TENSOROPT_RUNTIME_SYMBOLS_H
#define TENSOROPT_RUNTIME_SYMBOLS_H

#include <string>

namespace tensor_opt::runtime {

/// The address of a function of the runtime, of the compiler's support library,
/// or of libc, libm or libmvec. Null if there is none.
void *findSymbol(const std::string &name);

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_SYMBOLS_H
