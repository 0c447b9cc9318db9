//===- FuzzNpy.cpp - Any bytes as an .npy or .npz file --------------------===//

#include "Formats/Npy.h"

using namespace tensor_opt;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  auto arrays = readArrays({data, size});
  if (!arrays) {
    llvm::consumeError(arrays.takeError());
    return 0;
  }
  // What was read can be written and read again.
  for (const NamedArray &array : *arrays) {
    std::string file;
    llvm::raw_string_ostream os(file);
    writeNpy(array.value, os);
    llvm::cantFail(readArrays(file));
  }
  return 0;
}
