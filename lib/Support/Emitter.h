//===- Emitter.h - Scalar arithmetic and loops that read as such ----------===//
//
//   Scalar sum = e.fold(0, n, e.constant(f32, 0), [&](Scalar i, Scalar sum) {
//     return sum + e.read(x, {i}) * 2;
//   });
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_SUPPORT_EMITTER_H
#define TENSOROPT_SUPPORT_EMITTER_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

#include <concepts>
#include <variant>

namespace mlir::topt {

class Emitter;

/// An index, integer, float or complex value, or a vector of the first three,
/// whose operators emit ops.
class Scalar : public Value {
public:
  Scalar() = default;
  Scalar(Emitter &emitter, Value value) : Value(value), owner(&emitter) {}

  Emitter &emitter() const { return *owner; }

private:
  Emitter *owner = nullptr;
};

using Scalars = SmallVector<Scalar, 4>;

/// A scalar, or a number that takes the type of what it is combined with.
class Term {
public:
  Term(Scalar scalar) : term(scalar) {}
  Term(std::integral auto number) : term(static_cast<int64_t>(number)) {}
  Term(double number) : term(number) {}

  /// The scalar, or null for a number.
  Scalar getScalar() const;
  Scalar materialize(Emitter &emitter, Type type) const;

private:
  std::variant<Scalar, int64_t, double> term;
};

// Integers count as signed. Comparisons of floats are false on a NaN, except
// `ne`. Equality has names because `==` on a Value asks for identity.
Scalar operator+(Term lhs, Term rhs);
Scalar operator-(Term lhs, Term rhs);
Scalar operator*(Term lhs, Term rhs);
Scalar operator/(Term lhs, Term rhs);
Scalar operator%(Term lhs, Term rhs);
Scalar operator&(Term lhs, Term rhs);
Scalar operator|(Term lhs, Term rhs);
Scalar operator^(Term lhs, Term rhs);
Scalar operator<<(Term lhs, Term rhs);
/// Shifts zeros in.
Scalar operator>>(Term lhs, Term rhs);
Scalar operator<(Term lhs, Term rhs);
Scalar operator<=(Term lhs, Term rhs);
Scalar operator>(Term lhs, Term rhs);
Scalar operator>=(Term lhs, Term rhs);
Scalar operator-(Scalar operand);
Scalar operator~(Scalar operand);
Scalar eq(Term lhs, Term rhs);
Scalar ne(Term lhs, Term rhs);
/// For floats, a NaN wins.
Scalar minimum(Term lhs, Term rhs);
Scalar maximum(Term lhs, Term rhs);
/// Of a complex value, the real modulus.
Scalar abs(Scalar operand);
/// At least one of the two choices must be a scalar.
Scalar select(Scalar condition, Term onTrue, Term onFalse);

SmallVector<Value> toValues(ArrayRef<Scalar> scalars);

class Emitter : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  // Scalars point at their emitter.
  Emitter(const Emitter &) = delete;
  Emitter &operator=(const Emitter &) = delete;

  Scalar wrap(Value value) { return {*this, value}; }
  Scalars wrapAll(ValueRange values);

  /// Creates or folds an op with one result.
  template <typename Op, typename... Args>
  Scalar emit(Args &&...args) {
    return wrap(createOrFold<Op>(std::forward<Args>(args)...));
  }

  Scalar constant(Type type, Term number) {
    return number.materialize(*this, type);
  }
  Scalar index(Term value) { return constant(getIndexType(), value); }

  /// An element of a tensor or a memref.
  Scalar read(Value array, ArrayRef<Scalar> indices);
  void write(Value memref, ArrayRef<Scalar> indices, Term value);
  /// An uninitialised memref that lives to the end of the enclosing procedure
  /// instance or task. It may be large: the target decides where it goes.
  Value scratch(ArrayRef<int64_t> shape, Type elementType);

  /// for (i = begin; i < end; i += step)
  void loop(Term begin, Term end, function_ref<void(Scalar)> body,
            int64_t step = 1);
  /// A loop for each dimension of `shape`, the last one innermost.
  void loopNest(ArrayRef<int64_t> shape,
                function_ref<void(const Scalars &)> body);
  /// A loop that carries values from one iteration to the next.
  Scalars foldAll(Term begin, Term end, const Scalars &initial,
                  function_ref<Scalars(Scalar, const Scalars &)> body,
                  int64_t step = 1);
  Scalar fold(Term begin, Term end, Scalar initial,
              function_ref<Scalar(Scalar, Scalar)> body);
  Scalars loopWhile(const Scalars &initial,
                    function_ref<Scalar(const Scalars &)> condition,
                    function_ref<Scalars(const Scalars &)> body);

  /// Branches. A constant condition emits only the side that it takes.
  void when(Scalar condition, function_ref<void()> body);
  Scalars chooseAll(Scalar condition, function_ref<Scalars()> onTrue,
                    function_ref<Scalars()> onFalse);
  Scalar choose(Scalar condition, function_ref<Scalar()> onTrue,
                function_ref<Scalar()> onFalse);
};

} // namespace mlir::topt

#endif // TENSOROPT_SUPPORT_EMITTER_H
