//===- Failure.h - The errors that reach a user ---------------------------===//

#ifndef TENSOROPT_SUPPORT_FAILURE_H
#define TENSOROPT_SUPPORT_FAILURE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <string>

namespace tensor_opt {

/// A message that is ready to show, and what a caller needs to act on it.
class Failure : public llvm::ErrorInfo<Failure> {
public:
  enum class Kind : uint8_t {
    /// The program is wrong, or is not supported.
    Program,
    /// The number of arguments, or the element type of one.
    ArgumentType,
    ArgumentShape,
    OutOfMemory,
    /// The program itself reported a failure.
    Execution,
    /// The caller's stop flag was set.
    Stopped,
  };

  /// A place in a program's text. The line is 0 if there is none.
  struct Place {
    std::string file;
    unsigned line = 0;
    unsigned column = 0;
  };

  Failure(Kind kind, std::string text) : kind(kind), text(std::move(text)) {}
  Failure(std::string text, Place place)
      : kind(Kind::Program), text(std::move(text)), place(std::move(place)) {}

  /// Any other error becomes one of the kind `Program`.
  static Failure from(llvm::Error error);

  void log(llvm::raw_ostream &os) const override { os << text; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static char ID;
  Kind kind;
  /// Starts with the place, if there is one.
  std::string text;
  Place place;
};

template <typename... Args>
llvm::Error fail(Failure::Kind kind, const char *format, Args &&...args) {
  return llvm::make_error<Failure>(kind, llvm::formatv(format, args...).str());
}

/// An error that callers only ever show.
template <typename... Args>
llvm::Error fail(const char *format, Args &&...args) {
  return llvm::createStringError(llvm::formatv(format, args...).str());
}

/// `error`, with `subject` and a colon before its message.
llvm::Error about(const llvm::Twine &subject, llvm::Error error);

/// "1 argument", "2 arguments".
std::string countOf(uint64_t count, llvm::StringRef noun);

} // namespace tensor_opt

#endif // TENSOROPT_SUPPORT_FAILURE_H
