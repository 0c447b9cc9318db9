//===- Internals.h - What lies behind the public classes ------------------===//

#ifndef TENSOROPT_CLIENT_INTERNALS_H
#define TENSOROPT_CLIENT_INTERNALS_H

#include "Execution/Literal.h"
#include "TensorOpt/Client/Client.h"

#include <variant>

// The shared library exports all else that is in this namespace.
#pragma GCC visibility push(hidden)
namespace tensor_opt::client {

/// Any op of the `topt` dialect, in the terms of its reference page. One that
/// is elementwise on two operands may also have `broadcast_dimensions`.
struct OpDescription {
  /// A flag, a number, a list, or else a name or a case of an enumeration.
  using Attribute = std::variant<bool, int64_t, Dims, std::string>;

  /// Without the dialect, as in "dot_general".
  std::string name;
  std::vector<Op> operands = {};
  std::vector<std::pair<std::string, Attribute>> attributes = {};
  std::vector<Computation> regions = {};
  /// Needed only where the rest does not settle them, as for `reshape`.
  std::optional<std::vector<Shape>> resultShapes = {};
  /// For `convert`, `bitcast`, `dot_general` and `convolution`.
  std::optional<ElementType> resultElementType = {};
};

struct Internals {
  /// These give no results if there is an error.
  static std::vector<Op> create(Builder &builder, const OpDescription &op);
  static std::vector<Op> call(Builder &builder, const Computation &computation,
                              const std::vector<Op> &operands);

  static const Literal *literalOf(Argument argument) {
    return argument.literal;
  }
  static const Buffer *bufferOf(Argument argument) { return argument.buffer; }
  static bool isDonated(Argument argument) { return argument.isDonated; }
  static bool isSoleHandle(const Buffer &buffer) {
    return buffer.contents.use_count() == 1;
  }

  template <typename Handle>
  static const auto &contentsOf(const Handle &handle) {
    return *handle.contents;
  }
  template <typename Handle, typename... Parts>
  static Handle makeHandle(Parts &&...parts) {
    return Handle(std::make_shared<typename Handle::Contents>(
        std::forward<Parts>(parts)...));
  }
};

/// The elements of a literal in row-major order, copied only if they are not.
class RowMajor {
public:
  explicit RowMajor(const Literal &literal) : original(&literal) {
    if (literal.layout() != Layout::RowMajor)
      copy = literal.relayout(Layout::RowMajor);
  }
  const Literal &get() const { return copy ? *copy : *original; }

private:
  const Literal *original;
  std::optional<Literal> copy;
};

/// Says what is wrong with a shape that a user wrote, if anything.
Status checkShape(const Shape &shape);

/// An error without a kind of its own gets the code `otherwise`.
Status toStatus(llvm::Error error,
                Status::Code otherwise = Status::Code::InvalidArgument);

template <typename T>
T orThrow(llvm::Expected<T> value) {
  toStatus(value.takeError()).check();
  return std::move(*value);
}

/// What `body` gives, or the status of the `Error` that it throws.
template <typename Body>
auto catching(const Body &body) -> StatusOr<decltype(body())> {
  try {
    return body();
  } catch (const Error &error) {
    return error.status();
  }
}

/// Such as "[2, 3]".
std::string formatDims(const Dims &dims);

} // namespace tensor_opt::client
#pragma GCC visibility pop

#endif // TENSOROPT_CLIENT_INTERNALS_H
