//===- Npy.h - numpy's files ----------------------------------------------===//

#ifndef TENSOROPT_FORMATS_NPY_H
#define TENSOROPT_FORMATS_NPY_H

#include "Execution/Literal.h"

#include <vector>

namespace tensor_opt {

struct NamedArray {
  /// Empty unless it came from an archive.
  std::string name;
  Literal value;
};

/// The arrays of an .npy file, which are several if they were appended to it,
/// or those of an .npz archive. Each becomes little-endian and row-major.
llvm::Expected<std::vector<NamedArray>> readArrays(llvm::StringRef contents);

/// The array `name` of an .npz archive, whatever the others hold.
llvm::Expected<Literal> readArchived(llvm::StringRef archive,
                                     llvm::StringRef name);

/// Reads the array at the front of `contents`, and drops it from there.
llvm::Expected<Literal> consumeNpy(llvm::StringRef &contents);

/// bf16 and the narrow types are written as void, as numpy does with ml_dtypes.
/// One byte of void does not say its type, and is read as `ui8`.
void writeNpy(const Literal &literal, llvm::raw_ostream &os);

} // namespace tensor_opt

#endif // TENSOROPT_FORMATS_NPY_H
