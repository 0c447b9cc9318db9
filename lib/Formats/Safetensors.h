//===- Safetensors.h - Files of weights -----------------------------------===//

#ifndef TENSOROPT_FORMATS_SAFETENSORS_H
#define TENSOROPT_FORMATS_SAFETENSORS_H

#include "Execution/Place.h"

namespace tensor_opt {

using NamedArrays = std::map<std::string, PlacedArray>;

/// The arrays of a .safetensors file. They are its own pages, mapped read-only,
/// but for any that it does not align. An error names the file.
llvm::Expected<NamedArrays> mapSafetensors(llvm::StringRef path);

/// One of the `arrays` of the file at `path`, or an error that lists them.
llvm::Expected<PlacedArray> findArray(const NamedArrays &arrays,
                                      llvm::StringRef name,
                                      llvm::StringRef path);

} // namespace tensor_opt

#endif // TENSOROPT_FORMATS_SAFETENSORS_H
