//===- Values.h - The arrays that flags name ------------------------------===//

#ifndef TENSOROPT_TOOLS_VALUES_H
#define TENSOROPT_TOOLS_VALUES_H

#include "Execution/Literal.h"
#include "Execution/Signature.h"

#include <vector>

namespace tensor_opt {

/// Reads the values of the flag `--<name>`. Each is inline, "@file.npy",
/// "@file.npz", "@file.npz:key" or "@file.safetensors:key"; a file gives all
/// the arrays that it holds. An inline value without a shape takes the one at
/// its position in `shapes`.
llvm::Expected<std::vector<Literal>>
readValues(llvm::StringRef name, llvm::ArrayRef<std::string> flags,
           llvm::ArrayRef<Shape> shapes);

/// The file that one such value names, unless it is inline.
std::optional<llvm::StringRef> findFileOf(llvm::StringRef flag);

/// Adds a random argument for each that `--input` has left out. A `?` takes its
/// size from `estimates`, which has one for each or none.
llvm::Error addRandomValues(const Signature &signature,
                            llvm::ArrayRef<int64_t> estimates,
                            std::vector<Literal> &arguments);

/// Each of the values of `--output` is "@file.npy", "-" to print, or empty to
/// drop the result. No two name one file, and none that of the `program`.
llvm::Error checkOutputs(llvm::ArrayRef<std::string> flags,
                         llvm::StringRef program);

/// There are none, or one for each result.
llvm::Error checkOutputCount(llvm::ArrayRef<std::string> flags,
                             size_t resultCount);

/// No file changes unless all can be written.
llvm::Error writeOutputs(llvm::ArrayRef<std::string> flags,
                         llvm::ArrayRef<Literal> results, size_t maxPrinted,
                         llvm::raw_ostream &os);

} // namespace tensor_opt

#endif // TENSOROPT_TOOLS_VALUES_H
