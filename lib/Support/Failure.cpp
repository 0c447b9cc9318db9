//===- Failure.cpp - The errors that reach a user -------------------------===//

#include "Support/Failure.h"

using namespace tensor_opt;

char Failure::ID;

Failure Failure::from(llvm::Error error) {
  Failure result(Kind::Program, "");
  llvm::handleAllErrors(
      std::move(error), [&](Failure &failure) { result = std::move(failure); },
      [&](llvm::ErrorInfoBase &other) { result.text = other.message(); });
  return result;
}

llvm::Error tensor_opt::about(const llvm::Twine &subject, llvm::Error error) {
  return llvm::createStringError(subject + ": " +
                                 llvm::toString(std::move(error)));
}

std::string tensor_opt::countOf(uint64_t count, llvm::StringRef noun) {
  return llvm::formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}
