//===- SizeForms.h - Which open sizes are equal ---------------------------===//

#ifndef TENSOROPT_DIALECT_TOPT_SIZEFORMS_H
#define TENSOROPT_DIALECT_TOPT_SIZEFORMS_H

#include "Dialect/Topt/Queries.h"

#include <map>

namespace mlir::topt {

/// Gives each size a *form*: a sum of multiples of symbols. A symbol stands for
/// a size or a scalar of which nothing is known. Equal forms are equal numbers
/// once the assertions that were learnt have passed. Values that it has been
/// asked about must stay as they are.
class SizeForms {
public:
  explicit SizeForms(MLIRContext *context) : context(context) {}

  /// Notes the equality, if any, that `op` asserts for all that follows it.
  void learn(Operation *op);

  AffineExpr sizeOf(Value tensor, int64_t dimension);
  SmallVector<AffineExpr> sizesOf(Value tensor);
  /// Of an `i64` scalar.
  AffineExpr valueOf(Value scalar);
  /// The form of an expression in other forms.
  AffineExpr simplify(AffineExpr expression) const;

private:
  AffineExpr findSize(Value tensor, int64_t dimension);
  AffineExpr findValue(Value scalar);
  AffineExpr makeSymbol() { return getAffineSymbolExpr(numSymbols++, context); }

  MLIRContext *context;
  DenseMap<Dimension, AffineExpr> sizes;
  DenseMap<Value, AffineExpr> values;
  /// The symbol of each op that is not linear, by its name, attributes and
  /// operands.
  std::map<SmallVector<const void *>, AffineExpr> opaque;
  /// What a symbol has been asserted to be, in those that are left.
  DenseMap<AffineExpr, AffineExpr> solved;
  unsigned numSymbols = 0, depth = 0;
};

/// What `value` is in every iteration, if it is a carry that never changes;
/// otherwise null.
Value getFixedCarry(Value value);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TOPT_SIZEFORMS_H
