//===- Testing.h - What the unit tests share ------------------------------===//

#ifndef TENSOROPT_TEST_UNIT_TESTING_H
#define TENSOROPT_TEST_UNIT_TESTING_H

#include "Formats/Text.h"

#include <gmock/gmock.h>

namespace tensor_opt::testing {

/// Empty if there is no error.
inline std::string messageOf(llvm::Error error) {
  return llvm::toString(std::move(error));
}

template <typename T>
std::string messageOf(llvm::Expected<T> value) {
  return messageOf(value.takeError());
}

template <typename T>
T valueOf(llvm::Expected<T> value) {
  if (!value)
    throw std::runtime_error(messageOf(value.takeError()));
  return std::move(*value);
}

inline Literal literal(llvm::StringRef text) {
  return valueOf(parseLiteral(text));
}

inline std::string print(const Literal &literal, size_t maxElements = 1000) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printLiteral(literal, os, maxElements);
  return text;
}

} // namespace tensor_opt::testing

#endif // TENSOROPT_TEST_UNIT_TESTING_H
