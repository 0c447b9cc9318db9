//===- Status.h - How the client reports failures ---------------*- C++ -*-===//

#ifndef TENSOROPT_CLIENT_PUBLIC_STATUS_H
#define TENSOROPT_CLIENT_PUBLIC_STATUS_H

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace tensor_opt::client {

class [[nodiscard]] Status {
public:
  /// Later releases may add codes.
  enum class Code : uint8_t {
    Ok,
    /// The program is wrong, or is not supported.
    InvalidProgram,
    /// An array, a file or an option is not what was expected.
    InvalidArgument,
    /// This machine lacks the target.
    Unavailable,
    OutOfMemory,
    /// The program reported a failure while it ran.
    ExecutionFailed,
  };

  Status() = default;
  Status(Code code, std::string message)
      : kind(code), text(std::move(message)) {}

  bool ok() const { return kind == Code::Ok; }
  Code code() const { return kind; }
  const std::string &message() const { return text; }

  /// Throws an `Error` unless this is `ok()`.
  void check() const;

private:
  Code kind = Code::Ok;
  std::string text;
};

/// Thrown by `Status::check`, by `StatusOr::value`, and by a misused `Literal`.
class Error : public std::runtime_error {
public:
  explicit Error(Status status);
  ~Error() override;

  const Status &status() const { return cause; }

private:
  Status cause;
};

/// A value, or the reason why there is none.
template <typename T>
class [[nodiscard]] StatusOr {
public:
  StatusOr(T value) : held(std::move(value)) {}
  StatusOr(Status status) : failure(std::move(status)) {
    if (failure.ok())
      failure = {Status::Code::InvalidArgument, "there is no value"};
  }

  bool ok() const { return held.has_value(); }
  const Status &status() const { return failure; }

  /// These throw an `Error` if there is no value.
  const T &value() const & {
    failure.check();
    return *held;
  }
  T &value() & {
    failure.check();
    return *held;
  }
  T value() && {
    failure.check();
    return std::move(*held);
  }
  const T &operator*() const & { return value(); }
  T &operator*() & { return value(); }
  T operator*() && { return std::move(*this).value(); }
  const T *operator->() const { return &value(); }
  T *operator->() { return &value(); }

private:
  std::optional<T> held;
  Status failure;
};

} // namespace tensor_opt::client

#endif // TENSOROPT_CLIENT_PUBLIC_STATUS_H
