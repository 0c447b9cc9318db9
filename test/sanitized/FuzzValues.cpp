//===- FuzzValues.cpp - Any bytes as an inline value ----------------------===//

#include "Formats/Text.h"

using namespace tensor_opt;

/// A few digits may rightly ask for gigabytes, which would end the search.
static bool hasLargeShape(llvm::StringRef text) {
  llvm::StringRef shape = text.split('=').first;
  return llvm::count_if(shape, [](char c) { return '0' <= c && c <= '9'; }) > 7;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  constexpr size_t kMaxPrinted = 64;
  if (hasLargeShape({data, size}))
    return -1;
  llvm::Expected<Literal> value = parseLiteral({data, size});
  if (!value) {
    llvm::consumeError(value.takeError());
    return 0;
  }
  std::string text;
  llvm::raw_string_ostream os(text);
  printLiteral(*value, os, kMaxPrinted);
  if (value->size() <= kMaxPrinted)
    llvm::cantFail(parseLiteral(text));
  return 0;
}
