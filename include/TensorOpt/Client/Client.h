//===- Client.h - Compiling and running programs ----------------*- C++ -*-===//
//
// Each class here is a handle on something immutable: it is cheap to copy, may
// outlive what made it, and may be used by any number of threads at once.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_CLIENT_PUBLIC_CLIENT_H
#define TENSOROPT_CLIENT_PUBLIC_CLIENT_H

#include "TensorOpt/Client/Builder.h"
#include "TensorOpt/Client/Options.h"

namespace tensor_opt::client {

/// An array in the memory of a target.
class Buffer {
public:
  const Shape &shape() const;
  StatusOr<Literal> toLiteral(Layout layout = Layout::RowMajor) const;

private:
  friend struct Internals;
  struct Contents;
  explicit Buffer(std::shared_ptr<const Contents> contents)
      : contents(std::move(contents)) {}

  std::shared_ptr<const Contents> contents;
};

/// Refers to a literal or a buffer for the length of a call.
class Argument {
public:
  Argument(const Literal &literal) : literal(&literal) {}
  Argument(const Buffer &buffer) : buffer(&buffer) {}

  /// For one of the `donatedArguments`. If a result takes its memory, it is
  /// left with no elements. `run` takes a literal's on the CPU, and `execute` a
  /// buffer's if no other handle has it.
  static Argument donate(Literal &literal) { return {&literal, nullptr}; }
  static Argument donate(Buffer &buffer) { return {nullptr, &buffer}; }

private:
  friend struct Internals;
  Argument(Literal *literal, Buffer *buffer)
      : literal(literal), buffer(buffer), isDonated(true) {}

  const Literal *literal = nullptr;
  const Buffer *buffer = nullptr;
  bool isDonated = false;
};

/// Arguments that will not change, by their numbers.
using BoundArguments = std::map<int, Buffer>;

/// A compiled program. If its parameters have dynamic sizes, one general code
/// serves them. Where that cannot be, a call compiles code for its own sizes.
class Executable {
public:
  const std::vector<Shape> &parameterShapes() const;
  const std::vector<Shape> &resultShapes() const;

  /// Compiles code for just these arguments, which calls with them then run.
  Status specialize(const std::vector<Shape> &arguments) const;

  /// Whether it has general code; and whether a call with `arguments` runs it.
  bool isGeneral() const;
  bool isGeneral(const std::vector<Shape> &arguments) const;

  /// Leaves the results on the target.
  StatusOr<std::vector<Buffer>>
  execute(const std::vector<Argument> &arguments) const;

  /// Brings the results back.
  StatusOr<std::vector<Literal>>
  run(const std::vector<Argument> &arguments) const;

private:
  friend struct Internals;
  struct Contents;
  explicit Executable(std::shared_ptr<const Contents> contents)
      : contents(std::move(contents)) {}

  std::shared_ptr<const Contents> contents;
};

class Client {
public:
  /// `target` is "cpu", "gpu-sim" or "cuda".
  static StatusOr<Client> create(std::string_view target = "cpu");

  const std::string &target() const { return targetName; }

  /// The executable takes only the arguments that are not `bound`. What follows
  /// from those alone is computed now.
  StatusOr<Executable> compile(const Computation &computation,
                               const CompileOptions &options = {},
                               const BoundArguments &bound = {}) const;

  /// `program` is StableHLO as JAX prints it, or `topt` as text or bytecode.
  StatusOr<Executable> compileText(std::string_view program,
                                   const CompileOptions &options = {},
                                   const BoundArguments &bound = {}) const;
  StatusOr<Executable> compileFile(const std::string &path,
                                   const CompileOptions &options = {},
                                   const BoundArguments &bound = {}) const;

  /// The arrays of a .safetensors file, by name. On the CPU they are the file's
  /// own pages, so it must not change while they are in use.
  StatusOr<std::map<std::string, Buffer>>
  loadSafetensors(const std::string &path) const;

  StatusOr<Buffer> toDevice(const Literal &literal) const;

private:
  explicit Client(std::string target) : targetName(std::move(target)) {}

  std::string targetName;
};

} // namespace tensor_opt::client

#endif // TENSOROPT_CLIENT_PUBLIC_CLIENT_H
