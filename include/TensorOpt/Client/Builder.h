//===- Builder.h - Programs, one op at a time -------------------*- C++ -*-===//

#ifndef TENSOROPT_CLIENT_PUBLIC_BUILDER_H
#define TENSOROPT_CLIENT_PUBLIC_BUILDER_H

#include "TensorOpt/Client/Literal.h"

#include <string_view>
#include <variant>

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

/// Any op of the `topt` dialect, in the terms of its reference page.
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

  /// The results of any op; none if there is an error. The functions of Ops.h
  /// are made of this one.
  ///
  /// Elementwise ops repeat an operand that is a scalar, or along a dimension
  /// of size 1. Those of two operands also take the attribute
  /// `broadcast_dimensions`, which says for each dimension of the operand of
  /// lower rank which one of the other's it matches.
  std::vector<Op> create(const OpDescription &op);

  /// The results of `computation` on `operands`; none if there is an error.
  std::vector<Op> call(const Computation &computation,
                       const std::vector<Op> &operands);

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
  class State;
  std::unique_ptr<State> state;
};

} // namespace tensor_opt::client

#endif // TENSOROPT_CLIENT_PUBLIC_BUILDER_H
