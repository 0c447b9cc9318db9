//===- Rules.h - What rewrites of topt ops are written with ---------------===//

#ifndef TENSOROPT_DIALECT_TOPT_CANONICAL_RULES_H
#define TENSOROPT_DIALECT_TOPT_CANONICAL_RULES_H

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/Queries.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::topt {

/// Makes topt ops at one location.
class GraphBuilder {
public:
  GraphBuilder(RewriterBase &rewriter, Location location)
      : rewriter(rewriter), location(location) {}

  template <typename Op, typename... Args>
  Op make(Args &&...args) {
    return Op::create(rewriter, location, std::forward<Args>(args)...);
  }

  /// A constant of the type of `like`, or where that has a `?` the broadcast of
  /// one.
  Value splat(Value like, Attribute element);
  Value splat(Value like, int64_t value);

  Value reshape(Value x, ArrayRef<int64_t> shape);
  Value broadcast(Value x, ArrayRef<int64_t> shape,
                  ArrayRef<int64_t> dimensions = {});
  Value transpose(Value x, ArrayRef<int64_t> permutation);
  /// `sizes` elements from `start`, which are neighbours without `strides`.
  Value slice(Value x, ArrayRef<int64_t> start, ArrayRef<int64_t> sizes,
              ArrayRef<int64_t> strides = {});
  Value multiply(Type element, const Factor &lhs, const Factor &rhs);

  /// The elementwise `op`, on operands of another shape.
  Value repeat(Operation *op, ValueRange operands);
  /// Applies a region for which `isElementwise` holds to whole tensors.
  SmallVector<Value> apply(Region &region, ValueRange arguments);

  RewriterBase &rewriter;

private:
  Location location;
};

/// Whether a function of scalars has only constants and elementwise ops.
bool isElementwise(Region &region);

/// A *rule* is a function that gives the value, or the values, that replace an
/// op. To decline it gives none, and must have made nothing. All sizes are
/// known and above 0 in the tensors of the op, and in the first three operands
/// of the topt ops that feed it. None of those has a narrow type.
/// A rule added by `addOpen` gets `?`s too.
class Rules {
public:
  explicit Rules(RewritePatternSet &patterns) : patterns(patterns) {}

  using Rule = std::function<SmallVector<Value>(GraphBuilder &, Operation *)>;

  /// Adds `rule` for the op that it takes, or else for each of `Roots`.
  template <typename... Roots, typename Result, typename Op>
  void add(Result (*rule)(GraphBuilder &, Op)) {
    addForAll<Roots...>(rule, /*takesOpen=*/false);
  }
  template <typename... Roots, typename Result, typename Op>
  void addOpen(Result (*rule)(GraphBuilder &, Op)) {
    addForAll<Roots...>(rule, /*takesOpen=*/true);
  }
  void addForElementwise(Value (*rule)(GraphBuilder &, Operation *));

private:
  static SmallVector<Value> toValues(Value value);
  static SmallVector<Value> toValues(SmallVector<Value> values) {
    return values;
  }
  template <typename... Roots, typename Result, typename Op>
  void addForAll(Result (*rule)(GraphBuilder &, Op), bool takesOpen) {
    Rule erased = [rule](GraphBuilder &b, Operation *op) {
      return toValues(rule(b, Op(op)));
    };
    if constexpr (sizeof...(Roots) == 0)
      addFor(Op::getOperationName(), erased, takesOpen);
    (addFor(Roots::getOperationName(), erased, takesOpen), ...);
  }
  void addFor(StringRef opName, Rule rule, bool takesOpen);

  RewritePatternSet &patterns;
};

// The dialect's canonical forms, by family.
void addElementwiseForms(Rules &rules);
void addShapeForms(Rules &rules);
void addSliceForms(Rules &rules);
void addReductionForms(Rules &rules);
void addSolveForms(Rules &rules);
void addCaseForms(RewritePatternSet &patterns);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TOPT_CANONICAL_RULES_H
