//===- Builder.h - Programs, one op at a time -------------------*- C++ -*-===//

#ifndef TENSOROPT_CLIENT_PUBLIC_BUILDER_H
#define TENSOROPT_CLIENT_PUBLIC_BUILDER_H

#include "TensorOpt/Client/Literal.h"

#include <string_view>

namespace tensor_opt::client {

class Builder;

/// A tensor in a program under construction, valid while its builder lives.
class Op {
public:
  Op() = default;

  /// Null for an `Op()`.
  Builder *builder() const { return owner; }
  /// The builder's error, if the op could not be made.
  StatusOr<Shape> shape() const;

private:
  friend class Builder;
  Op(Builder *owner, int64_t index) : owner(owner), index(index) {}

  Builder *owner = nullptr;
  int64_t index = -1;
};

/// A finished program: to compile, or to be the combiner, comparator, branch or
/// loop body of an op in any builder. It is immutable, and cheap to copy.
class Computation {
public:
  const std::string &name() const;
  const std::vector<Shape> &parameterShapes() const;
  const std::vector<Shape> &resultShapes() const;

  /// A module of the `topt` dialect with one function, `@main`.
  std::string text() const;
  const std::string &bytecode() const;

private:
  friend class Builder;
  struct Contents;
  explicit Computation(std::shared_ptr<const Contents> contents)
      : contents(std::move(contents)) {}

  std::shared_ptr<const Contents> contents;
};

/// Checks each op as it is made. The first error is kept, later ops do nothing,
/// and `build` returns it. A builder serves one thread at a time.
class Builder {
public:
  explicit Builder(std::string name);
  Builder(const Builder &) = delete;
  Builder &operator=(const Builder &) = delete;
  ~Builder();

  /// Parameters are numbered from 0 without gaps, and made in any order.
  Op parameter(int64_t number, const Shape &shape);
  Op constant(const Literal &value);

  /// The place that later ops, and errors about them, carry.
  void setLocation(std::string_view file, unsigned line, unsigned column = 0);

  /// For functions that make ops: keeps `message` if it is the first error, and
  /// gives an op to return.
  Op reportError(std::string_view message);
  const Status &status() const;

  /// Without an argument, the results are those of the last op. The builder
  /// stays as it is.
  StatusOr<Computation> build();
  StatusOr<Computation> build(Op result);
  StatusOr<Computation> build(const std::vector<Op> &results);
  StatusOr<Computation> build(std::initializer_list<Op> results);

private:
  friend class Op;
  friend struct Internals;
  class State;
  std::unique_ptr<State> state;
};

} // namespace tensor_opt::client

#endif // TENSOROPT_CLIENT_PUBLIC_BUILDER_H
